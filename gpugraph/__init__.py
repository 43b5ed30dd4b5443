"""Fast, repeatable graph analytics on NVIDIA GPUs and CPUs."""

from gpugraph import generators, metrics
from gpugraph.backend import set_threads
from gpugraph.classify import (
    BeliefClassification,
    Classification,
    IterativeClassification,
    belief_propagation,
    iterative_classification,
    relational_classification,
)
from gpugraph.community import EcgPartition, Partition, ecg, leiden, louvain
from gpugraph.doubly_stochastic import (
    LearnedPartition,
    SoftPartition,
    adaptive_graph,
    dcd,
    dsd2f,
    lord,
    sdsgc,
    sinkhorn,
)
from gpugraph.errors import BackendError, ConvergenceError, ConvergenceWarning, InputError, TooLargeError
from gpugraph.graph import Graph, connected_components, core_number
from gpugraph.graph.motifs import motif_adjacency
from gpugraph.graph.neighbours import knn_graph
from gpugraph.io import read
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
