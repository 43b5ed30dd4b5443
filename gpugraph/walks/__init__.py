"""Distances by random walks."""

__all__: list[str] = []
