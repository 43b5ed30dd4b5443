"""Preconditioned corrections, for eigenvalues that polynomials cannot tell apart.

Each column lowers its Rayleigh quotient by truncated conjugate gradients, away from the rest of the block
(Sameh and Tong's trace minimisation, 2000, in the trust region of Absil, Baker and Gallivan, 2007).
"""

from functools import partial
from itertools import islice

import numpy as np

from gpugraph.backend.language import Array
from gpugraph.linalg import panels
from gpugraph.linalg.conjugate import ConjugateGradients
from gpugraph.linalg.multigrid import Multigrid
from gpugraph.linalg.subspace import Subspace

FIRST_STEPS, MOST_STEPS = 2, 2000
GROW = 1.5
GAIN = 0.02
LONGEST = 3.0
REACH = 2.0
CAUTION = 1.0


class NewtonCorrector:
    def __init__(self, space: Subspace, preconditioner: Multigrid) -> None:
        self.method = ConjugateGradients(
            space.backend, space.laplacian, space.mass, preconditioner, space.width
        )
        self.steps = float(FIRST_STEPS)
        self._before = np.full(space.size, np.inf)

    def improve(self, space: Subspace, targets: Array) -> None:
        on, k, values = space.backend, targets.size, space.values
        # A value that is still falling is shifted by less, which keeps the curvature positive.
        shifts = np.maximum(
            np.minimum(values, values[k - 1]) - CAUTION * np.maximum(self._before - values, 0), 0
        )
        self._before = values
        aims = np.full(space.size, np.inf)
        aims[:k] = np.where(
            space.norms[:k] > targets, np.maximum(targets / 2, GAIN * space.norms[:k]), np.inf
        )
        is_last = (GAIN * space.norms[:k] < targets).all()
        basis = panels.converted(on, space.vectors, self.method.precision)
        most = 0
        for panel, (vectors, residuals) in enumerate(zip(space.vectors, space.residuals, strict=True)):
            columns = space.columns(panel)
            spare = columns.start >= k
            limit = (
                (0 if is_last else most) if spare else int(self.steps) * int(np.isfinite(aims[columns]).any())
            )
            count = max(int((values <= REACH * values[columns].max()).sum()), columns.stop)
            confine = partial(panels.deflate, on, basis, count + count % 2, self.method.mass)
            residuals *= -1
            steps = self.method.steps(vectors, residuals, shifts[columns], confine, LONGEST)
            for step, norms in enumerate(islice(steps, limit), 1):
                most = max(most, step)
                if not spare and (norms <= aims[columns]).all():
                    break
        self.steps = min(GROW * max(most, FIRST_STEPS), MOST_STEPS)
