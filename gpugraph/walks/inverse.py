"""The whole inverse K of a sparse grounded Laplacian, and the n by n tables that follow from it."""

import math
from collections.abc import Callable

import numpy as np

from gpugraph import progress
from gpugraph.backend import Backend
from gpugraph.backend.dense import batch_size, blas_threads, in_batches
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import Array, Float64s, int64, lane, lanes
from gpugraph.errors import ConvergenceError
from gpugraph.graph.csr import Csr, row_length
from gpugraph.linalg.laplacian import Matrix, volumes_of
from gpugraph.walks.dense import invert
from gpugraph.walks.elimination import Reduced, reduce

#: A difference this many times smaller than its terms has only six digits left.
MOST_CANCELLATION = 1e10


class Inverse:
    """K for a graph in which each of `roots` is tied to the ground. Every node needs a path to one."""

    def __init__(self, backend: Backend, arcs: Csr, roots: Array, symmetric: bool) -> None:
        xp, n, self.backend = backend.xp, arcs.n_rows, backend
        self.degrees = volumes_of(backend, arcs)
        ground = xp.zeros(n)
        ground[roots] = xp.where(self.degrees > 0, self.degrees, 1.0)[roots]
        reduced = reduce(backend, Matrix.of(arcs).to_sparse(backend, n), ground, symmetric, math.inf)
        self._matrix = xp.empty((n, n))
        size = reduced.ground.size
        invert_core(backend, reduced, self._matrix, symmetric)
        #: Each node's row and column in the matrix: the core comes first, and the first round last.
        self._places = xp.arange(size, dtype=np.int32)
        for gone, kept, degrees, *arcs_of_gone in reversed(reduced.rounds):
            exits, arrivals = (Csr(m.indptr, self._places[m.indices], m.weights, -1) for m in arcs_of_gone)
            _add_columns(backend, size, arrivals, size, gone.size, n, self._matrix)
            _add_rows(backend, gone.size, exits, degrees, size, gone.size, n, self._matrix)
            places = xp.empty(size + gone.size, np.int32)
            places[kept], places[gone] = self._places, xp.arange(size, places.size, dtype=np.int32)
            self._places, size = places, places.size
        self.diagonal = self._matrix.diagonal()[self._places]

    def times(self, vector: Array) -> Array:
        placed = self.backend.xp.empty_like(vector)
        placed[self._places] = vector
        with blas_threads(1):
            return (self._matrix @ placed)[self._places]

    def at(self, rows: Array) -> Array:
        """For each column j, its entry in row `rows[j]`."""
        return self._matrix[self._places[rows], self._places]

    def scan(self, visit: Callable[[slice, Array], None]) -> None:
        """Hand copies of runs of K's rows to `visit`, in any order and at once."""
        n, places = self._places.size, self._places.astype(np.int64)

        def read(_: Backend, rows: slice) -> None:
            visit(rows, self._matrix.take(places[rows], axis=0).take(places, axis=1))

        in_batches(self.backend, "tabulating", read, n, batch_size(self.backend, 32 * n))

    def tabulate(self, formula: Callable[[slice, Array], None]) -> Array:
        """A new table of K's rows, after `formula` has changed them in place."""
        table = self.backend.xp.empty(self._matrix.shape)

        def fill(rows: slice, block: Array) -> None:
            formula(rows, block)
            table[rows] = block

        self.scan(fill)
        return table


def invert_core(backend: Backend, reduced: Reduced, out: Array, symmetric: bool) -> None:
    """Into the top left corner of `out`."""
    size = reduced.ground.size
    progress.report(f"inverting a core of {size:,} nodes")
    corner = out[:size, :size]
    corner.fill(0)
    _spread_row(backend, size, Csr(*Matrix.from_sparse(reduced.weights)[:4]), len(out), out)
    with blas_threads():
        invert(backend, corner[None], reduced.ground[None], symmetric)


def require_tables(backend: Backend, n: int, what: str, advice: str) -> None:
    backend.require_memory(16 * n * n, f"{what} of {n:,} nodes", advice)


def check_cancellation(differences: Array, terms: Array, advice: str) -> None:
    if not (terms <= MOST_CANCELLATION * differences).all():
        raise ConvergenceError(
            f"the values span too many decades for 64-bit floats to keep six digits; {advice}"
        )


@kernel(width=row_length)
def _spread_row(v: int, csr: Csr, stride: int, k: Float64s) -> None:
    for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
        k[v * stride + csr.indices[e]] = csr.weights[e]


def _n_added(i: int, added: int) -> int:
    return added


@kernel(width=_n_added)
def _add_columns(v: int, csr: Csr, size: int, added: int, stride: int, k: Float64s) -> None:
    for f in range(lane(), added, lanes()):
        total = 0.0
        for e in range(csr.indptr[f], csr.indptr[f + 1]):
            total += csr.weights[e] * k[v * stride + csr.indices[e]]
        k[v * stride + size + f] = total


def _n_columns(i: int, size: int, added: int) -> int:
    return size + added


@kernel(width=_n_columns)
def _add_rows(f: int, csr: Csr, degrees: Float64s, size: int, added: int, stride: int, k: Float64s) -> None:
    row = (size + f) * stride
    for j in range(lane(), size + added, lanes()):
        k[row + j] = 1.0 / degrees[f] if j == size + f else 0.0
    last = csr.indptr[f + 1] - 1
    for e in range(csr.indptr[f], last + 1, 2):  # two rows at a time halve the stores
        first = int64(csr.indices[e]) * stride
        second = int64(csr.indices[min(e + 1, last)]) * stride
        a = csr.weights[e]
        b = csr.weights[e + 1] if e < last else 0.0
        for j in range(lane(), size + added, lanes()):
            k[row + j] += a * k[first + j] + b * k[second + j]
