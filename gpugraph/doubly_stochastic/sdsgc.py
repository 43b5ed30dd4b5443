"""SDSGC (Wang, Cui, Li, Lu, Wang and Nie, 2025): learn a doubly stochastic graph with k components."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gpugraph import progress
from gpugraph.backend import Backend, backend_of, choose
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import (
    Array,
    Float64s,
    fabs,
    lane,
    lanes,
    team_max_float,
    team_sum,
    team_sum_float,
)
from gpugraph.doubly_stochastic.adaptive import adaptive_links
from gpugraph.doubly_stochastic.result import SoftPartition
from gpugraph.doubly_stochastic.starts import factor_of
from gpugraph.errors import ConvergenceError, InputError, TooLargeError
from gpugraph.graph import Graph
from gpugraph.graph.components import components_of
from gpugraph.graph.compress import compress
from gpugraph.graph.csr import Csr, entries
from gpugraph.graph.edges import Parts
from gpugraph.graph.points import as_points, names_of, unit_of
from gpugraph.linalg.eigenpairs import lowest_pairs
from gpugraph.options import Salts, real_number, whole_number

MOST_POINTS = 10_000
#: The penalty on asymmetry grows by this factor in each sweep, and by the last has frozen the weights.
GROWTH, MOST_SWEEPS = 1.3, 100
#: A lighter weight joins nothing.
ROUNDING = 1e-12


@dataclass(frozen=True, eq=False, repr=False)
class LearnedPartition(SoftPartition):
    """A `SoftPartition` whose clusters are the components of a learned `graph`. Memberships are 0 or 1."""

    graph: Graph


class _State(NamedTuple):
    """Four arrays of n by n, and the weights' sum and share of the objective in each row."""

    n: int
    costs: Float64s
    weights: Float64s
    multipliers: Float64s
    rows: Float64s  # the weights before they are made symmetric
    sums: Float64s
    objectives: Float64s


def sdsgc(
    X: Any,
    n_clusters: int,
    *,
    n_neighbors: int = 15,
    tol: float = 1e-3,
    seed: int = 0,
    backend: str | None = None,
) -> LearnedPartition:
    """The components of a doubly stochastic graph W that joins near points and has `n_clusters` components.

    W minimises <E, W> + gamma |W|^2, for the squared distances E. The method is dense: it takes 33 n^2 bytes,
    and at most 10,000 points. If it cannot reach that number of components it raises `ConvergenceError`.

    Parameters
    ----------
    X
        A row for each point.
    n_neighbors
        Sets gamma, so that a point has about this many neighbours in W.
    tol
        The sweeps end when each node's weights sum to 1 within this.

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.sdsgc([[0], [1], [2], [3], [10], [11], [12]], 2, n_neighbors=2).labels.tolist()
    [0, 0, 0, 0, 1, 1, 1]
    """
    points, salts, tol = as_points(X), Salts(seed), real_number("tol", tol, 1e-9, 0.1)
    n, k = len(points), whole_number("n_clusters", n_clusters, 1)
    n_neighbors = whole_number("n_neighbors", n_neighbors, 1)
    if n > MOST_POINTS:
        raise TooLargeError(
            f"sdsgc takes at most {MOST_POINTS:,} points; got {n:,}. Use dsd2f on a knn_graph"
        )
    if k > n // 2:
        raise InputError(f"n_clusters must be at most {n // 2}, since a cluster takes two points; got {k}")
    home, on = backend_of(points), choose(backend, n * n, points)
    on.require_memory(33 * n * n, f"sdsgc on {n:,} points", "use dsd2f on a knn_graph")
    xp, pressure, penalty, history = on.xp, 1.0, 1.0, []
    costs, weights = _start(on, on.asarray(points), min(n_neighbors, n - 1))
    state = _State(n, costs, weights, xp.zeros((n, n)), xp.empty((n, n)), xp.empty(n), xp.empty(n))
    vectors = lowest_pairs(on, _links(on, weights), None, k, 1e-6, salts).vectors
    for sweep in range(MOST_SWEEPS):
        xp.matmul(vectors, vectors.T.copy(), out=state.rows)
        _project_row(on, n, state, (vectors * vectors).sum(axis=1), pressure, penalty)
        _symmetrise_row(on, n, state, penalty)
        _weigh_row(on, n, state)
        links, errors, penalty = _links(on, weights), state.sums - 1, penalty * GROWTH
        labels, sizes = components_of(on, links)
        history.append(float(state.objectives.sum()))
        progress.report(f"sweep {sweep + 1}, {sizes.size:,} components")
        if sizes.size == k and float(abs(errors).max()) <= tol:
            break
        if sizes.size <= k:
            vectors = lowest_pairs(on, links, None, k, 1e-6, salts).vectors
        pressure *= 2.0 ** np.sign(k - sizes.size)
    else:
        raise ConvergenceError(
            f"sdsgc ended with {sizes.size} components for {k} clusters, and sums up to"
            f" {float(abs(errors).max()):.1e} from 1; try {'more' if sizes.size > k else 'fewer'} n_neighbors"
        )
    g, memberships = Graph(Parts(links.moved_to(home), False, names_of(X))), xp.eye(k)[labels]
    return LearnedPartition.of(
        g,
        on,
        labels,
        sizes,
        memberships=home.asarray(memberships),
        factor=home.asarray(factor_of(memberships)),
        objective=np.array([*history, history[-1]]),
        residual=float((errors * errors).mean()) ** 0.5,
        converged=True,
        graph=g,
    )


