"""The solvers of DSD2F. Each sweep reads a few numbers back from the processor, once, at its end."""

import math

import numpy as np

from gpugraph.backend.kernel import panel_kernel
from gpugraph.backend.language import Array, Panel, Panel64, Reals, real, widen
from gpugraph.doubly_stochastic.blocks import Blocks
from gpugraph.doubly_stochastic.factors import Space
from gpugraph.doubly_stochastic.fitting import Sweep
from gpugraph.linalg.laplacian import Matrix
from gpugraph.linalg.panels import CHUNK, n_chunks

#: Fast sweeps have stalled if, over `LAP` of them, the factor ends within `CIRCLING` of its path's length.
LAP, CIRCLING = 50, 0.1


class _Solver:
    """The penalty `eta` is in units of k / n, which makes its effect independent of the graph's size."""

    def __init__(
        self, space: Space, affinity: Matrix, start: Array, tol: float, gamma: float, eta: float
    ) -> None:
        self.space, self.tol = space, tol
        self.blocks = Blocks(space, affinity, start, gamma, eta * space.k / space.n)
        self.constant = (affinity.weights**2).sum(dtype=np.float64) / 2

    def objective(self) -> Array:
        return self.constant + self.blocks.objective()

    def factor(self) -> Array:
        return (self.blocks.u + self.blocks.v) / 2

    def _read(self, *more: Array) -> list[float]:
        """The objective, the constraint's residual and `more`."""
        figures = [self.objective(), self.space.root_mean_square(self.blocks.violation)]
        return self.space.xp.stack([*figures, *more]).tolist()


class Fast(_Solver):
    """Untested trial steps for both factors, then a pass of balancing. Gamma grows while U and V differ."""

    def __init__(
        self, space: Space, affinity: Matrix, start: Array, tol: float, gamma: float = 1e-5, eta: float = 10
    ) -> None:
        super().__init__(space, affinity, start, tol, gamma, eta)
        self.mean, self.moved = space.copy(start), math.inf

    def sweep(self) -> Sweep:
        space, b = self.space, self.blocks
        b.take_trial(b.u, b.v, b.gram_v, b.sums_v)
        space.spread(b.affinity, b.u, b.product)
        sums_u = space.sums(b.u)
        b.take_trial(b.v, b.u, space.gram(b.u), sums_u)
        row_sums = (space.times(b.u, space.sums(b.v)) + space.times(b.v, sums_u)) / 2 + 1e-12
        scales, partials = 1 / space.xp.sqrt(row_sums), space.partials(2)
        for j in space.panels:
            _rescale(
                space.backend, n_chunks(space.n), space.n, scales, b.u[j], b.v[j], self.mean[j], partials[j]
            )
        b.gram_u = space.gram(b.u)
        b.assess()
        b.multipliers = b.kkt
        sums = space.totals(partials).sum(axis=1)
        objective, residual, step, overlap, sizes = self._read(
            sums[0], sums[1], (b.gram_u + b.gram_v).trace()
        )
        b.gamma = min(max(b.gamma * sizes / max(2 * overlap, 1e-30), 1e-4), 1e3)
        self.moved = math.sqrt(4 * step / max(sizes + 2 * overlap, 1e-30))
        return Sweep(objective, residual, self.moved <= self.tol)


class Guarded(_Solver):
    """Steps that never raise the Lagrangian while the multipliers are fixed."""

    def __init__(
        self,
        space: Space,
        affinity: Matrix,
        start: Array,
        tol: float,
        gamma: float = 1,
        eta: float = 2,
        multipliers: str = "kkt",
    ) -> None:
        super().__init__(space, affinity, start, tol, gamma, eta)
        self.start, self.steps = start, (space.empty(), space.empty())
        self.is_classical = multipliers == "classical"

    def descend(self) -> tuple[Array, Array]:
        """Update U and then V. Returns their squared steps relative to their squared norms."""
        b = self.blocks
        step_u = b.take_guarded(b.u, b.block_u(), self.steps)
        step_v = b.take_guarded(b.v, b.block_v(), self.steps)
        b.assess()
        return step_u / (b.gram_u.trace() + 1e-30), step_v / (b.gram_v.trace() + 1e-30)

    def sweep(self) -> Sweep:
        b = self.blocks
        steps = self.descend()
        b.multipliers = b.multipliers + b.eta * b.violation if self.is_classical else b.kkt
        objective, residual, *moves = self._read(*steps)
        if not residual < 1 and not self.is_classical:  # the closed form has diverged
            self.blocks, self.is_classical = Blocks(self.space, b.affinity, self.start, b.gamma, b.eta), True
        return Sweep(objective, residual, residual <= self.tol and max(moves) <= (self.tol / 10) ** 2)


class FastThenGuarded:
    """Fast sweeps, which hand their factor over to guarded ones if they go round in circles.

    Their objective is no guide to that: it rises and falls in runs that settle.
    """

    def __init__(self, space: Space, affinity: Matrix, start: Array, tol: float) -> None:
        # Gamma grows to about this anyway, and takes twenty wasted sweeps to get there.
        self.solver: Fast | Guarded = Fast(space, affinity, start, tol, gamma=0.3)
        self.lap_start, self.steps = start, list[float]()

    def objective(self) -> Array:
        return self.solver.objective()

    def factor(self) -> Array:
        return self.solver.factor()

    def sweep(self) -> Sweep:
        solver = self.solver
        if isinstance(solver, Fast) and len(self.steps) == LAP and self._has_stalled(solver):
            space, affinity, tol = solver.space, solver.blocks.affinity, solver.tol
            del solver.blocks
            # The rows that circle are those of small clusters, which need a firm penalty.
            solver = self.solver = Guarded(space, affinity, solver.mean, tol, eta=20, multipliers="classical")
        done = solver.sweep()
        if isinstance(solver, Fast):
            self.steps.append(solver.moved)
        return done

    def _has_stalled(self, fast: Fast) -> bool:
        space, path = fast.space, sum(self.steps)
        shift, self.lap_start, self.steps = fast.mean - self.lap_start, space.copy(fast.mean), []
        distance = space.column_dots(shift, shift).sum() / space.column_dots(fast.mean, fast.mean).sum()
        return math.sqrt(distance) < CIRCLING * path


@panel_kernel()
def _rescale(chunk: int, n: int, scales: Reals, u: Panel, v: Panel, mean: Panel, partials: Panel64) -> None:
    """Scale the rows of both factors and renew their mean. Sums its squared step, and <U, V>."""
    step = widen(0)
    overlap = widen(0)
    for i in range(chunk * CHUNK, min((chunk + 1) * CHUNK, n)):
        left = scales[i] * u[i]
        right = scales[i] * v[i]
        middle = real(0.5) * (left + right)
        change = middle - mean[i]
        u[i] = left
        v[i] = right
        mean[i] = middle
        step += widen(change * change)
        overlap += widen(left * right)
    partials[2 * chunk] = step
    partials[2 * chunk + 1] = overlap
