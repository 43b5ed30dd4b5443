"""Cuts, clusters and coordinates from the Laplacian's lowest eigenvectors."""

from gpugraph.spectral.bisection import Bisection, spectral_bisection
from gpugraph.spectral.clustering import SpectralPartition, spectral_clustering
from gpugraph.spectral.embedding import Embedding, spectral_embedding

__all__ = [
    "Bisection",
    "Embedding",
    "SpectralPartition",
    "spectral_bisection",
    "spectral_clustering",
    "spectral_embedding",
]
