"""Fast, repeatable graph analytics on NVIDIA GPUs and CPUs."""

from gpugraph import generators, metrics
from gpugraph.backend import set_threads
from gpugraph.classify import *  # noqa: F403
from gpugraph.community import EcgPartition, Partition, ecg, leiden, louvain
from gpugraph.doubly_stochastic import *  # noqa: F403
from gpugraph.errors import BackendError, ConvergenceError, ConvergenceWarning, InputError, TooLargeError
from gpugraph.graph import Graph, connected_components, core_number
from gpugraph.graph.motifs import motif_adjacency
from gpugraph.graph.neighbours import knn_graph
from gpugraph.io import read
from gpugraph.linalg import *  # noqa: F403
from gpugraph.manifold import *  # noqa: F403
from gpugraph.spectral import *  # noqa: F403
from gpugraph.walks import *  # noqa: F403

__version__ = "0.1.0"
__all__ = [
    "BackendError",
    "ConvergenceError",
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
    "knn_graph",
    "leiden",
    "louvain",
    "metrics",
    "motif_adjacency",
    "read",
    "set_threads",
]
