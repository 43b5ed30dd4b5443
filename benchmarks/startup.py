"""Whole processes: import, and a small file to its labels with a cold and a warm kernel cache."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np

import gpugraph as gg
from benchmarks import suite
from benchmarks.measure import timed


def startup(report, options):
    data = suite.data_folder()
    g = (
        suite.real_graph(data / "graphs/football.npz")
        if data
        else gg.generators.lfr(115, average_degree=10).graph
    )
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder, "edges.csv"), np.column_stack(g.edges()[:2]), "%d,%d")

        def seconds(cache, *arguments):
            environment = {**os.environ, "GPUGRAPH_CACHE": f"{folder}/{cache}"}
            return timed(
                subprocess.run, [sys.executable, *arguments], env=environment, capture_output=True, check=True
            )[0]

        command = ("-m", "gpugraph", "communities", path)
        job = f"{'football' if data else 'LFR of 115 nodes'}, file to labels"
        report.add(job=job, cache="cold", seconds=median(seconds(cache, *command) for cache in range(3)))
        report.add(job=job, cache="warm", seconds=median(seconds(0, *command) for _ in range(7)))
        report.add(job="import", seconds=median(seconds(0, "-c", "import gpugraph") for _ in range(7)))
