"""Time gpugraph beside its peers. GPUGRAPH_DATA names a folder of real graphs for the suite."""

import argparse
import importlib
import sys
from pathlib import Path

from benchmarks.report import Report
from gpugraph import BackendError

#: The function of each section, as name and module. All but those for a GPU run by default.
SECTIONS = {
    "louvain": "communities",
    "leiden": "communities",
    "ecg": "communities",
    "accuracy": "accuracy",
    "measures": "measures",
    "label_propagation": "classic",
    "infomap": "classic",
    "cnm": "classic",
    "walktrap": "classic",
    "leading_eigenvector": "classic",
    "girvan_newman": "classic",
    "study": "study",
    "inputs": "inputs",
    "files": "files",
    "interop": "interop",
    "startup": "startup",
    "memory": "scale",
    "eigenpairs": "spectral",
    "clustering": "spectral",
    "solver": "spectral",
    "motifs": "motifs",
    "neighbours": "neighbours",
    "walks": "walks",
    "manifold": "manifold",
    "stochastic": "stochastic",
    "stochastic_convergence": "stochastic",
    "stochastic_accuracy": "stochastic_accuracy",
    "classify": "classify",
    "survey": "survey",
    "growth": "survey.growth",
    "cluster": "cluster",
    "cluster_memory": "cluster",
    "gpu": "scale",
    "gpu_spectral": "spectral",
    "gpu_walks": "walks",
    "gpu_manifold": "manifold",
    "gpu_stochastic": "stochastic",
    "gpu_classify": "classify",
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "sections",
        nargs="*",
        metavar="SECTION",
        help=f"any of {', '.join(SECTIONS)}; by default the CPU ones",
    )
    parser.add_argument("--out", type=Path, help="a folder for the figures as JSON")
    parser.add_argument("--graphs", nargs="+", help="only these graphs")
    parser.add_argument("--tasks", nargs="+", help="only these tasks of survey, growth or cluster")
    parser.add_argument("--counts", nargs="+", type=int, help="only these numbers of eigenpairs or clusters")
    parser.add_argument("--seeds", type=int, help="how many runs of louvain, leiden or ecg")
    parser.add_argument("--limit", type=float, default=90, help="seconds after which a run is stopped")
    parser.add_argument("--edges", type=float, default=1e8, help="the size of the graphs for memory and gpu")
    options = parser.parse_args()
    for unknown in set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown!r}")
    for section in options.sections or [name for name in SECTIONS if not name.startswith("gpu")]:
        run = getattr(importlib.import_module(f"benchmarks.{SECTIONS[section]}"), section)
        try:
            run(Report(section, options.out), options)
        except BackendError as error:
            sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
