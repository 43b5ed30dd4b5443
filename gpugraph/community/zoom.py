"""The nodes that ECG's members keep close to one node."""

from typing import Any

from gpugraph.backend import backend_of
from gpugraph.backend.language import Array
from gpugraph.graph import Graph
from gpugraph.graph.components import components_of
from gpugraph.graph.compress import compress_both_ways
from gpugraph.graph.names import positions
from gpugraph.options import real_number


def zoom_in(g: Graph, labels: Array, edge_weights: Array, node: Any, threshold: float) -> Array:
    """The names of those in `node`'s community that it reaches by edges of weight W >= `threshold`."""
    threshold, on, names = real_number("threshold", threshold, 0, 1), g.home, g.names
    start = int(positions("zoom", [node], names)[0, 0])
    src, dst, _ = g.edges()
    is_member = labels == labels[start]
    kept = is_member[src] & is_member[dst] & (edge_weights >= threshold)
    pieces, _ = components_of(on, compress_both_ways(on, g.n_nodes, src[kept], dst[kept], None, False))
    reached = pieces == pieces[start]
    return names[backend_of(names).asarray(reached)]
