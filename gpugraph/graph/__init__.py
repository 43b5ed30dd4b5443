"""The graph, its conversions, and what follows from its structure alone."""

from gpugraph.graph.components import connected_components
from gpugraph.graph.cores import core_number
from gpugraph.graph.graph import Graph, as_graph

__all__ = ["Graph", "as_graph", "connected_components", "core_number"]
