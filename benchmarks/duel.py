"""One method of ours against peers, some of which are too slow to repeat."""

from benchmarks.measure import compare, timed


def duel(contenders, warm_up, subject, limit, once=False):
    """A row of figures. The first contender is ours, and each result is a mapping of figures of quality."""
    ours, *peers = contenders
    if once:
        timings = compare({ours: contenders[ours]}, warm_up, subject, 3, limit)
        timings |= compare({peer: contenders[peer] for peer in peers}, warm_up, subject, 1, 5 * limit)
    else:
        timings = compare(contenders, warm_up, subject, 3, limit)
    row = {}
    for name, timing in timings.items():
        row[f"{name} s" if timing.results else f"{name} stopped at s"] = timing.seconds
        if timing.results:
            row[f"{name} MB"] = timing.added_bytes / 1e6
            row |= {f"{name} {figure}": value for figure, value in timing.results[0].items()}
    if peers:
        row["speed-up"] = min(timings[peer].seconds for peer in peers) / timings[ours].seconds
    return row


def let_scikit_learn_use_threads():
    """In a contender's process joblib would otherwise turn `n_jobs=-1` into 1."""
    import joblib

    joblib.parallel_config("threading")


def wanted(options, name):
    return not options.graphs or name in options.graphs


def on_device(device, function, *arguments, **options):
    """The seconds of a second call, which finds its kernels compiled, and its result."""

    def run():
        result = function(*arguments, **options)
        device.synchronize()
        return result

    run()
    return timed(run)
