"""Louvain, Leiden and ECG beside their peers, over the suite."""

from functools import partial
from statistics import geometric_mean, mean

import gpugraph as gg
from benchmarks import contenders, suite
from benchmarks.measure import compare

#: The graphs on which the fastest peer takes at least this long are also summarised apart.
SLOW_SECONDS = 0.01


def louvain(report, options):
    _race(report, options, "louvain", {"networkit": partial(contenders.networkit, "PLM")}, seeds=10)


def leiden(report, options):
    peers = {"igraph": contenders.igraph_leiden, "networkit": partial(contenders.networkit, "ParallelLeiden")}
    _race(report, options, "leiden", peers, seeds=10)


def ecg(report, options):
    _race(report, options, "ecg", {"partition-igraph": contenders.partition_igraph_ecg}, seeds=3)


def _race(report, options, method, peers, seeds):
    """Speed is set against the fastest peer, and modularity against the first."""
    everyone = {"gpugraph": partial(contenders.ours, method), **peers}
    warm_up, rows = gg.generators.lfr(4000).graph, []
    for name, g in suite.graphs(options.graphs):
        timings = compare(everyone, warm_up, g, options.seeds or seeds, options.limit)
        row = {"graph": name, "edges": g.n_edges}
        for contender, timing in timings.items():
            row[f"{contender} ms" if timing.results else f"{contender} stopped at ms"] = timing.seconds * 1e3
            if timing.results:
                row[f"{contender} MB"] = timing.added_bytes / 1e6
                row[f"{contender} Q"] = mean(gg.metrics.modularity(g, labels) for labels in timing.results)
        fastest = min(timings[peer].seconds for peer in peers)
        row["speed-up"] = fastest / timings["gpugraph"].seconds
        if (reference := row.get(f"{next(iter(peers))} Q")) is not None:
            row["Q gain"] = row["gpugraph Q"] - reference
        report.add(**row)
        rows.append((fastest, row))
    for title, least in (("all", 0), (f"peer over {SLOW_SECONDS * 1e3:.0f} ms", SLOW_SECONDS)):
        if chosen := [row for fastest, row in rows if fastest >= least]:
            gains = [row["Q gain"] for row in chosen if "Q gain" in row] or [float("nan")]
            speed_up = geometric_mean(row["speed-up"] for row in chosen)
            figures = {"speed-up": speed_up, "mean Q gain": mean(gains), "least Q gain": min(gains)}
            report.add(summary=title, graphs=len(chosen), **figures)
