"""LoRD and B-LoRD (Lyu, Jia, Liu and Hou, 2025): a doubly stochastic FF' whose clusters have given sizes.

F here is sqrt(n) times the paper's V, and the graph's matrix n times its S, so that rows sum to about 1.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from gpugraph.backend import Backend, to_host
from gpugraph.backend.kernel import panel_kernel
from gpugraph.backend.language import Array, Panel, Panel64, Reals, real, widen
from gpugraph.doubly_stochastic.blocks import slope_of
from gpugraph.doubly_stochastic.factors import Space
from gpugraph.doubly_stochastic.fitting import Fitting, Sweep
from gpugraph.doubly_stochastic.result import SoftPartition
from gpugraph.errors import InputError
from gpugraph.graph.edges import as_column
from gpugraph.graph.labels import group_sizes
from gpugraph.linalg.laplacian import Matrix, times
from gpugraph.linalg.panels import CHUNK, n_chunks, random_panels
from gpugraph.options import real_number

#: A projection that needs more passes goes on in the next sweep.
MOST_PASSES = 100
LANCZOS_STEPS = 30


def lord(
    g: Any,
    n_clusters: int,
    *,
    priors: Any = None,
    tau: float | None = None,
    initial: Any = "spectral",
    n_starts: int = 1,
    tol: float = 1e-4,
    max_sweeps: int = 3000,
    seed: int = 0,
    backend: str | None = None,
) -> SoftPartition:
    """Soft clusters of given sizes, whose doubly stochastic FF' is nearest to the graph's matrix.

    Opposite arcs are added together. The sweeps of projected gradient descent end when F moves by at most
    `tol` of its norm; each costs O(mk + nk^2). The other options are those of `dsd2f`.

    Parameters
    ----------
    priors
        The clusters' shares of the nodes, in any order and scale; the largest goes to the start's largest
        cluster. By default the shares in the start, which are equal if it is random.
    tau
        From 0 to 1, for B-LoRD: it rewards weight inside clusters and, the larger it is, hard memberships.

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.lord(gg.generators.ring_of_cliques(3, 8).graph, 3, priors=[1, 1, 1], tau=0.3).sizes.tolist()
    [8, 8, 8]
    """
    tau = None if tau is None else real_number("tau", tau, 0, 1)
    priors = None if priors is None else _checked(priors, n_clusters)
    fitting = Fitting(g, n_clusters, initial, n_starts, tol, max_sweeps, seed, backend)
    on, space, links, labels = fitting.backend, fitting.space, fitting.links, fitting.labels
    sizes = np.ones(space.k)
    if labels is not None:
        sizes = np.maximum(to_host(group_sizes(labels[labels >= 0], space.k)), 1.0)
    if priors is not None:
        sizes[np.argsort(sizes, kind="stable")] = np.sort(priors)
    mean_degree = links.indices.size / space.n
    affinity = Matrix.of(links._replace(weights=links.weights / links.weights.mean() / mean_degree))
    sums = on.asarray(np.sqrt(sizes / sizes.sum() * space.n))
    options = {"tol": fitting.tol, "sums": sums, "spectrum": spectrum_ends(on, affinity), "tau": tau}
    return fitting.run("lord", partial(ProjectedGradient, space, affinity.astype(space.precision), **options))


def _checked(priors: Any, n_clusters: int) -> Array:
    shares = np.array(
        [real_number("each of priors", share, 0) for share in as_column("priors", priors).tolist()]
    )
    if shares.size != n_clusters or not shares.min(initial=math.inf) > 1e-9 * shares.max(initial=0):
        raise InputError(f"priors must be {n_clusters} positive numbers, one a cluster; got {priors!r}")
    return shares / shares.max()


def spectrum_ends(backend: Backend, matrix: Matrix) -> tuple[float, float]:
    """About the least and the largest eigenvalue, by a few steps of Lanczos: enough to set a step size."""
    vector, previous = random_panels(backend, (matrix.n_rows,), 1) + 0.5, 0.0
    vector /= (vector * vector).sum() ** 0.5
    diagonal, beside = list[float](), [0.0]
    while len(diagonal) < LANCZOS_STEPS:
        ahead = times(backend, matrix, vector) - beside[-1] * previous
        diagonal.append(float((ahead * vector).sum()))
        ahead -= diagonal[-1] * vector
        beside.append(float((ahead * ahead).sum()) ** 0.5)
        if beside[-1] < 1e-9:
            break
        vector, previous = ahead / beside[-1], vector
    values = np.linalg.eigvalsh(np.diag(diagonal) + np.diag(beside[1:-1], -1))
    return float(values[0]), float(values[-1])


class ProjectedGradient:
    """Steps within F >= 0, F'1 = `sums`, F `sums` = 1."""

    def __init__(
        self,
        space: Space,
        affinity: Matrix,
        start: Array,
        tol: float,
        sums: Array,
        spectrum: tuple[float, float],
        tau: float | None = None,
    ) -> None:
        self.space, self.affinity, self.tol, self.sums = space, affinity, tol, sums
        self.f, self.ahead, self.product, self.slope = start, space.empty(), space.empty(), space.empty()
        least, largest = spectrum
        if tau is None:
            self.reward, self.stride = None, 1 / (3 + largest)
            self.constant = (affinity.weights**2).sum(dtype=np.float64) / 2
            self.constant *= 1 if affinity.weight_mask else affinity.last + 1
        else:
            self.reward = tau * (largest - least) - largest
            self.stride = 1 / max(max(tau, 1 - tau) * (largest - least), 1e-3 * largest)
        # Dykstra's correction is a multiple of `sums` for each row plus a number for each column.
        self.row_shifts, self.column_shifts = space.xp.zeros_like(space.ones), space.xp.zeros(space.k)
        self._assess()

    def objective(self) -> Array:
        """|A - FF'|^2 / 2, or for B-LoRD, minus the trace of F'AF + reward F'F."""
        inside = self.space.column_dots(self.f, self.product).sum()
        if self.reward is None:
            return self.constant - inside + (self.gram * self.gram).sum() / 2
        return -inside - self.reward * self.gram.trace()

    def factor(self) -> Array:
        return self.f

    def sweep(self) -> Sweep:
        space = self.space
        bend = self.gram if self.reward is None else -self.reward * space.xp.eye(space.k)
        # The stride times this slope is minus the point that the step aims at.
        bend = bend - space.xp.eye(space.k) / self.stride
        slope_of(space, self.f, bend, self.product, 0.0, self.product, self.slope)
        for _ in range(MOST_PASSES):
            residual, distance, step = self.project()
            if is_inside := distance <= self.tol / 10:
                break
        self.f, self.ahead = self.ahead, self.f
        self._assess()
        return Sweep(float(self.objective()), residual, is_inside and step <= self.tol)

    def project(self) -> list[float]:
        """A pass of Dykstra's method, into `ahead`.

        Returns its residual; and, as shares of its norm, its distances from the two equations and from F.
        """
        space, xp, n = self.space, self.space.xp, self.space.n
        rows, partials = space.stacked(xp.stack([self.sums, self.column_shifts])), space.partials(3)
        for j in space.panels:
            panels = rows[j], self.slope[j], self.f[j], self.ahead[j], partials[j]
            _clip(space.backend, n_chunks(n), n, self.stride, self.row_shifts, *panels)
        sums, sizes, steps = space.totals(partials)
        rows_off, columns_off = space.times(self.ahead, self.sums) - 1, sums - self.sums
        columns_off -= self.sums * ((self.sums * columns_off).sum() / n)
        self.row_shifts += rows_off / n
        self.column_shifts += columns_off / n
        residual, size = space.root_mean_square(rows_off), sizes.sum() + 1e-30
        distance = residual**2 + (columns_off * columns_off).sum() / n
        return xp.stack([residual, (distance / size) ** 0.5, (steps.sum() / size) ** 0.5]).tolist()

    def _assess(self) -> None:
        self.space.spread(self.affinity, self.f, self.product)
        self.gram = self.space.gram(self.f)


@panel_kernel()
def _clip(
    chunk: int,
    n: int,
    stride: float,
    row_shifts: Reals,
    rows: Panel,
    slope: Panel,
    f: Panel,
    ahead: Panel,
    partials: Panel64,
) -> None:
    """`rows` are the sums that columns should have, and the columns' shifts."""
    total = widen(0)
    size = widen(0)
    step = widen(0)
    for v in range(chunk * CHUNK, min((chunk + 1) * CHUNK, n)):
        row = max(real(-stride) * slope[v] - row_shifts[v] * rows[0] - rows[1], real(0))
        ahead[v] = row
        total += widen(row)
        size += widen(row * row)
        step += widen((row - f[v]) * (row - f[v]))
    partials[3 * chunk] = total
    partials[3 * chunk + 1] = size
    partials[3 * chunk + 2] = step
