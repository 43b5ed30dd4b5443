"""A Laplacian as an operator on panels. It is never formed: the kernels read the graph's own rows."""

from typing import Any, NamedTuple

import numpy as np

from gpugraph.backend import Backend, to_host
from gpugraph.backend.kernel import kernel, panel_kernel
from gpugraph.backend.language import (
    Array,
    Float64s,
    Int32s,
    Int64s,
    Panel,
    Reals,
    fabs,
    int64,
    lane,
    lanes,
    on_cpu,
    prefetch,
    real,
    team_sum_float,
    widen,
)
from gpugraph.floats import unit_near
from gpugraph.graph.csr import Csr, entries, loop_weights, row_length

#: Up to this ratio of the largest weight to the least, 32 bits are enough for the inner iterations.
SINGLE_PRECISION_RANGE = 1e6
LOOK_AHEAD = 24
#: Longer rows are summed in 64 bits: in 32, the sum over a hub is too rough for conjugate gradients.
LONG_ROW = 4096
#: The work on an entry, relative to Louvain's.
EFFORT = 8
#: A GPU's threads take neighbouring columns of a row, which reads well; so only long rows get a team.
ENTRIES_PER_UNIT = 32


class Matrix(NamedTuple):
    """A `Csr` in either precision, whose columns may be in any order and weights of any sign."""

    indptr: Int64s
    indices: Int32s
    weights: Reals
    weight_mask: int
    last: int  # the last entry

    @classmethod
    def of(cls, csr: Csr) -> "Matrix":
        return cls(*csr, csr.indices.size - 1)

    @classmethod
    def from_sparse(cls, matrix: Any) -> "Matrix":
        indptr, indices = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False)
        return cls(indptr, indices, matrix.data, -1, indices.size - 1)

    def to_sparse(self, backend: Backend, n_columns: int) -> Any:
        weights = self.weights if self.weight_mask else backend.xp.full(self.indices.size, self.weights[0])
        indptr = self.indptr.astype(np.int32) if self.last < 2**31 - 1 else self.indptr
        return backend.sparse.csr_array((weights, self.indices, indptr), shape=(self.n_rows, n_columns))

    @property
    def n_rows(self) -> int:
        return self.indptr.size - 1

    def astype(self, precision: Any) -> "Matrix":
        return self._replace(weights=self.weights.astype(precision, copy=False))


class Laplacian(NamedTuple):
    """x goes to `ground[v] * x[v]` plus the sum of `w * (x[v] - x[u])` over the edges. Loops play no part.

    Taking differences first keeps constants in the null space, and smooth vectors accurate in 32 bits.
    """

    links: Matrix
    ground: Array

    @property
    def n(self) -> int:
        return self.links.n_rows

    def astype(self, precision: Any) -> "Laplacian":
        return Laplacian(self.links.astype(precision), self.ground.astype(precision, copy=False))

    def to_dense(self, backend: Backend) -> Array:
        """On the host."""
        rows, columns, weights = (to_host(part) for part in entries(backend, Csr(*self.links[:4])))
        matrix = np.zeros((self.n, self.n))
        matrix[rows, columns] = -(weights if self.links.weight_mask else float(self.links.weights[0]))
        np.fill_diagonal(matrix, 0)
        np.fill_diagonal(matrix, to_host(self.ground) - matrix.sum(axis=1))
        return matrix


def scaled_links(csr: Csr, others: Array = None) -> tuple[Matrix, float, float]:
    """The rows over a power of two near the largest weight; that unit; and the largest weight over the least.

    `others` count among the weights.
    """
    groups = [weights for weights in (csr.weights, others) if weights is not None and weights.size]
    largest = max((float(weights.max()) for weights in groups), default=1.0)
    least = min((float(weights.min()) for weights in groups), default=1.0)
    unit = float(unit_near(largest))
    links = Matrix.of(csr)
    return links if unit == 1 else links._replace(weights=csr.weights / unit), unit, largest / least


def inner_precision(weight_range: float) -> Any:
    return np.dtype(np.float32 if weight_range <= SINGLE_PRECISION_RANGE else np.float64)


def degrees(backend: Backend, links: Matrix | Csr) -> tuple[Array, Array, Array]:
    """Without loops: each row's sum, the sum of its magnitudes, and its length."""
    sums = backend.xp.empty((3, links.n_rows))
    _sum_row(backend, links.n_rows, Csr(*links[:4]), links.n_rows, sums)
    return sums[0], sums[1], sums[2]