def _start(backend: Backend, points: Array, n_neighbors: int) -> tuple[Array, Array]:
    """The squared distances in units of gamma, and the weights of the adaptive graph."""
    points = points / unit_of(points)
    points -= points.mean(axis=0)
    costs, norms = -2 * points @ points.T, (points * points).sum(axis=1)
    costs += norms[:, None] + norms
    links, shortfalls = adaptive_links(backend, points, n_neighbors)
    costs /= max(float(shortfalls.mean()) / 2, 1e-9 * float(norms.mean())) or 1.0
    rows, columns, shares = entries(backend, links)
    weights = backend.xp.zeros_like(costs)
    weights[rows, columns] = 1 if shares is None else shares
    return costs, weights


def _links(backend: Backend, weights: Array) -> Csr:
    places, n = backend.xp.flatnonzero(weights > ROUNDING), len(weights)
    return compress(backend, n, places // n, places % n, weights.take(places))


def _row_width(v: int, state: _State) -> int:
    return state.n


@kernel(width=_row_width)
def _project_row(v: int, state: _State, norms: Float64s, pressure: float, penalty: float) -> None:
    """From the eigenvectors' products in `rows`, to the row's best weights: on the simplex, with no loop.

    A threshold rises until it drops no more entries (Michelot). It starts from that of the last sweep's
    entries, since no set of them gives too high a one.
    """
    n = state.n
    top = -1e308
    count = 0
    total = 0.0
    for j in range(lane(), n, lanes()):
        e = v * n + j
        gain = pressure * (state.rows[e] - norms[j] / 2) - state.costs[e] / 2
        state.rows[e] = (gain + penalty * state.weights[e] - state.multipliers[e]) / (1 + penalty)
        if j != v:
            top = max(top, state.rows[e])
            if state.weights[e] > 0.0:
                count += 1
                total += state.rows[e]
    top = team_max_float(top)
    count = team_sum(count)
    total = team_sum_float(total)
    threshold = max((total - 1.0) / count - top - 1e-9 * (1.0 + fabs(top)), -1.0) if count > 0 else -1.0
    before = n + 1
    count = n
    while count < before:
        before = count
        count = 0
        total = 0.0
        for j in range(lane(), n, lanes()):
            if j != v and state.rows[v * n + j] - top > threshold:
                count += 1
                total += state.rows[v * n + j] - top
        count = team_sum(count)
        threshold = (team_sum_float(total) - 1.0) / count
    for j in range(lane(), n, lanes()):
        state.rows[v * n + j] = 0.0 if j == v else max(state.rows[v * n + j] - top - threshold, 0.0)
        state.weights[v * n + j] = 0.0


@kernel(width=_row_width)
def _symmetrise_row(v: int, state: _State, penalty: float) -> None:
    """Reading a column is slow and few entries are positive, so each of those also serves a mirror of 0."""
    for j in range(lane(), state.n, lanes()):
        e = v * state.n + j
        if state.rows[e] > 0.0:
            mirror = j * state.n + v
            weight = (state.rows[e] + state.rows[mirror]) / 2
            step = penalty * (state.rows[e] - state.rows[mirror])
            state.weights[e] = weight
            state.multipliers[e] += step
            if state.rows[mirror] == 0.0:
                state.weights[mirror] = weight
                state.multipliers[mirror] -= step


@kernel(width=_row_width)
def _weigh_row(v: int, state: _State) -> None:
    total = 0.0
    objective = 0.0
    for j in range(lane(), state.n, lanes()):
        weight = state.weights[v * state.n + j]
        if weight > 0.0:
            total += weight
            objective += (state.costs[v * state.n + j] + weight) * weight
    total = team_sum_float(total)
    objective = team_sum_float(objective)
    if lane() == 0:
        state.sums[v] = total
        state.objectives[v] = objective
