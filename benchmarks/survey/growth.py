"""How time and memory grow with ten times the nodes and edges."""

import warnings

from benchmarks.measure import reset_peak, resident_bytes, timed
from benchmarks.race import Apart
from benchmarks.suite import planted
from benchmarks.survey import TASKS
from benchmarks.survey.shapes import Shape

#: The nodes of the smaller graph, for the methods that are not near linear.
NODES = {
    "girvan_newman": 40,
    "walktrap": 500,
    "laplacian_pinv": 300,
    "leading_eigenvector": 2000,
    "cnm": 5000,
    "locally_linear_embedding": 3000,
    "sdsgc": 400,
}
NODES |= dict.fromkeys(["isomap", "rw_isomap", "dcd", "lord", "belief_propagation"], 1000)


def _cost(call, limit):
    """Seconds, and megabytes added, in a process whose heap the other tasks have not grown."""

    def measured():
        reset_peak()
        before, (seconds, _) = resident_bytes("VmRSS"), timed(call)
        return seconds, (resident_bytes("VmHWM") - before) / 1e6

    apart = Apart("", measured, lambda figures: figures)
    ended = apart.run(limit)
    apart.stop()
    return ended and apart.quality


def growth(report, options):
    warnings.simplefilter("ignore")
    shapes = {}
    for name in options.tasks or [name for name in TASKS if name.islower() and "." not in name]:
        sizes = 100, NODES.get(name, 15_000), 10 * NODES.get(name, 15_000)
        shapes |= {n: Shape(planted(n, 12)) for n in sizes if n not in shapes}
        warm_up, *calls = (TASKS[name](shapes[n])[0] for n in sizes)
        warm_up()
        small, large = (_cost(call, options.limit) for call in calls)
        row = {"task": name, "nodes": sizes[2]}
        if small and large:
            row |= {"seconds": large[0], "times": large[0] / small[0], "MB": large[1], "MB before": small[1]}
        report.add(**row)
