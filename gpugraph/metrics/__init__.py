"""Measures of partitions."""

from gpugraph.metrics.agreement import agri, ami, ari
from gpugraph.metrics.motifs import motif_conductance
from gpugraph.metrics.quality import modularity

__all__ = ["agri", "ami", "ari", "modularity", "motif_conductance"]
