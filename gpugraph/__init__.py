"""Fast, repeatable graph analytics on NVIDIA GPUs and CPUs."""

from importlib import import_module
from typing import TYPE_CHECKING

from gpugraph import generators, metrics
from gpugraph.backend import set_threads
from gpugraph.community import EcgPartition, Partition, ecg, leiden, louvain
from gpugraph.errors import BackendError, ConvergenceError, ConvergenceWarning, InputError, TooLargeError
from gpugraph.graph import Graph, connected_components, core_number
from gpugraph.graph.motifs import motif_adjacency
from gpugraph.graph.neighbours import knn_graph
from gpugraph.io import read

if TYPE_CHECKING:
    from gpugraph.classify import (
        BeliefClassification,
        Classification,
        IterativeClassification,
        belief_propagation,
        iterative_classification,
        relational_classification,
    )
    from gpugraph.doubly_stochastic import LearnedPartition, SoftPartition, adaptive_graph
    from gpugraph.doubly_stochastic.dcd import dcd
    from gpugraph.doubly_stochastic.dsd2f import dsd2f
    from gpugraph.doubly_stochastic.lord import lord
    from gpugraph.doubly_stochastic.sdsgc import sdsgc
    from gpugraph.doubly_stochastic.sinkhorn import sinkhorn
    from gpugraph.linalg import Eigenpairs, LaplacianSolver, laplacian_eigenpairs
    from gpugraph.manifold import (
        IsomapEmbedding,
        isomap,
        laplacian_eigenmaps,
        locally_linear_embedding,
        rw_isomap,
    )
    from gpugraph.spectral import (
        Bisection,
        Embedding,
        SpectralPartition,
        motif_clustering,
        spectral_bisection,
        spectral_clustering,
        spectral_embedding,
    )
    from gpugraph.walks import (
        ResistanceSketch,
        commute_time,
        commute_time_embedding,
        hitting_time,
        laplacian_pinv,
        resistance_distance,
        resistance_sketch,
    )
else:

    def __getattr__(name: str) -> object:
        """These packages load on first use, so that start-up does not grow with each."""
        packages = "linalg", "spectral", "classify", "walks", "manifold", "doubly_stochastic"
        for package in (import_module(f"gpugraph.{package}") for package in packages if name in __all__):
            if name in package.__all__:
                return globals().setdefault(name, getattr(package, name))
        raise AttributeError(f"module 'gpugraph' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__version__ = "0.1.0"
__all__ = [
    "BackendError",
    "BeliefClassification",
    "Bisection",
    "Classification",
    "ConvergenceError",
    "ConvergenceWarning",
    "EcgPartition",
    "Eigenpairs",
    "Embedding",
    "Graph",
    "InputError",
    "IsomapEmbedding",
    "IterativeClassification",
    "LaplacianSolver",
    "LearnedPartition",
    "Partition",
    "ResistanceSketch",
    "SoftPartition",
    "SpectralPartition",
    "TooLargeError",
    "adaptive_graph",
    "belief_propagation",
    "commute_time",
    "commute_time_embedding",
    "connected_components",
    "core_number",
    "dcd",
    "dsd2f",
    "ecg",
    "generators",
    "hitting_time",
    "isomap",
    "iterative_classification",
    "knn_graph",
    "laplacian_eigenmaps",
    "laplacian_eigenpairs",
    "laplacian_pinv",
    "leiden",
    "locally_linear_embedding",
    "lord",
    "louvain",
    "metrics",
    "motif_adjacency",
    "motif_clustering",
    "read",
    "relational_classification",
    "resistance_distance",
    "resistance_sketch",
    "rw_isomap",
    "sdsgc",
    "set_threads",
    "sinkhorn",
    "spectral_bisection",
    "spectral_clustering",
    "spectral_embedding",
]
