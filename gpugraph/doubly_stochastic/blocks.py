"""The block updates of DSD2F, which its two solvers share.

The model is to minimise |A - UV'|^2 / 2 + gamma |U - V|^2 / 2 over U, V >= 0 with UV'1 = 1. Multipliers
and a penalty eta on the constraint make the augmented Lagrangian. Nothing here waits for a GPU.
"""

from typing import NamedTuple

import numpy as np

from gpugraph.backend.kernel import panel_kernel
from gpugraph.backend.language import Array, Panel, Panel64, Reals, real, widen
from gpugraph.doubly_stochastic.factors import Layout, Space, place, row_times
from gpugraph.linalg.laplacian import Matrix
from gpugraph.linalg.panels import CHUNK, n_chunks

#: The fallback's step, as a share of 1 / L.
THETA = 0.95
#: A trial must lower the Lagrangian by this much for each unit of its squared length.
LEAST_DESCENT = 1e-8


class Block(NamedTuple):
    """The Lagrangian as a function of one factor.

    Its gradient is `Blocks.slope` plus the outer product of `weights` and `direction`. A step D changes it by
    <gradient, D> + <D curvature, D> / 2, plus e' coupling e / 2 for the column sums e of D.
    """

    weights: Array
    direction: Array
    curvature: Array
    coupling: Array | None


