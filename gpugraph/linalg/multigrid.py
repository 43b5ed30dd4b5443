"""Multigrid as a preconditioner for Laplacians.

While many nodes have few links, as on roads and trees, a level eliminates them exactly. Otherwise
it is one of smoothed aggregation (Vanek, Mandel and Brezina, 1996).
"""

from typing import Any, NamedTuple

import numpy as np

from gpugraph import progress
from gpugraph.backend import Backend
from gpugraph.backend.dense import blas_threads
from gpugraph.backend.kernel import panel_kernel
from gpugraph.backend.language import Array, Panel, Reals, lane
from gpugraph.graph.csr import Csr
from gpugraph.linalg import panels
from gpugraph.linalg.aggregation import N_TESTS, aggregate, independent_set
from gpugraph.linalg.galerkin import Coarse, Coarsening, with_diagonal
from gpugraph.linalg.laplacian import Laplacian, Matrix, degrees, inner_precision, outflow, row_work, transfer
from gpugraph.linalg.schur import Fine, eliminated

#: Jacobi's steps before a coarse correction, and in reverse after it, over Gershgorin's bound.
DAMPINGS = (1.15, 2.6)
#: Interpolated vectors are rougher than the error that they stand for, so corrections fall short.
OVERCORRECTION = 1.15
TEST_DAMPING, TEST_SWEEPS = 1.3, 6
#: Eliminating nodes of up to this many links adds none. A level must lose this share of its nodes.
FEW_LINKS, LEAST_SHARE_ELIMINATED = 3, 0.2
#: Where that alone has left at most half the entries, it goes on with more links and for a smaller share.
MOST_LINKS, LEAST_SHARE_OF_CORE = 32, 0.05
#: With weights further apart, sums of both signs would lose the light edges.
SMOOTHED_RANGE = 1e11
DENSE_UP_TO = 100
#: A core that resists elimination is inverted too, if its nodes cubed are at most so many for each entry.
DENSE_WORK, MOST_DENSE = 600, 800


class Level(NamedTuple):
    laplacian: Laplacian | None  # None if nodes are eliminated
    steps: list[Array]  # Jacobi's, for each node
    up: Matrix  # interpolates from the next level
    down: Matrix

    def astype(self, precision: Any) -> "Level":
        steps = [step.astype(precision, copy=False) for step in self.steps]
        return Level(self.laplacian, steps, self.up.astype(precision), self.down.astype(precision))


