"""Fast, repeatable graph analytics on NVIDIA GPUs and CPUs."""

from gpugraph import generators, metrics
from gpugraph.backend import set_threads
from gpugraph.community import EcgPartition, Partition, ecg, leiden, louvain
from gpugraph.errors import BackendError, ConvergenceWarning, InputError, TooLargeError
from gpugraph.graph import Graph, connected_components, core_number
from gpugraph.io import read

__version__ = "0.1.0"
__all__ = [
    "BackendError",
    "ConvergenceWarning",
    "EcgPartition",
    "Graph",
    "InputError",
    "Partition",
    "TooLargeError",
    "connected_components",
    "core_number",
    "ecg",
    "generators",
    "leiden",
    "louvain",
    "metrics",
    "read",
    "set_threads",
]
