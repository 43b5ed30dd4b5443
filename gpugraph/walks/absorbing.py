"""Hitting times from a system for each target, in which it absorbs the walk.

It serves directed graphs, and weights too far apart for the Laplacian solver.
"""

from typing import Any

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.language import Array
from gpugraph.errors import ConvergenceError
from gpugraph.graph.csr import Csr
from gpugraph.graph.subgraph import induced
from gpugraph.linalg.laplacian import Matrix, times, volumes_of
from gpugraph.linalg.panels import random_panels
from gpugraph.walks.elimination import Reduced, reduce
from gpugraph.walks.inverse import invert_core, require_tables
from gpugraph.walks.reach import Arrivals

#: A core of up to this many nodes is inverted at once, and one of up to the second if iteration fails.
SMALL_CORE, LARGEST_CORE = 500, 12_000
#: No equation of one step may be out by more than this share, which then bounds each time's relative error.
TOLERANCE = 1e-9
LOOSEST_TOLERANCE = 1e-6
RESTARTS, STEPS = 8, 400


def absorbed_columns(backend: Backend, arcs: Csr, targets: Array) -> Array:
    """A column of hitting times for each of the distinct targets."""
    xp, n = backend.xp, arcs.n_rows
    arrivals, degrees = Arrivals(backend, arcs, targets), volumes_of(backend, arcs)
    table = xp.full((n, targets.size), np.inf)
    for column, target in enumerate(targets.tolist()):
        is_target = xp.arange(n) == target
        nodes = xp.flatnonzero(arrivals.are_certain(column) & ~is_target)
        table[target, column] = 0
        if nodes.size:
            ground = times(backend, Matrix.of(arcs), is_target.astype(np.float64))[nodes]
            weights = Matrix.of(induced(backend, arcs, nodes)).to_sparse(backend, nodes.size)
            table[nodes, column] = _solve(backend, weights, ground, degrees[nodes])
    return table


def _solve(backend: Backend, weights: Any, ground: Array, b: Array) -> Array:
    """(L + diag(ground)) x = b, for a positive b. Elimination is cheap first, and thorough if it must be."""
    reduced = reduce(backend, weights, ground, False, 1.5 * weights.nnz)
    try:
        return _substitute(backend, reduced, b, SMALL_CORE)
    except ConvergenceError:
        deeper = reduce(backend, weights, ground, False, min(40.0 * weights.nnz, backend.free_memory() / 100))
        if deeper.ground.size > LARGEST_CORE and deeper.ground.size == reduced.ground.size:
            raise
    return _substitute(backend, deeper, b, LARGEST_CORE)


def _substitute(backend: Backend, reduced: Reduced, b: Array, dense_up_to: int) -> Array:
    xp, parts = backend.xp, []
    for gone, kept, degrees, _, entries in reduced.rounds:
        parts.append(b[gone] / degrees)
        b = b[kept] + times(
            backend, Matrix.from_sparse(entries.to_sparse(backend, kept.size).T.tocsr()), b[gone]
        )
    if b.size <= dense_up_to:
        require_tables(backend, b.size, "the core", "use a larger machine")
        inverse = xp.empty((b.size, b.size))
        invert_core(backend, reduced, inverse, False)
        inverse *= b
        x = inverse.sum(axis=1)
    else:
        x = _iterate(backend, Matrix.from_sparse(reduced.weights), reduced.ground, b)
    for (gone, kept, _, exits, _), part in zip(reversed(reduced.rounds), reversed(parts), strict=True):
        whole = xp.empty(gone.size + kept.size)
        whole[kept], whole[gone] = x, part + times(backend, exits, x)
        x = whole
    return x


def _iterate(backend: Backend, weights: Matrix, ground: Array, b: Array) -> Array:
    """BiCGSTAB (van der Vorst, 1992) on the walk's own equations, restarted from the true residual."""
    xp = backend.xp
    degrees = ground + times(backend, weights, xp.ones(b.size))
    b, x, error = b / degrees, xp.zeros(b.size), np.inf

    def apply(vector: Array) -> Array:
        return vector - times(backend, weights, vector) / degrees

    def dot(left: Array, right: Array) -> Array:
        return (left * right).sum()

    with np.errstate(all="ignore"):  # a breakdown fails the test of the residual
        for restart in range(RESTARTS + 1):
            residual = b - apply(x)
            error, rounding = float(abs(residual / b).max()), 2e-15 * float(abs(x / b).max())
            if max(error, rounding) <= min(max(TOLERANCE, rounding), LOOSEST_TOLERANCE):
                return x
            if restart == RESTARTS or not np.isfinite(error):
                break
            shadow, direction = random_panels(backend, b.shape, restart), residual
            rho = dot(shadow, residual)
            for _ in range(STEPS):
                moved = apply(direction)
                alpha = rho / dot(shadow, moved)
                half = residual - alpha * moved
                bent = apply(half)
                omega = dot(bent, half) / (dot(bent, bent) + 1e-300)
                x += alpha * direction + omega * half
                residual = half - omega * bent
                if not float(abs(residual / b).max()) > TOLERANCE / 2:
                    break
                rho, before = dot(shadow, residual), rho
                direction = residual + rho / before * alpha / omega * (direction - omega * moved)
    raise ConvergenceError(
        f"the walk mixes too slowly to find its hitting times by iteration (the error is {error:.1e}),"
        f" and its core of {b.size:,} nodes is too large to invert"
    )
