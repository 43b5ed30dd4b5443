"""What a generator returns."""

from typing import NamedTuple

import numpy as np

from gpugraph.backend import CpuBackend
from gpugraph.backend.language import Array
from gpugraph.graph import Graph
from gpugraph.graph.csr import entries


class Generated(NamedTuple):
    """A graph and its planted communities, numbered by falling size; `labels` is None if it has none."""

    graph: Graph
    labels: Array | None

    @property
    def mixing(self) -> float:
        """The share of the edges that join different communities."""
        if self.labels is None:
            raise ValueError("this graph has no planted communities")
        rows, columns, _ = entries(CpuBackend(self.graph.n_entries), self.graph.arcs(self.graph.home))
        return float(np.mean(self.labels[rows] != self.labels[columns])) if rows.size else 0.0
