"""Inverse iteration, for graphs such as roads and trees, on which multigrid is an exact solver.

A step multiplies the block by L⁺ mass, less a shift. The shifts are the roots of a Chebyshev polynomial that
is small on the reciprocals of the unwanted eigenvalues.
"""

import numpy as np

from gpugraph.backend.language import Array
from gpugraph.linalg import panels
from gpugraph.linalg.newton import NewtonCorrector
from gpugraph.linalg.subspace import Subspace

#: Newton's corrections take over where the values crowd so that more steps or rounds would be needed.
MOST_STEPS, MOST_ROUNDS = 30, 8
#: The block is rotated before its lowest eigenvector can outgrow the others by more than this: in the
#: first round, and once they hold no more of it than rounding gives.
MOST_GROWTH = 1e10, 1e18


class InverseIteration(NewtonCorrector):
    _rounds = 0

    def improve(self, space: Subspace, targets: Array) -> None:
        values, edge = np.maximum(space.values, 1e-30), max(space.values[-1], 1e-30)
        # A smooth vector's residual is at most about its value times its error.
        excess = np.minimum(space.norms, values)[: targets.size] / targets
        rates = np.arccosh(2 * edge / values[: targets.size] - 1) + 1e-9
        needed = float((np.arccosh(np.maximum(2 * excess, 1)) / rates).max())
        self._rounds += 1
        if needed > MOST_STEPS or self._rounds > MOST_ROUNDS:
            super().improve(space, targets)
            return
        growth = MOST_GROWTH[self._rounds > 1]
        degree = min(round(needed), int(np.log(growth) / np.log(4 * edge / values[1])) - 1)
        shifts = np.cos((np.arange(degree) + 0.5) * np.pi / (2 * max(degree, 1))) ** 2 / edge
        for panel, vectors in enumerate(space.vectors):
            on, own = space.backend, values[space.columns(panel)]
            for shift in (*shifts, 0.0):  # the last leaves the vectors smooth
                scales = own / (1 - shift * own)
                panels.scale_rows(on, len(vectors), space.mass, vectors, self.method.r)
                self._solve(on)
                self._blend(space, panel, -shift * scales, scales)
