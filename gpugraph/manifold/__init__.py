"""Embeddings of points that lie near a manifold."""

from gpugraph.manifold.geodesic import IsomapEmbedding, isomap
from gpugraph.manifold.local import laplacian_eigenmaps, locally_linear_embedding
from gpugraph.manifold.random_walk import rw_isomap

__all__ = ["IsomapEmbedding", "isomap", "laplacian_eigenmaps", "locally_linear_embedding", "rw_isomap"]
