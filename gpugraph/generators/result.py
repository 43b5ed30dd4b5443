"""What a generator returns, and the steps that several take to reach it."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np

from gpugraph.backend import CpuBackend, to_host
from gpugraph.backend.language import Array
from gpugraph.errors import InputError
from gpugraph.graph import Graph
from gpugraph.graph.compress import compress, compress_both_ways
from gpugraph.graph.csr import MOST_NODES, entries
from gpugraph.graph.edges import Parts, as_column


class Generated(NamedTuple):
    """A graph and its planted communities, numbered by falling size; `labels` is None if it has none.

    Where communities overlap, `labels` has a row for each node, filled up with -1.
    """

    graph: Graph
    labels: Array | None

    @property
    def mixing(self) -> float:
        """The share of the edges whose ends have no community in common."""
        return int(self.external_degrees().sum()) / max(self.graph.n_entries, 1)

    def external_degrees(self) -> Array:
        """For each node, the number of its edges, or of the arcs from it, that leave its communities."""
        if self.labels is None:
            raise InputError("this graph has no planted communities")
        rows, columns, _ = entries(CpuBackend(self.graph.n_entries), self.graph.arcs(self.graph.home))
        leaves = np.ones(rows.size, bool)
        for first, second in product(np.atleast_2d(self.labels.T), repeat=2):
            leaves &= np.where(first < 0, np.int32(-2), first)[rows] != second[columns]
        return np.bincount(rows[leaves], minlength=self.graph.n_nodes)


def simple_graph(n: int, src: Array, dst: Array, directed: bool = False) -> Graph:
    """The graph of these pairs, without their loops and repeats."""
    if not (is_link := src != dst).all():
        src, dst = src[is_link], dst[is_link]
    build = compress if directed else compress_both_ways
    return Graph(Parts(build(CpuBackend(src.size), n, src, dst, None, count_repeats=False), directed, None))


def whole_numbers(name: str, values: Any, least: int) -> Array:
    column = to_host(as_column(name, values))
    if column.dtype.kind not in "iu" or not column.size or column.min() < least or column.max() > MOST_NODES:
        raise InputError(f"{name} must be one or more whole numbers from {least} to {MOST_NODES}")
    return column.astype(np.int64)
