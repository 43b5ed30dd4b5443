"""What DSD2F, DCD and LoRD share: the starts, the loop of sweeps, and balancing the factor they find."""

import math
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from gpugraph import progress
from gpugraph.backend.language import Array
from gpugraph.doubly_stochastic.factors import Space
from gpugraph.doubly_stochastic.result import SoftPartition
from gpugraph.doubly_stochastic.sinkhorn import first_within, symmetric_scalings
from gpugraph.doubly_stochastic.starts import factor_of, random_memberships, softened, starting_labels
from gpugraph.errors import ConvergenceError, ConvergenceWarning
from gpugraph.graph.graph import as_graph
from gpugraph.graph.labels import renumber
from gpugraph.options import Salts, real_number, whole_number

#: Tighter tolerances than this take 64-bit floats.
SINGLE_PRECISION_FROM = 1e-4
#: A fit's work on an entry, relative to Louvain's.
EFFORT = 10


class Sweep(NamedTuple):
    objective: float
    residual: float
    is_settled: bool


class Solver(Protocol):
    def sweep(self) -> Sweep: ...

    def objective(self) -> Array:
        """Of the present factor, which at first is the start."""

    def factor(self) -> Array:
        """A stack F, with FF' about doubly stochastic."""


class _Fit(NamedTuple):
    memberships: Array
    history: list[float]
    last: Sweep


class Fitting:
    """The checked arguments of a call. `links` and `space` cover the nodes that take part."""

    def __init__(
        self,
        g: Any,
        n_clusters: int,
        initial: Any,
        n_starts: int,
        tol: float,
        max_sweeps: int,
        seed: int,
        backend: str | None,
    ) -> None:
        self.graph = g = as_graph(g)
        k, self.tol = whole_number("n_clusters", n_clusters, 1), real_number("tol", tol, 1e-13, 0.1)
        self.n_starts = whole_number("n_starts", n_starts, 1)
        self.max_sweeps = whole_number("max_sweeps", max_sweeps, 1)
        self.backend = on = g.backend(backend, EFFORT)
        self.salts = Salts(seed)
        precision = np.dtype(np.float32 if self.tol >= SINGLE_PRECISION_FROM else np.float64)
        size = g.n_nodes * min(k, g.n_nodes) * (7 * precision.itemsize + 16) + 12 * g.n_entries
        on.require_memory(size, f"fitting {k:,} clusters", "ask for fewer, or use leiden")
        self.nodes, self.links, self.labels = starting_labels(g, on, k, initial, seed)
        self.space = Space(on, self.links.n_rows, k, precision)

    def run(self, method: str, solver_from: Callable[[Array], Solver]) -> SoftPartition:
        """Fit from each start, and keep the lowest objective."""
        fits = (self._fit(solver_from, turn) for turn in range(self.n_starts))
        found, history, last = min(fits, key=lambda fit: (not fit.last.is_settled, fit.history[-1]))
        if not last.is_settled:
            message = f"{method} had not settled after {self.max_sweeps:,} sweeps; raise max_sweeps or tol"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        g, xp, k = self.graph, self.backend.xp, self.space.k
        memberships, is_left_out = xp.zeros((g.n_nodes, k)), xp.ones(g.n_nodes, bool)
        memberships[self.nodes], is_left_out[self.nodes] = found, False
        del found
        labels = factor_of(memberships).argmax(axis=1).astype(np.int32)
        labels[is_left_out] = -1
        labels, sizes, order = renumber(labels, k)
        memberships = memberships.take(order, axis=1)
        factor = factor_of(memberships)
        memberships[xp.flatnonzero(is_left_out)] = 1 / k
        return SoftPartition.of(
            g,
            self.backend,
            labels,
            sizes,
            memberships=g.home.asarray(memberships),
            factor=g.home.asarray(factor),
            objective=np.array(history),
            residual=last.residual,
            converged=last.is_settled,
        )

    def start(self, turn: int = 0) -> Array:
        """The first start is the one asked for, and later ones are random."""
        space = self.space
        if turn or self.labels is None:
            return space.stacked(factor_of(random_memberships(space, self.salts.draw())))
        return space.stacked(factor_of(softened(space, self.labels)))

    def _fit(self, solver_from: Callable[[Array], Solver], turn: int) -> _Fit:
        solver, history = solver_from(self.start(turn)), []
        for count in range(self.max_sweeps):
            progress.report(f"start {turn + 1}, " * (self.n_starts > 1) + f"sweep {count + 1}")
            last = solver.sweep()
            if not math.isfinite(last.objective):
                raise ConvergenceError("the sweeps diverged; leave the solver's options at their defaults")
            history.append(last.objective)
            if last.is_settled:
                break
        factor = solver.factor()
        del solver
        memberships = balanced_memberships(self.space, factor)
        del factor
        history.append(float(solver_from(self.space.stacked(factor_of(memberships))).objective()))
        return _Fit(memberships, history, last)


def balanced_memberships(space: Space, factor: Array) -> Array:
    """The rows of F diag(F'1), once the rows of F are scaled so that FF' is doubly stochastic."""
    xp = space.xp
    is_void = space.times(factor, xp.ones(space.k)) < 1e-12
    if is_void.any():  # clipped away entirely, so that it cannot be scaled
        factor[:, xp.flatnonzero(is_void)] = space.stacked(xp.full((1, space.k), (space.n * space.k) ** -0.5))
    scalings = symmetric_scalings(lambda scales: space.times(factor, space.sums(factor, scales)), space.ones)
    scales = first_within(scalings, 1e-4 if space.precision == np.float32 else 1e-12, 100)[0]
    memberships = space.columns(factor)
    memberships *= space.sums(factor, scales)
    memberships /= memberships.sum(axis=1, keepdims=True)
    return memberships
