"""Distances by random walks."""

from gpugraph.walks.embeddings import ResistanceSketch, commute_time_embedding, resistance_sketch
from gpugraph.walks.hitting import commute_time, hitting_time
from gpugraph.walks.resistance import laplacian_pinv, resistance_distance

__all__ = [
    "ResistanceSketch",
    "commute_time",
    "commute_time_embedding",
    "hitting_time",
    "laplacian_pinv",
    "resistance_distance",
    "resistance_sketch",
]
