"""Side-by-side timing. Each contender has its own process, so it can be stopped and its memory read."""

import multiprocessing
import re
import statistics
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

#: A call shorter than this is repeated for this long, and its median taken.
BURST_SECONDS = 0.03
#: Idle threads of the contender before spin for a moment.
PAUSE_SECONDS = 0.03


class Timing(NamedTuple):
    seconds: float  # the median; the limit if `results` is empty, because a run was stopped
    added_bytes: int  # the most by which a call raised the resident memory
    results: list[Any]


def resident_bytes(field):
    """VmRSS or VmHWM; 0 where there is no /proc."""
    with suppress(OSError):
        return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text()).group(1)) * 1024
    return 0


def reset_peak():
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def burst_median(seconds, function, *arguments):
    """Given the time of one call: the median over more, if that one was short."""
    times = [seconds]
    while sum(times) < BURST_SECONDS:
        times.append(timed(function, *arguments)[0])
    return statistics.median(times)


def _serve(connection, prepare, warm_up, subject):
    """`prepare(subject)` gives the call to time, of a seed, and the function that reads its result."""
    prepare(warm_up)[0](0)
    run, read = prepare(subject)
    connection.send("ready")
    while (seed := connection.recv()) is not None:
        reset_peak()
        before = resident_bytes("VmRSS")
        seconds, result = timed(run, seed)
        added = resident_bytes("VmHWM") - before
        connection.send((burst_median(seconds, run, seed), added, read(result)))
        del result


def compare(contenders, warm_up, subject, repeats, limit):
    """Time each contender on `subject` with the seeds 0 to `repeats` - 1, taking turns."""
    context = multiprocessing.get_context("spawn")
    workers, runs = {}, {name: [] for name in contenders}
    try:
        for name, prepare in contenders.items():
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs, prepare, warm_up, subject), daemon=True)
            process.start()
            theirs.close()
            workers[name] = ours, process
            ours.recv()
        for seed in range(repeats):
            for name, (connection, process) in list(workers.items()):
                time.sleep(PAUSE_SECONDS)
                connection.send(seed)
                if connection.poll(limit):
                    runs[name].append(connection.recv())
                else:
                    process.kill()
                    del workers[name]
    finally:
        for _, process in workers.values():
            process.kill()
    return {name: _summarise(done, limit) for name, done in runs.items()}


def _summarise(runs, limit):
    if not runs:
        return Timing(limit, 0, [])
    seconds, added, results = zip(*runs, strict=True)
    return Timing(statistics.median(seconds), max(added), list(results))
