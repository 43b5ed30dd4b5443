"""Sums of a row of numbers for each node, over neighbours or over components."""

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.language import Array
from gpugraph.graph.components import components_of
from gpugraph.graph.csr import Csr
from gpugraph.linalg import panels
from gpugraph.linalg.laplacian import Matrix, membership, transfer


def product(backend: Backend, rows: Csr, x: Array) -> Array:
    """A sparse matrix times a dense one, summed in a fixed order."""
    (n, q), width = x.shape, panels.width_for(x.shape[1])
    result = backend.xp.empty((rows.n_rows, q))
    source, sums = backend.panel((n, width), np.float64), backend.panel((rows.n_rows, width), np.float64)
    for first in range(0, q, width):
        count = min(width, q - first)
        source[:, :count], source[:, count:] = x[:, first : first + count], 0
        transfer(backend, rows.n_rows, Matrix.of(rows), source, False, sums)
        result[:, first : first + count] = sums[:, :count]
    return result


class Components:
    def __init__(self, backend: Backend, links: Csr) -> None:
        self._backend = backend
        self.labels, self.sizes = components_of(backend, links)

    def reached_from(self, sources: Array) -> Array:
        """Whether each node's component holds a node of this mask."""
        has_source = self._backend.xp.zeros(self.sizes.size, bool)
        has_source[self.labels[sources]] = True
        return has_source[self.labels]

    def sums(self, x: Array) -> Array:
        return product(self._backend, Csr(*membership(self._backend, self.labels, self.sizes)[:4]), x)


def require_rows(backend: Backend, n_rows: int, q: int) -> None:
    """Refuse a job that needs this many rows of a number for each class, if they do not fit."""
    backend.require_memory(
        8 * n_rows * q, f"telling {q:,} classes apart on this graph", "merge the rare ones"
    )


def normalised(scores: Array) -> Array:
    """Scores as probabilities, in place. Negative ones count as 0, and a row of zeros stays."""
    scores.clip(0, None, out=scores)
    scores /= scores.sum(axis=1, keepdims=True).clip(1e-300, None)
    return scores
