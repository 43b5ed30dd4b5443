"""Embeddings of points that lie near a manifold."""

__all__: list[str] = []
