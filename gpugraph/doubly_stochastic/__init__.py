"""Clustering by a doubly stochastic matrix that is near the graph's."""

from gpugraph.doubly_stochastic.adaptive import adaptive_graph
from gpugraph.doubly_stochastic.dcd import dcd
from gpugraph.doubly_stochastic.dsd2f import dsd2f
from gpugraph.doubly_stochastic.lord import lord
from gpugraph.doubly_stochastic.result import SoftPartition
from gpugraph.doubly_stochastic.sdsgc import LearnedPartition, sdsgc
from gpugraph.doubly_stochastic.sinkhorn import sinkhorn

__all__ = ["LearnedPartition", "SoftPartition", "adaptive_graph", "dcd", "dsd2f", "lord", "sdsgc", "sinkhorn"]
