"""Smoothed aggregation multigrid (Vanek, Mandel and Brezina, 1996) as a preconditioner for Laplacians."""

from typing import Any, NamedTuple

import numpy as np

from gpugraph import progress
from gpugraph.backend import Backend
from gpugraph.backend.kernel import kernel, panel_kernel
from gpugraph.backend.language import Array, Float64s, Panel, Reals, fabs, lane, lanes, real, team_sum_float
from gpugraph.graph.csr import Csr, row_length
from gpugraph.linalg import panels
from gpugraph.linalg.aggregation import N_TESTS, aggregate
from gpugraph.linalg.laplacian import Laplacian, Matrix, inner_precision, outflow, row_work, times, transfer

#: Jacobi's steps, in units of one over Gershgorin's bound.
DAMPING = 1.5
TEST_DAMPING = 1.3
TEST_SWEEPS = 6
SMOOTHING = 0.7
#: Interpolation drops weights below this, so that coarse levels stay sparse.
LEAST_SHARE = 0.08
MOST_WORK_PER_ENTRY = 12
MOST_ENTRIES_KEPT = 0.8
#: With weights further apart, sums of both signs would lose the light edges.
SMOOTHED_RANGE = 1e11
DENSE_UP_TO = 120
SWEEPS = 1


class Level(NamedTuple):
    laplacian: Laplacian
    steps: Array  # Jacobi's, for each node
    ones: Array
    up: Matrix  # interpolates from the next level
    down: Matrix


class Multigrid:
    """A symmetric V-cycle. With `coarsen=False` it has one level, and only divides by the diagonal."""

    def __init__(
        self, backend: Backend, laplacian: Laplacian, weight_range: float, coarsen: bool = True
    ) -> None:
        self.backend, self.precision = backend, inner_precision(weight_range)
        self.coarsens = coarsen
        self.levels: list[Level] = []
        self._inverse: Array = None
        smoothed = weight_range <= SMOOTHED_RANGE
        while True:
            linked, spread = degrees(backend, laplacian.links)
            bound = linked + spread + backend.xp.abs(laplacian.ground)
            self._steps = _reciprocal(backend, linked + laplacian.ground).astype(self.precision)
            if coarsen and smoothed and 0 < laplacian.n <= DENSE_UP_TO:
                self._inverse = self._dense_inverse(laplacian)
            if not coarsen or self._inverse is not None or not bool(spread.any()):
                break
            progress.report(f"coarsening {laplacian.n:,} nodes")
            inner, steps = laplacian.astype(self.precision), _reciprocal(backend, bound)
            left_out = 4 * spread <= laplacian.ground
            labels, count = aggregate(backend, Csr(*laplacian.links[:4]), self._tests(inner, steps), left_out)
            laplacian, up, down = _coarsened(backend, laplacian, linked, labels, count, smoothed)
            steps = backend.xp.where(left_out, self._steps, DAMPING * steps).astype(self.precision)
            ones = backend.xp.ones(inner.n, self.precision)
            self.levels.append(
                Level(inner, steps, ones, up.astype(self.precision), down.astype(self.precision))
            )

    def _tests(self, laplacian: Laplacian, steps: Array) -> Array:
        on, shape = self.backend, (laplacian.n, N_TESTS)
        x = panels.converted(on, panels.random_panels(on, shape, len(self.levels)), self.precision)
        y, zeros = on.panel(shape, self.precision), on.xp.zeros(shape, self.precision)
        steps = (TEST_DAMPING * steps).astype(self.precision)
        for _ in range(TEST_SWEEPS):
            _relax(on, laplacian.n, *laplacian, 1.0, steps, zeros, x, y)
            x, y = y, x
        return x

    def _dense_inverse(self, laplacian: Laplacian) -> Array | None:
        """The pseudoinverse as one panel; None if an eigenvalue is too small to store, yet not zero."""
        on = self.backend
        matrix = laplacian.to_dense(on)
        diagonal = matrix.diagonal()
        scales = np.divide(1, np.sqrt(abs(diagonal)), out=np.zeros(laplacian.n), where=diagonal > 0)
        values, vectors = np.linalg.eigh(scales[:, None] * matrix * scales)
        kept = values > 1e-14
        if (values[kept] < 100 * np.finfo(self.precision).eps).any():
            return None
        root = scales[:, None] * vectors[:, kept] / np.sqrt(values[kept])
        return on.asarray((root @ root.T).astype(self.precision))

    def scratch(self, width: int) -> list[list[Array]]:
        """What one caller of `apply` needs."""
        sizes = [(level.laplacian.n,) * 2 + (level.down.n_rows,) * 2 for level in self.levels]
        return [[self.backend.panel((n, width), self.precision) for n in level] for level in sizes]

    def apply(self, scratch: list[list[Array]], b: Array, x: Array, depth: int = 0) -> None:
        """Set x to an approximate solution for b."""
        on, n = self.backend, len(b)
        if depth == len(self.levels):
            if self._inverse is None:
                panels.scale_rows(on, n, self._steps, b, x)
            else:
                panels.combine(on, self._inverse, b, x)
            return
        laplacian, steps, ones, up, down = self.levels[depth]
        rough, residual, coarse_b, coarse_x = scratch[depth]
        panels.scale_rows(on, n, steps, b, rough)
        for _ in range(SWEEPS - 1):
            _relax(on, n, *laplacian, 1.0, steps, b, rough, residual)
            rough, residual = residual, rough
        _relax(on, n, *laplacian, 0.0, ones, b, rough, residual)
        transfer(on, len(coarse_b), down, residual, False, coarse_b)
        self.apply(scratch, coarse_b, coarse_x, depth + 1)
        transfer(on, n, up, coarse_x, True, rough)
        for _ in range(SWEEPS - 1):
            _relax(on, n, *laplacian, 1.0, steps, b, rough, residual)
            rough, residual = residual, rough
        _relax(on, n, *laplacian, 1.0, steps, b, rough, x)


