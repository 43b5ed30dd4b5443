"""Clustering by doubly stochastic factorisation."""

__all__: list[str] = []
