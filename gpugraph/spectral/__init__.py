"""Cuts, clusters and coordinates from the Laplacian's lowest eigenvectors."""

from gpugraph.spectral.bisection import Bisection, spectral_bisection
from gpugraph.spectral.clustering import SpectralPartition, spectral_clustering
from gpugraph.spectral.embedding import Embedding, spectral_embedding
from gpugraph.spectral.motif import motif_clustering

__all__ = [
    "Bisection",
    "Embedding",
    "SpectralPartition",
    "motif_clustering",
    "spectral_bisection",
    "spectral_clustering",
    "spectral_embedding",
]
