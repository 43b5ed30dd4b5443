"""Preconditioned corrections, for eigenvalues that polynomials cannot tell apart.

Each column lowers its Rayleigh quotient by truncated conjugate gradients, away from the rest of the block
(Sameh and Tong's trace minimisation, 2000, in the trust region of Absil, Baker and Gallivan, 2007).
"""

from itertools import islice

import numpy as np

from gpugraph.backend import Backend, to_host
from gpugraph.backend.kernel import panel_kernel
from gpugraph.backend.language import Array, Panel, Panel64, widen
from gpugraph.linalg import panels
from gpugraph.linalg.conjugate import ConjugateGradients
from gpugraph.linalg.multigrid import Multigrid
from gpugraph.linalg.subspace import Subspace

INVERSE_STEPS = 2
#: So much of the random vectors stays, or one tiny eigenvalue could make all the columns equal.
RANDOM_SHARE = 1e-6
FIRST_STEPS, MOST_STEPS, GROWTH = 3, 2000, 1.5
#: A round aims to cut each residual to this share.
GAIN = 0.02
TRUST_RADIUS = 3.0
#: A column is kept clear of the vectors whose values are up to this many times its own.
REACH = 2.0
#: The preconditioner favours the lowest vectors. Where it does so by more than this, or weights are far
#: apart, what one projection leaves of them would grow from step to step.
SWAMPING = 1e4


class NewtonCorrector:
    def __init__(self, space: Subspace, preconditioner: Multigrid) -> None:
        on = space.backend
        self.method = ConjugateGradients(on, space.laplacian, space.mass, preconditioner, space.width)
        self._steps = FIRST_STEPS
        self._last_values = np.full(space.size, np.inf)
        self._constant = on.xp.zeros((space.laplacian.n, 2), self.method.precision)
        self._constant[:, 0] = space.is_floating / float(space.mass.sum()) ** 0.5

    def start(self, space: Subspace) -> None:
        """Inverse iteration with the preconditioner alone, which needs no Ritz values."""
        on, method = space.backend, self.method
        for panel, vectors in enumerate(space.vectors):
            method.z[...] = vectors
            panels.deflate(on, self._constant, 2, method.mass, method.z)
            for _ in range(INVERSE_STEPS):
                panels.scale_rows(on, len(vectors), method.mass, method.z, method.r)
                self._solve(on)
                sizes = to_host(panels.column_dots(on, method.mass, method.z, method.z)) ** 0.5
                method.z *= on.asarray((1 / np.where(sizes > 1e-30, sizes, 1)).astype(method.precision))
            self._blend(space, panel, RANDOM_SHARE / len(vectors) ** 0.5, 1.0)

    def _solve(self, on: Backend) -> None:
        self.method.precondition(1)
        panels.deflate(on, self._constant, 2, self.method.mass, self.method.z)

    def _blend(self, space: Subspace, panel: int, kept: Array, added: Array) -> None:
        """Set the vectors to `kept` times themselves and `added` times the solution. A constant stays."""
        shares = np.empty((2, space.width))
        shares[0], shares[1] = kept, added
        if panel == 0 and space.is_floating:
            shares[:, 0] = 1, 0
        on = space.backend
        _blend_row(on, space.laplacian.n, on.asarray(shares), self.method.z, space.vectors[panel])

    def improve(self, space: Subspace, targets: Array) -> None:
        k, values, norms = targets.size, space.values, space.norms[: targets.size]
        # A value that is still falling is shifted by less, which keeps the curvature positive.
        shifts = np.maximum(np.minimum(values, values[k - 1]) - np.maximum(self._last_values - values, 0), 0)
        self._last_values = values
        aims = np.full(space.size, np.inf)
        aims[:k] = np.where(norms > targets, np.maximum(targets / 2, GAIN * norms), np.inf)
        basis, most = panels.converted(space.backend, space.vectors, self.method.precision), 0
        for panel in range(space.n_panels):
            columns = space.columns(panel)
            if np.isfinite(aims[columns]).any():
                most = max(
                    most, self._correct(space, panel, basis, shifts[columns], aims[columns], self._steps)
                )
            elif columns.stop > k and (GAIN * norms > targets).any():
                self._correct(space, panel, basis, shifts[columns], 0, most)
        self._steps = min(max(int(GROWTH * most), most + 1, FIRST_STEPS), MOST_STEPS)

    def _correct(
        self, space: Subspace, panel: int, basis: Array, shifts: Array, aims: Array, limit: int
    ) -> int:
        """Returns the number of steps taken."""
        columns, residuals = space.columns(panel), space.residuals[panel]
        count = max(int((space.values <= REACH * space.values[columns.stop - 1]).sum()), columns.stop)
        lowest = space.values[int(space.is_floating)]
        is_swamped = self.method.precision == np.float64 or shifts.max() > SWAMPING * lowest

        def confine(on: Backend, direction: Array) -> None:
            for _ in range(1 + is_swamped):
                panels.deflate(on, basis, count + count % 2, self.method.mass, direction)

        residuals *= -1
        least = 1e-5 * space.norms[columns]
        steps = self.method.steps(space.vectors[panel], residuals, least, shifts, confine, TRUST_RADIUS)
        return next((i for i, norms in enumerate(islice(steps, limit), 1) if (norms <= aims).all()), limit)


@panel_kernel()
def _blend_row(v: int, shares: Panel64, z: Panel, x: Panel64) -> None:
    x[v] = shares[0] * x[v] + shares[1] * widen(z[v])
