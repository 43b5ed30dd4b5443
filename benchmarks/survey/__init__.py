"""Every public function beside its fastest peer, on awkward graphs, to find the worst gaps."""

import math
import time
import warnings
from contextlib import suppress
from statistics import geometric_mean

import gpugraph as gg
from benchmarks.race import Apart
from benchmarks.survey import on_communities, on_interfaces, on_matrices
from benchmarks.survey.shapes import SHAPES, Shape

TASKS = on_communities.TASKS | on_matrices.TASKS | on_interfaces.TASKS
#: A peer is stopped once it has taken so many times as long as we did.
AHEAD = 2
#: And this long besides, since its first call may import modules and start threads.
COLD_ALLOWANCE = 1.5
#: Shorter calls are timed again, warm.
REPEATED_BELOW = 2
#: For about so long after a process's first product, the idle threads of BLAS hold a core.
SPINNING_SECONDS = 0.2
#: Our calls under this many seconds are left out of the list of losses.
NEGLIGIBLE = 0.01


def _outcome(call, judge, limit):
    """Seconds and quality; infinity if it was stopped, and None if it failed or refused."""

    def unless_refused():
        with suppress(gg.TooLargeError, gg.InputError):
            return [call()]

    apart = Apart("", unless_refused, lambda result: bool(result) and judge(*result))
    ended = apart.run(limit)
    if ended and apart.quality is not False and apart.seconds < REPEATED_BELOW:
        time.sleep(SPINNING_SECONDS)
        apart.run(None)
    apart.stop()
    return (None if apart.quality is False else apart.seconds, apart.quality) if ended else (math.inf, None)


def _race(ours, peers, judge, limit):
    seconds, quality = _outcome(ours, judge, limit)
    row = {"ms": seconds and seconds * 1e3} | ({"quality": quality} if isinstance(quality, float) else {})
    if seconds is None or not peers:
        return row
    best, name, theirs, any_stopped = min(AHEAD * seconds, limit), None, None, False
    for peer, call in peers.items():
        taken, reached = _outcome(call, judge, best + COLD_ALLOWANCE)
        any_stopped |= taken == math.inf
        if taken is not None and taken < (best if name else math.inf):
            best, name, theirs = taken, peer, reached
    if name is None:
        return row | (
            {"speed-up": best / seconds, "peer": "stopped"} if any_stopped and seconds < math.inf else {}
        )
    return (
        row
        | {"speed-up": best / seconds, "peer": name}
        | ({"its quality": theirs} if "quality" in row else {})
    )


def survey(report, options):
    warnings.simplefilter("ignore")
    tasks, rows = {name: task for name, task in TASKS.items() if name in (options.tasks or TASKS)}, []
    warm_up = Shape(SHAPES["tiny"]())
    for entry in filter(None, (task(warm_up) for task in tasks.values())):  # children inherit what it loads
        entry[0]()
    if _outcome(on_communities.leiden(warm_up)[1]["NetworKit"], bool, 10)[0] == math.inf:
        raise SystemExit("error: OpenMP hangs in the children of this process, so peers would seem slow")
    for shape_name in options.graphs or [name for name in SHAPES if name != "huge"]:
        shape = Shape(SHAPES[shape_name]())
        for name, task in tasks.items():
            if entry := task(shape):
                ours, peers, judge = (*entry, lambda result: True)[:3]
                rows.append({"graph": shape_name, "task": name, **_race(ours, peers, judge, options.limit)})
                report.add(**rows[-1])
    raced = sorted((row for row in rows if "speed-up" in row), key=lambda row: row["speed-up"])
    for row in raced:
        if row["speed-up"] < 1 and row["ms"] >= NEGLIGIBLE * 1e3:
            report.add(loss=f"{row['task']} on {row['graph']}", **{"speed-up": row["speed-up"]})
    if ratios := [row["speed-up"] for row in raced if row["speed-up"]]:
        report.add(summary="at least", races=len(ratios), **{"speed-up": geometric_mean(ratios)})
