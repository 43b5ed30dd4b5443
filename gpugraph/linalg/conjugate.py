"""Preconditioned conjugate gradients on all the columns of a panel at once."""

from collections.abc import Callable, Iterator

import numpy as np

from gpugraph.backend import Backend, to_host
from gpugraph.backend.kernel import panel_kernel
from gpugraph.backend.language import Array, Panel, Panel64, Reals, widen
from gpugraph.linalg import panels
from gpugraph.linalg.laplacian import Laplacian, multiply
from gpugraph.linalg.multigrid import Multigrid
from gpugraph.linalg.panels import CHUNK, column_dots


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
        self._panels = [backend.panel((laplacian.n, width), precision) for _ in range(3)]
        self._scratch = preconditioner.scratch(width)

    def steps(
        self,
        x: Array,
        residual: Array,
        shifts: Array = 0.0,
        confine: Callable[[Array], None] | None = None,
        longest: float = np.inf,
    ) -> Iterator[Array]:
        """Add to x the solution of (L - shift * mass) y = residual, yielding each step's residual norms.

        `confine` projects a direction in place. A column stops, and reports 0, once it has no positive
        curvature or would step further than `longest`.
        """
        on, (n, width) = self.backend, x.shape
        r, p, q = self._panels
        r[...] = residual
        shifts, partials = self._row(np.broadcast_to(shifts, width)), on.xp.empty((panels.n_chunks(n), width))
        going, before = np.ones(width, bool), None
        while going.any():
            z = p if before is None else q
            self.preconditioner.apply(self._scratch, r, z)
            if confine:
                confine(z)
            now = to_host(column_dots(on, self._ones, r, z))
            going &= now > 0
            if before is not None:
                _turn(on, n, self._row(np.divide(now, before, np.zeros(width), where=going)), z, p)
            multiply(on, n, *self.laplacian, self.mass, shifts, p, q)
            curvature = to_host(column_dots(on, self._ones, p, q))
            least = 0.0
            if longest < np.inf:
                least = now * np.sqrt(to_host(column_dots(on, self.mass, p, p))) / longest
            divisor = np.maximum(curvature, least)
            lengths = np.divide(now, divisor, np.zeros(width), where=going & (divisor > 0))
            _advance(on, len(partials), n, self._row(lengths), p, q, self._inverse_mass, r, x, partials)
            going &= curvature > least
            before = now
            yield np.where(going, np.sqrt(to_host(partials.sum(axis=0))), 0)

    def _row(self, values: Array) -> Array:
        return self.backend.asarray(values.astype(self.precision))


@panel_kernel()
def _turn(v: int, keep: Panel, z: Panel, p: Panel) -> None:
    p[v] = z[v] + keep[0] * p[v]


@panel_kernel()
def _advance(
    chunk: int,
    n: int,
    lengths: Panel,
    p: Panel,
    q: Panel,
    weights: Reals,
    r: Panel,
    x: Panel64,
    partials: Panel64,
) -> None:
    length = lengths[0]
    total = widen(0)
    for v in range(chunk * CHUNK, min((chunk + 1) * CHUNK, n)):
        x[v] = x[v] + widen(length) * widen(p[v])
        left = r[v] - length * q[v]
        r[v] = left
        total += widen(weights[v] * left) * widen(left)
    partials[chunk] = total