class Blocks:
    """The factors U and V and the multipliers, with what the last `assess` found of them."""

    def __init__(self, space: Space, affinity: Matrix, start: Array, gamma: float, eta: float) -> None:
        self.space, self.affinity, self.gamma, self.eta = space, affinity, gamma, eta
        self.identity = space.xp.eye(space.k)
        self.u, self.v = space.copy(start), space.copy(start)
        #: A times one factor, and the other's gradient without the constraint's terms.
        self.product, self.slope = space.empty(), space.empty()
        self.multipliers = space.xp.zeros_like(space.ones)
        self.gram_u = space.gram(self.u)
        self.assess()

    def assess(self) -> None:
        """Bring all up to date with new factors, of which `gram_u` is known. Leaves AV and U's slope."""
        space = self.space
        self.gram_v, self.sums_v = space.gram(self.v), space.sums(self.v)
        space.spread(self.affinity, self.v, self.product)
        self.find_slope(self.u, self.v, self.gram_v)
        #: The multipliers that the KKT conditions give in closed form.
        self.kkt = -space.row_dots(self.u, self.slope)
        self.violation = space.times(self.u, self.sums_v) - 1

    def objective(self) -> Array:
        """The model's objective less |A|^2 / 2. The KKT multipliers add up to all its terms of n by k."""
        sizes = self.gamma * (self.gram_v - self.gram_u).trace()
        return (sizes - (self.gram_u * self.gram_v).sum()) / 2 - self.kkt.sum(dtype=np.float64)

    def find_slope(self, x: Array, other: Array, gram: Array) -> None:
        slope_of(
            self.space, x, gram + self.gamma * self.identity, self.product, self.gamma, other, self.slope
        )

    def curvature(self, gram: Array, sums: Array) -> Array:
        """The Hessian of a row of one factor, if its row sums are constrained, from the other factor."""
        return gram + self.eta * sums[:, None] * sums + self.gamma * self.identity

    def block_u(self) -> Block:
        pull = self.multipliers + self.eta * self.violation
        return Block(pull, self.sums_v, self.curvature(self.gram_v, self.sums_v), None)

    def block_v(self) -> Block:
        """V's block, after U has moved. Leaves V's slope."""
        space = self.space
        self.gram_u = space.gram(self.u)
        space.spread(self.affinity, self.u, self.product)
        self.find_slope(self.v, self.u, self.gram_u)
        pull = self.multipliers + self.eta * (space.times(self.u, self.sums_v) - 1)
        curvature = self.gram_u + self.gamma * self.identity
        return Block(space.ones, space.sums(self.u, pull), curvature, self.eta * self.gram_u)

    def take_trial(self, x: Array, other: Array, gram: Array, sums: Array) -> None:
        """Give either factor U's trial step, untested, from A times the `other`. It needs no gradient."""
        space = self.space
        inverse = space.xp.linalg.inv(self.curvature(gram, sums))
        rows = space.stacked(space.xp.concatenate([inverse, (sums @ inverse)[None]]))
        weights = self.eta - self.multipliers
        for j in space.panels:
            _solve(
                space.backend, space.n, space.layout, self.product, self.gamma, other, weights, rows[j], x[j]
            )

    def try_steps(self, x: Array, block: Block, steps: tuple[Array, Array]) -> tuple[Array, Array]:
        """Find the trial and fallback `steps`. Returns the Lagrangian's changes, and squared lengths."""
        space, xp = self.space, self.space.xp
        scaling = block.curvature if block.coupling is None else block.curvature + space.n * block.coupling
        inverse = xp.linalg.inv(scaling)
        stride = xp.full((1, space.k), THETA) / largest_eigenvalue_bound(scaling)
        extra = [(block.direction @ inverse)[None], block.direction[None], stride]
        rows, partials = space.stacked(xp.concatenate([inverse, *extra])), space.partials(2)
        for j in space.panels:
            panels = rows[j], self.slope[j], x[j], steps[0][j], steps[1][j], partials[j]
            _try(space.backend, n_chunks(space.n), space.layout, self.slope, block.weights, *panels)
        grams = xp.stack([space.gram(step) for step in steps])
        bends = (grams * block.curvature).sum(axis=(1, 2))
        if block.coupling is not None:
            sums = xp.stack([space.sums(step) for step in steps])
            bends += (sums @ block.coupling * sums).sum(axis=1)
        return space.totals(partials).sum(axis=1) + bends / 2, (grams * self.identity).sum(axis=(1, 2))

    def take_guarded(self, x: Array, block: Block, steps: tuple[Array, Array]) -> Array:
        """Take the trial if it descends, and otherwise the fallback. Returns the step's squared length."""
        space = self.space
        changes, lengths = self.try_steps(x, block, steps)
        # Without the second test, a clipped trial can come to rest where the gradient does not vanish.
        accepted = (changes[0] <= -LEAST_DESCENT * lengths[0]) & (changes[0] <= changes[1])
        choice = accepted.astype(space.precision).reshape(1)
        _step(space.backend, x.size // space.width, choice, *steps, x)
        return space.xp.where(accepted, lengths[0], lengths[1])


def largest_eigenvalue_bound(matrix: Array) -> Array:
    """Collatz and Wielandt's bound for a nonnegative matrix. An eigensolver would make a GPU wait."""
    vector = matrix @ (matrix @ matrix.sum(axis=1))
    return (matrix @ vector / vector).max()


def slope_of(
    space: Space, x: Array, matrix: Array, product: Array, gamma: float, y: Array, out: Array
) -> None:
    """Set `out` to X matrix - product - gamma Y."""
    rows = space.stacked(matrix)
    for j in space.panels:
        _slope(space.backend, space.n, space.layout, x, rows[j], product[j], gamma, y[j], out[j])


@panel_kernel()
def _slope(
    v: int, layout: Layout, x: Reals, matrix: Panel, product: Panel, gamma: float, y: Panel, slope: Panel
) -> None:
    slope[v] = row_times(v, layout, x, matrix) - product[v] - real(gamma) * y[v]


@panel_kernel()
def _solve(
    v: int, layout: Layout, product: Reals, gamma: float, other: Reals, weights: Reals, rows: Panel, x: Panel
) -> None:
    total = weights[v] * rows[layout.k]
    for c in range(layout.k):
        at = place(layout, v, c)
        total += (product[at] + real(gamma) * other[at]) * rows[c]
    x[v] = max(total, real(0))


@panel_kernel()
def _try(
    chunk: int,
    layout: Layout,
    slopes: Reals,
    weights: Reals,
    rows: Panel,
    slope: Panel,
    x: Panel,
    trial: Panel,
    fallback: Panel,
    partials: Panel64,
) -> None:
    """`rows` are the inverse scaling, the direction times that, the direction, and the fallback's stride."""
    along_trial = widen(0)
    along_fallback = widen(0)
    for v in range(chunk * CHUNK, min((chunk + 1) * CHUNK, layout.n)):
        gradient = slope[v] + weights[v] * rows[layout.k + 1]
        scaled = max(-row_times(v, layout, slopes, rows) - weights[v] * rows[layout.k], -x[v])
        plain = max(-rows[layout.k + 2] * gradient, -x[v])
        trial[v] = scaled
        fallback[v] = plain
        along_trial += widen(gradient * scaled)
        along_fallback += widen(gradient * plain)
    partials[2 * chunk] = along_trial
    partials[2 * chunk + 1] = along_fallback


@panel_kernel()
def _step(v: int, accepted: Reals, trial: Panel, fallback: Panel, x: Panel) -> None:
    if accepted[0] > 0:
        x[v] = x[v] + trial[v]
    else:
        x[v] = x[v] + fallback[v]