def volumes_of(backend: Backend, links: Csr) -> Array:
    """Degrees in which a loop counts once."""
    return degrees(backend, links)[0] + loop_weights(backend, links)


def walk_degrees(backend: Backend, links: Csr) -> Array:
    """The same, but 1 for a node that has none."""
    volumes = volumes_of(backend, links)
    return backend.xp.where(volumes > 0, volumes, 1.0)


@kernel(width=row_length)
def _sum_row(v: int, csr: Csr, n: int, sums: Float64s) -> None:
    total = 0.0
    magnitude = 0.0
    count = 0.0
    for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
        if csr.indices[e] != v:
            total += csr.weights[e & csr.weight_mask]
            magnitude += fabs(csr.weights[e & csr.weight_mask])
            count += 1.0
    total = team_sum_float(total)
    magnitude = team_sum_float(magnitude)
    count = team_sum_float(count)
    if lane() == 0:
        sums[v] = total
        sums[n + v] = magnitude
        sums[2 * n + v] = count


def membership(backend: Backend, labels: Array, sizes: Array) -> Matrix:
    """A row for each group, with a 1 for each of its members."""
    xp = backend.xp
    members = labels.argsort(kind="stable") if sizes.size > 1 else xp.arange(labels.size)
    return Matrix.of(Csr(backend.offsets(sizes, sizes.size), members.astype(np.int32), xp.ones(1), 0))


def times(backend: Backend, matrix: Matrix, vector: Array) -> Array:
    """A product that repeats exactly, which cuSPARSE's does not."""
    product = backend.xp.empty(matrix.n_rows)
    transfer(backend, matrix.n_rows, matrix, vector.reshape(-1, 1), False, product.reshape(-1, 1))
    return product


def row_work(v: int, matrix: Matrix) -> int:
    return (matrix.indptr[v + 1] - matrix.indptr[v]) // ENTRIES_PER_UNIT


def _look_ahead(v: int, matrix: Matrix) -> int:
    """How many entries ahead row v may prefetch."""
    return LOOK_AHEAD * int64(on_cpu() and matrix.indptr[v + 1] + LOOK_AHEAD <= matrix.last)


def outflow(v: int, matrix: Matrix, x: Panel) -> Any:
    """The sum of `w * (x[v] - x[u])` over row v."""
    own = x[v]
    total = real(0)
    ahead = _look_ahead(v, matrix)
    if matrix.indptr[v + 1] - matrix.indptr[v] > LONG_ROW:
        wide = widen(0)
        for e in range(matrix.indptr[v] + lane(), matrix.indptr[v + 1], lanes()):
            prefetch(x, matrix.indices[e + ahead])
            wide += widen(matrix.weights[e & matrix.weight_mask] * (own - x[matrix.indices[e]]))
        total = real(wide)
    elif matrix.weight_mask == 0:  # a fifth faster
        for e in range(matrix.indptr[v] + lane(), matrix.indptr[v + 1], lanes()):
            prefetch(x, matrix.indices[e + ahead])
            total += own - x[matrix.indices[e]]
        total = matrix.weights[0] * total
    else:
        for e in range(matrix.indptr[v] + lane(), matrix.indptr[v + 1], lanes()):
            prefetch(x, matrix.indices[e + ahead])
            total += matrix.weights[e] * (own - x[matrix.indices[e]])
    return real(team_sum_float(total))


@panel_kernel(width=row_work)
def multiply(v: int, matrix: Matrix, ground: Reals, mass: Reals, shifts: Panel, x: Panel, y: Panel) -> None:
    """y = (L - shift * mass) x."""
    total = outflow(v, matrix, x)
    if lane() == 0:
        y[v] = total + (ground[v] - mass[v] * shifts[0]) * x[v]


@panel_kernel(width=row_work)
def transfer(v: int, matrix: Matrix, x: Panel, add: int, y: Panel) -> None:
    """y = matrix x, or y += matrix x."""
    total = real(0)
    ahead = _look_ahead(v, matrix)
    for e in range(matrix.indptr[v] + lane(), matrix.indptr[v + 1], lanes()):
        prefetch(x, matrix.indices[e + ahead])
        total += matrix.weights[e & matrix.weight_mask] * x[matrix.indices[e]]
    total = real(team_sum_float(total))
    if lane() == 0:
        y[v] = y[v] + total if add != 0 else total