class Multigrid:
    """A symmetric V-cycle. With `coarsen=False` it has one level, and only divides by the diagonal.

    If elimination reaches the last level, the cycle `is_exact`, and works in 64 bits.
    """

    def __init__(
        self, backend: Backend, laplacian: Laplacian, weight_range: float, coarsen: bool = True
    ) -> None:
        self.backend, self.precision, self.coarsens = backend, inner_precision(weight_range), coarsen
        self.levels: list[Level] = []
        self.is_exact, self._smoothed = coarsen, weight_range <= SMOOTHED_RANGE
        self._core_entries = laplacian.links.indices.size // 2
        dense_core = min((DENSE_WORK * laplacian.links.indices.size) ** (1 / 3), MOST_DENSE)
        self._inverse: Array = None
        while True:
            linked, spread, lengths = degrees(backend, laplacian.links)
            diagonal = linked + laplacian.ground
            left_out = (4 * spread <= laplacian.ground) | (spread == 0)  # a Jacobi step all but solves these
            if coarsen and self._smoothed and 0 < laplacian.n <= DENSE_UP_TO:
                self._inverse = self._dense_inverse(laplacian)
            if not coarsen or self._inverse is not None or bool(left_out.all()):
                break
            progress.report(f"coarsening {laplacian.n:,} nodes")
            coarse = self._eliminate(laplacian, diagonal, lengths)
            if not coarse and self.is_exact and self._smoothed and self.levels and laplacian.n <= dense_core:
                self._inverse = self._dense_inverse(laplacian)
                if self._inverse is not None:
                    break
            laplacian = (coarse or self._aggregate(laplacian, diagonal, spread, left_out)).laplacian
        self.is_exact &= self._inverse is not None
        if self.is_exact:
            self.precision = np.dtype(np.float64)
        self.levels = [level.astype(self.precision) for level in self.levels]
        self._last_steps = self._reciprocal(diagonal).astype(self.precision)
        if self._inverse is not None:
            self._inverse = backend.asarray(self._inverse.astype(self.precision))

    def _reciprocal(self, values: Array) -> Array:
        return 1 / self.backend.xp.where(values > np.finfo(self.precision).tiny, values, np.inf)

    def _eliminate(self, laplacian: Laplacian, diagonal: Array, lengths: Array) -> Coarse | None:
        on, n, links = self.backend, laplacian.n, laplacian.links
        most, least = FEW_LINKS, LEAST_SHARE_ELIMINATED * n
        if self.is_exact and (n_entries := float(lengths.sum())) <= self._core_entries:
            most, least = min(max(int(n_entries / n) + 1, FEW_LINKS), MOST_LINKS), LEAST_SHARE_OF_CORE * n
        if int(on.xp.count_nonzero(lengths <= most)) < least:
            return None
        going = independent_set(on, Csr(*links[:4]), lengths, most)
        if (count := int(on.xp.count_nonzero(going))) < least:
            return None
        labels = on.xp.where(going, np.int32(-1), on.offsets(~going, n)[:-1].astype(np.int32))
        steps = self._reciprocal(diagonal) * going
        coarse = eliminated(on, links, Fine(labels, lengths, steps, laplacian.ground), n - count)
        self.levels.append(Level(None, [steps], coarse.up, coarse.down))
        return coarse

    def _aggregate(self, laplacian: Laplacian, diagonal: Array, spread: Array, left_out: Array) -> Coarse:
        on, signed, self.is_exact = self.backend, laplacian, False
        if not self.levels or self.levels[-1].laplacian is None:
            signed = with_diagonal(on, laplacian, diagonal)
        laplacian = signed if self.levels else laplacian
        inner = laplacian.astype(self.precision)
        inverse_diagonal, inverse_bound = self._reciprocal(diagonal), self._reciprocal(diagonal + spread)
        tests = self._tests(inner, inverse_bound)
        coarsening = Coarsening(on, signed, *aggregate(on, Csr(*laplacian.links[:4]), tests, left_out))
        coarse = coarsening.by_smoothing(inverse_diagonal) if self._smoothed else coarsening.by_copying()
        steps = [on.xp.where(left_out, inverse_diagonal, damping * inverse_bound) for damping in DAMPINGS]
        up = coarse.up._replace(weights=OVERCORRECTION * coarse.up.weights)
        self.levels.append(Level(inner, steps, up, coarse.down).astype(self.precision))
        return coarse

    def _tests(self, laplacian: Laplacian, steps: Array) -> Array:
        on, shape = self.backend, (laplacian.n, N_TESTS)
        x = panels.converted(on, panels.random_panels(on, shape, len(self.levels)), self.precision)
        y, zeros = on.panel(shape, self.precision), on.xp.zeros(shape, self.precision)
        steps = (TEST_DAMPING * steps).astype(self.precision)
        for _ in range(TEST_SWEEPS):
            _relax(on, laplacian.n, *laplacian, steps, False, zeros, x, y)
            x, y = y, x
        return x

    def _dense_inverse(self, laplacian: Laplacian) -> Array | None:
        """The pseudoinverse, on the host; None if an eigenvalue is too small to store, yet not zero."""
        matrix = laplacian.to_dense(self.backend)
        diagonal = matrix.diagonal()
        scales = np.divide(1, np.sqrt(abs(diagonal)), out=np.zeros(laplacian.n), where=diagonal > 0)
        with blas_threads(1):
            values, vectors = np.linalg.eigh(scales[:, None] * matrix * scales)
            kept = values > 1e-14
            if (values[kept] < 100 * np.finfo(float if self.is_exact else self.precision).eps).any():
                return None
            root = scales[:, None] * vectors[:, kept] / np.sqrt(values[kept])
            return root @ root.T

    def apply(self, on: Backend, b: Array, x: Array, depth: int = 0) -> None:
        """Set x to an approximate solution for b. It allocates its scratch, so it is best recorded."""
        n, width = b.shape
        if depth == len(self.levels):
            if self._inverse is None:
                panels.scale_rows(on, n, self._last_steps, b, x)
            else:
                panels.combine(on, self._inverse, b, x)
            return
        laplacian, steps, up, down = self.levels[depth]
        coarse_b, coarse_x = (on.panel((down.n_rows, width), self.precision) for _ in range(2))
        if laplacian is None:
            transfer(on, down.n_rows, down, b, False, coarse_b)
            self.apply(on, coarse_b, coarse_x, depth + 1)
            _substitute(on, n, up, steps[0], b, coarse_x, x)
            return
        # The two panels trade places an odd number of times, which leaves the result in the caller's.
        x, spare = on.panel((n, width), self.precision), x
        panels.scale_rows(on, n, steps[0], b, x)
        for step in steps[1:]:
            _relax(on, n, *laplacian, step, False, b, x, spare)
            x, spare = spare, x
        _relax(on, n, *laplacian, steps[0], True, b, x, spare)
        transfer(on, down.n_rows, down, spare, False, coarse_b)
        self.apply(on, coarse_b, coarse_x, depth + 1)
        transfer(on, n, up, coarse_x, True, x)
        for step in reversed(steps):
            _relax(on, n, *laplacian, step, False, b, x, spare)
            x, spare = spare, x


@panel_kernel()
def _substitute(v: int, up: Matrix, steps: Reals, b: Panel, coarse_x: Panel, x: Panel) -> None:
    total = steps[v] * b[v]
    for e in range(up.indptr[v], up.indptr[v + 1]):
        total += up.weights[e] * coarse_x[up.indices[e]]
    x[v] = total


@panel_kernel(width=row_work)
def _relax(
    v: int, matrix: Matrix, ground: Reals, steps: Reals, only_residual: int, b: Panel, x: Panel, y: Panel
) -> None:
    """y = x + steps * (b - L x), or y = b - L x."""
    total = outflow(v, matrix, x)
    if lane() == 0:
        residual = b[v] - total - ground[v] * x[v]
        y[v] = residual if only_residual != 0 else x[v] + steps[v] * residual