def degrees(backend: Backend, links: Matrix | Csr) -> tuple[Array, Array]:
    """Each row's sum, and the sum of its magnitudes, without loops."""
    sums, magnitudes = backend.xp.empty(links.n_rows), backend.xp.empty(links.n_rows)
    _sum_row(backend, links.n_rows, Csr(*links[:4]), sums, magnitudes)
    return sums, magnitudes


def _reciprocal(backend: Backend, values: Array) -> Array:
    return 1 / backend.xp.where(values > 1e-300, values, np.inf)


def _coarsened(
    backend: Backend, fine: Laplacian, linked: Array, labels: Array, count: int, smoothed: bool
) -> tuple[Laplacian, Matrix, Matrix]:
    """The Galerkin product for an interpolation, then that interpolation and its transpose."""
    xp, sparse, n = backend.xp, backend.sparse, fine.n
    links = fine.links.to_sparse(backend, n)
    diagonal = linked + fine.ground
    negated = links - sparse.diags_array(links.diagonal() + diagonal)
    joined = labels >= 0
    plain = Matrix(backend.offsets(joined, n), labels[joined], xp.ones(1), 0, n).to_sparse(backend, count)
    product = negated @ plain

    def leak(shortfall: Array) -> Array:
        """The operator applied to 1 - `shortfall`."""
        return fine.ground + times(backend, Matrix.from_sparse(negated), shortfall)

    def galerkin(up: Any, product: Any, shortfall: Array) -> tuple[Laplacian, Matrix, Matrix]:
        # The coarse ground is its operator applied to ones. Taken from what each row of the interpolation
        # lacks of one, it is exactly zero where nothing is grounded.
        down = up.T.tocsr()
        coarse, up, down = map(Matrix.from_sparse, (down @ product, up, down))
        return Laplacian(coarse, times(backend, down, leak(shortfall))), up, down

    if smoothed:
        steps = SMOOTHING * _reciprocal(backend, diagonal) * joined
        lacking = (~joined).astype(np.float64)
        lacking += steps * leak(lacking)
        up = plain + sparse.diags_array(steps) @ product
        up.data[up.data < LEAST_SHARE] = 0
        up.eliminate_zeros()
        lacking = xp.maximum(lacking, 0)
        totals = times(backend, Matrix.from_sparse(up), xp.ones(count)) + lacking
        up = sparse.diags_array(1 / totals) @ up
        lengths = xp.diff(up.indptr)
        if int(lengths[fine.links.indices].sum()) * up.nnz <= MOST_WORK_PER_ENTRY * n * links.nnz:
            coarse = galerkin(up, negated @ up, lacking / totals)
            if coarse[0].links.indices.size <= MOST_ENTRIES_KEPT * links.nnz:
                return coarse
    return galerkin(plain, product, (~joined).astype(np.float64))


@kernel(width=row_length)
def _sum_row(v: int, csr: Csr, sums: Float64s, magnitudes: Float64s) -> None:
    total = 0.0
    magnitude = 0.0
    for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
        if csr.indices[e] != v:
            total += csr.weights[e & csr.weight_mask]
            magnitude += fabs(csr.weights[e & csr.weight_mask])
    total = team_sum_float(total)
    magnitude = team_sum_float(magnitude)
    if lane() == 0:
        sums[v] = total
        magnitudes[v] = magnitude


@panel_kernel(width=row_work)
def _relax(
    v: int, matrix: Matrix, ground: Reals, keep: float, steps: Reals, b: Panel, x: Panel, y: Panel
) -> None:
    """y = keep * x + steps * (b - L x)."""
    total = outflow(v, matrix, x)
    if lane() == 0:
        y[v] = real(keep) * x[v] + steps[v] * (b[v] - total - ground[v] * x[v])
