"""DCD (Yang, Corander and Oja, 2016): the graph as a random walk from node to cluster to node."""

import math
from functools import partial
from typing import Any

from gpugraph.backend.kernel import panel_kernel
from gpugraph.backend.language import (
    Array,
    Float64s,
    Panel,
    Panel64,
    Reals,
    float64,
    int64,
    lane,
    lanes,
    log,
    on_cpu,
    prefetch,
    real,
    team_sum_float,
    widen,
)
from gpugraph.doubly_stochastic.factors import Layout, Space, place, row_dot
from gpugraph.doubly_stochastic.fitting import Fitting, Sweep
from gpugraph.doubly_stochastic.result import SoftPartition
from gpugraph.linalg.laplacian import LOOK_AHEAD, Matrix

#: Memberships stay above this, so that their products do not underflow.
LEAST_SHARE = 1e-12


def dcd(
    g: Any,
    n_clusters: int,
    *,
    initial: Any = "spectral",
    n_starts: int = 1,
    tol: float = 1e-4,
    max_sweeps: int = 3000,
    seed: int = 0,
    backend: str | None = None,
) -> SoftPartition:
    """Soft clusters W that minimise the divergence of W diag(W'1)^-1 W' from the graph's matrix.

    Weights are scaled to a mean of 1, and opposite arcs are added together. The sweeps end when W moves by at
    most `tol` of its norm; each costs O(mk). The other options are those of `dsd2f`.

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.dcd(gg.generators.ring_of_cliques(3, 8).graph, 3).sizes.tolist()
    [8, 8, 8]
    """
    fitting = Fitting(g, n_clusters, initial, n_starts, tol, max_sweeps, seed, backend)
    links = fitting.links._replace(weights=fitting.links.weights / fitting.links.weights.mean())
    affinity = Matrix.of(links).astype(fitting.space.precision)
    return fitting.run("dcd", partial(Multiplicative, fitting.space, affinity, tol=fitting.tol))


class Multiplicative:
    """The updates of W, whose rows reach unit sums only in the limit. B is the model's matrix."""

    def __init__(self, space: Space, affinity: Matrix, start: Array, tol: float) -> None:
        self.space, self.affinity, self.tol = space, affinity, tol
        self.shares, self.product = space.scaled_columns(start, space.sums(start)), space.empty()
        #: A / B on the graph's entries.
        self.ratios = affinity._replace(
            weights=space.xp.empty(affinity.last + 1, space.precision), weight_mask=-1
        )
        self.by_row = space.xp.empty((3, space.n, 1))
        self._assess()

    def objective(self) -> Array:
        return self.divergence

    def factor(self) -> Array:
        return self.space.scaled_columns(self.shares, self.sizes**-0.5)

    def sweep(self) -> Sweep:
        space, xp = self.space, self.space.xp
        space.spread(self.ratios, self.shares, self.product)
        costs = space.column_dots(self.shares, self.product) / self.sizes**2
        arrays = 2 / self.sizes, costs, self.product, self.shares, self.shares.reshape(-1, 1), self.by_row
        _update(space.backend, space.n, space.layout, *arrays)
        sums = [figures.sum() for figures in self.by_row]
        self._assess()
        objective, step, size, error = xp.stack([self.divergence, *sums]).tolist()
        return Sweep(objective, math.sqrt(error / space.n), step <= self.tol**2 * size)

    def _assess(self) -> None:
        space = self.space
        self.sizes = space.sums(self.shares) + LEAST_SHARE
        steps = space.scaled_columns(self.shares, 1 / self.sizes, self.product)
        arrays = steps, self.shares, self.ratios.weights[:, None], self.by_row
        _divide(space.backend, space.n, self.affinity, space.layout, *arrays)
        self.divergence = self.by_row[0].sum() + self.sizes.sum()


def _entries(v: int, matrix: Matrix) -> int:
    return matrix.indptr[v + 1] - matrix.indptr[v]


@panel_kernel(width=_entries)
def _divide(
    v: int, matrix: Matrix, layout: Layout, steps: Reals, shares: Reals, ratios: Panel, divergences: Panel64
) -> None:
    """A / B, and the row's sum of A log(A / B) - A."""
    total = 0.0
    for e in range(matrix.indptr[v] + lane(), matrix.indptr[v + 1], lanes()):
        if on_cpu():
            prefetch(shares, int64(matrix.indices[min(e + LOOK_AHEAD, matrix.last)]) * layout.width)
        model = row_dot(layout, steps, v, shares, int64(matrix.indices[e])) + 1e-30
        weight = float64(matrix.weights[e & matrix.weight_mask])
        ratios[e] = real(weight / model)
        total += weight * (log(weight / model + 1e-300) - 1.0)
    total = team_sum_float(total)
    if lane() == 0:
        divergences[v] = widen(total)


@panel_kernel()
def _update(
    v: int,
    layout: Layout,
    gains: Float64s,
    costs: Float64s,
    product: Reals,
    shares: Reals,
    cells: Panel,
    by_row: Panel64,
) -> None:
    """The paper's update, multiplied through by W; `cells` are the shares again, to be written.

    Notes the row's squared step, its squared norm, and the squared error of its sum.
    """
    a = 0.0
    b = 0.0
    for c in range(layout.k):
        share = float64(shares[place(layout, v, c)])
        damped = share / (costs[c] * share + 1.0)
        a += damped * share
        b += damped * (gains[c] * product[place(layout, v, c)] * share + 1.0)
    step = 0.0
    size = 0.0
    error = -1.0
    for c in range(layout.k):
        share = float64(shares[place(layout, v, c)])
        rise = a * (gains[c] * product[place(layout, v, c)] * share + 1.0) + share
        moved = max(share * rise / (a * (costs[c] * share + 1.0) + b * share), LEAST_SHARE)
        cells[place(layout, v, c)] = real(moved)
        step += (moved - share) * (moved - share)
        size += moved * moved
        error += moved
    by_row[v] = widen(step)
    by_row[layout.n + v] = widen(size)
    by_row[2 * layout.n + v] = widen(error * error)
