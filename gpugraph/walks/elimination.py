"""Exact elimination of the nodes of low degree from a grounded Laplacian, an independent set at a time.

These are the sparse steps of a Cholesky or LU factorisation. What is left is the core: nothing of a tree, a
small part of a road network or a mesh, and most of a dense social graph.
"""

from typing import Any, NamedTuple

import numpy as np

from gpugraph import progress
from gpugraph.backend import Backend
from gpugraph.backend.language import Array
from gpugraph.graph.csr import Csr
from gpugraph.linalg.aggregation import independent_set
from gpugraph.linalg.laplacian import Matrix, times

#: A node is worth eliminating while the core has this many nodes for each of its neighbours.
NODES_PER_NEIGHBOUR = 20
#: A round costs about this many dense operations, and this many more for each entry.
ROUND_COST, ENTRY_COST = 5e7, 1500
LEAST_SHARE = 0.005


class Round(NamedTuple):
    """Nodes are numbered within the system that the round began with, and columns among `kept`."""

    gone: Array
    kept: Array
    degrees: Array  # of those gone
    exits: Matrix  # a row for each of those gone: its arcs out, over its degree
    entries: Matrix  # and its arcs in


class Reduced(NamedTuple):
    rounds: list[Round]
    weights: Any  # of the core, as a sparse array without loops
    ground: Array


def reduce(backend: Backend, weights: Any, ground: Array, symmetric: bool, budget: float) -> Reduced:
    """Eliminate while that beats dense work, and the core keeps within `budget` entries."""
    xp, sparse, rounds = backend.xp, backend.sparse, []
    weights = _without_loops(backend, weights)
    while 3.0 * ground.size**3 > ROUND_COST:
        n = ground.size
        progress.report(f"eliminating, {n:,} nodes left")
        reverse = weights if symmetric else weights.T.tocsr()
        is_gone = _choose(backend, weights if symmetric else weights + reverse)
        gone, kept = xp.flatnonzero(is_gone), xp.flatnonzero(~is_gone)
        fill = float((xp.diff(weights.indptr)[gone].astype(np.float64) * xp.diff(reverse.indptr)[gone]).sum())
        least = max((ROUND_COST + ENTRY_COST * weights.nnz) / (3 * n**2), LEAST_SHARE * n)
        if gone.size < least or weights.nnz + fill > budget:
            break
        if kept.size == 0:  # the core is never empty
            gone, kept = gone[1:], gone[:1]
        leaving = weights[gone][:, kept]
        arriving = leaving if symmetric else reverse[gone][:, kept]
        degrees = ground[gone] + times(backend, Matrix.from_sparse(leaving), xp.ones(kept.size))
        shares = sparse.diags_array(1 / degrees)
        exits, into = shares @ leaving, arriving.T.tocsr()
        entries = exits if symmetric else shares @ arriving
        rounds.append(Round(gone, kept, degrees, Matrix.from_sparse(exits), Matrix.from_sparse(entries)))
        ground = ground[kept] + times(backend, Matrix.from_sparse(into), ground[gone] / degrees)
        weights = weights[kept][:, kept]
        if fill:
            weights = weights + _without_loops(backend, into @ exits)
    return Reduced(rounds, weights, ground)


def _without_loops(backend: Backend, weights: Any) -> Any:
    weights = weights - backend.sparse.diags_array(weights.diagonal())
    weights.eliminate_zeros()
    return weights


def _choose(backend: Backend, pattern: Any) -> Array:
    """An independent set among the nodes of lower degree."""
    xp, n = backend.xp, pattern.shape[0]
    csr = Csr(*Matrix.from_sparse(pattern)[:4])
    counts = xp.diff(csr.indptr)
    most = min(n // NODES_PER_NEIGHBOUR, int(xp.sort(counts)[n // 3]) + 1)
    return independent_set(backend, csr, counts, most)
