"""Preconditioned conjugate gradients on all the columns of a panel at once."""

from collections.abc import Callable, Iterator

import numpy as np

from gpugraph.backend import Backend, to_host
from gpugraph.backend.kernel import kernel, panel_kernel
from gpugraph.backend.language import Array, Float64s, Panel, Panel64, Reals, real, sqrt, widen
from gpugraph.linalg import panels
from gpugraph.linalg.laplacian import Laplacian, multiply
from gpugraph.linalg.multigrid import Multigrid
from gpugraph.linalg.panels import CHUNK, add_up, column_dots

#: The rows of the state. A column has stopped when its last product of residual and direction is negative.
PRODUCT, KEEP, LENGTH = range(3)


class ConjugateGradients:
    """Works in the preconditioner's precision, but adds to a solution of 64 bits.

    Norms of residuals are weighted by one over `mass`.
    """

    def __init__(
        self, backend: Backend, laplacian: Laplacian, mass: Array, preconditioner: Multigrid, width: int
    ) -> None:
        self.backend, self.preconditioner = backend, preconditioner
        self.precision = precision = preconditioner.precision
        self.laplacian, self.mass = laplacian.astype(precision), mass.astype(precision)
        self._inverse_mass, self._ones = 1 / self.mass, backend.xp.ones(laplacian.n, precision)
        self.r, self._p, self.z = (backend.panel((laplacian.n, width), precision) for _ in range(3))
        #: Sets `z` to the preconditioner's solution for `r`.
        self.precondition = backend.record(lambda on: preconditioner.apply(on, self.r, self.z))

    def steps(
        self,
        x: Array,
        residual: Array,
        aims: Array = 0.0,
        shifts: Array = 0.0,
        confine: Callable[[Backend, Array], None] | None = None,
        longest: float = np.inf,
    ) -> Iterator[Array]:
        """Add to x the solution of (L - shift * mass) y = residual, yielding each step's residual norms.

        `confine` projects a direction in place. A column stops, and reports 0, once it has reached its aim,
        has no positive curvature, or would step further than `longest`. Past its aim, rounding would lead it
        astray along the null space.
        """
        xp, (n, width) = self.backend.xp, x.shape
        r, p, z = self.r, self._p, self.z
        r[...] = residual
        p.fill(0)
        shifts = self.backend.asarray(np.full(width, shifts, self.precision))
        state, report = xp.zeros((3, width)), []

        def step(on: Backend) -> None:
            if confine:
                confine(on, z)
            products = column_dots(on, self._ones, r, z)
            _set_keep(on, width, width, products, state)
            _turn(on, n, state, z, p)
            multiply(on, n, *self.laplacian, self.mass, shifts, p, z)
            chunks = panels.n_chunks(n)
            partials = xp.empty((chunks, 2, width))
            _measure_direction(on, chunks, n, self.mass, p, z, partials)
            _set_length(on, width, width, add_up(on, partials), 1 / longest, state)
            partials = xp.empty((chunks, width))
            _advance(on, chunks, n, state, p, z, self._inverse_mass, r, x, partials)
            report.append(add_up(on, partials))

        advance, going = self.backend.record(step), np.ones(width, bool)
        while going.any():
            self.precondition(1)
            advance(1)
            norms, products = np.sqrt(to_host(report[0])), to_host(state[PRODUCT])
            going = (products > 0) & (norms > aims)
            if (products[~going] > 0).any():
                state[PRODUCT] = self.backend.asarray(np.where(going, products, -1))
            yield np.where(going, norms, 0)


@kernel()
def _set_keep(j: int, width: int, products: Float64s, state: Float64s) -> None:
    before = state[PRODUCT * width + j]
    going = before >= 0.0 and products[j] > 0.0
    state[KEEP * width + j] = products[j] / before if going and before > 0.0 else 0.0
    state[PRODUCT * width + j] = products[j] if going else -1.0


@panel_kernel()
def _turn(v: int, state: Panel64, z: Panel, p: Panel) -> None:
    p[v] = z[v] + real(state[KEEP]) * p[v]


@panel_kernel()
def _measure_direction(chunk: int, n: int, mass: Reals, p: Panel, q: Panel, partials: Panel64) -> None:
    curvature = widen(0)
    size = real(0)
    for v in range(chunk * CHUNK, min((chunk + 1) * CHUNK, n)):
        curvature += widen(p[v]) * widen(q[v])
        size += mass[v] * p[v] * p[v]
    partials[2 * chunk] = curvature
    partials[2 * chunk + 1] = widen(size)


@kernel()
def _set_length(j: int, width: int, measures: Float64s, caution: float, state: Float64s) -> None:
    product = state[PRODUCT * width + j]
    least = product * sqrt(measures[width + j]) * caution if caution > 0.0 else 0.0
    divisor = max(measures[j], least)
    state[LENGTH * width + j] = product / divisor if product > 0.0 and divisor > 0.0 else 0.0
    if not measures[j] > least:
        state[PRODUCT * width + j] = -1.0


@panel_kernel()
def _advance(
    chunk: int,
    n: int,
    state: Panel64,
    p: Panel,
    q: Panel,
    weights: Reals,
    r: Panel,
    x: Panel64,
    partials: Panel64,
) -> None:
    length = real(state[LENGTH])
    total = widen(0)
    for v in range(chunk * CHUNK, min((chunk + 1) * CHUNK, n)):
        x[v] = x[v] + widen(length) * widen(p[v])
        left = r[v] - length * q[v]
        r[v] = left
        total += widen(weights[v] * left) * widen(left)
    partials[chunk] = total
