"""Nearest neighbours by matrix products in 32 bits, which only rule points out.

A product gives a lower bound of each squared distance, rounding error included. Every point that it cannot
rule out is measured in 64 bits, so the result is that of measuring them all.
"""

import math

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.dense import batch_size, in_batches
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import Array, Float32s, Float64s, float32, int64, lane, lanes, sync, team_sum
from gpugraph.graph.points import Shortlists, offer, squared_distance

#: A lane looks at this many bounds at a time; most runs hold no candidate.
RUN = 32
#: Covers what underflows in 32 bits.
SLACK = 1e-30


def search_by_products(
    backend: Backend, points: Array, queries: Array, skip_self: bool, lists: Shortlists
) -> None:
    """Fill the lists, for coordinates of at most 2 in size."""
    xp, (n, d) = backend.xp, points.shape
    sample = xp.sort(points[:: n // 32 + 1], axis=0)
    centre = sample[len(sample) // 2]  # errors grow with the distance from it, so outliers may not move it
    right, norms = _centred(xp, points, centre)
    left, query_norms = (right.copy(), norms) if skip_self else _centred(xp, queries, centre)
    right *= -2
    right[:, d] = norms
    side = math.isqrt(batch_size(backend, 4))

    def search(on: Backend, rows: slice) -> None:
        count = rows.stop - rows.start
        for start in range(0, n, 2 * side):
            bounds = left[rows] @ right[start : start + 2 * side].T
            place = rows.start, start, bounds.shape[1], int(skip_self)
            _sift(on, count, bounds, query_norms, *place, queries, points, d, lists)

    in_batches(backend, "neighbours", search, len(queries), side // 2)


def _centred(xp: Array, points: Array, centre: Array) -> tuple[Array, Array]:
    """The points in 32 bits with a column of ones, and their squared norms less the rounding error."""
    n, d = points.shape
    rows = xp.ones((n, d + 1), np.float32)
    xp.subtract(points, centre, out=rows[:, :d], casting="same_kind")
    norms = xp.einsum("ij,ij->i", rows[:, :d], rows[:, :d]).astype(np.float64)
    return rows, norms * (1 - (d + 4) * 2.0**-22)


def _a_warp(i: int) -> int:
    return 16


@kernel(width=_a_warp)
def _sift(
    i: int,
    bounds: Float32s,
    norms: Float64s,
    first_query: int,
    first_point: int,
    width: int,
    skip_self: int,
    queries: Float64s,
    points: Float64s,
    d: int,
    lists: Shortlists,
) -> None:
    """Measure the points of a tile that may be near. Each bound lacks the query's own squared norm."""
    query = first_query + i
    itself = query if skip_self != 0 else -1
    last = (query + 1) * lists.k - 1
    shift = SLACK - norms[query]
    limit = float32(min(lists.squares[last], 1e30) + shift)
    for start in range(0, width, RUN * lanes()):
        stop = min(start + RUN * lanes(), width)
        hits = 0
        for j in range(start + lane(), stop, lanes()):
            hits |= int64(bounds[i * width + j] <= limit)
        if team_sum(hits) > 0:
            sync()
            if lane() == 0:
                for j in range(start, stop):
                    if bounds[i * width + j] <= limit and first_point + j != itself:
                        square = squared_distance(queries, query, points, first_point + j, d)
                        offer(lists, query, square, first_point + j)
                        limit = float32(min(lists.squares[last], 1e30) + shift)
            sync()
            limit = float32(min(lists.squares[last], 1e30) + shift)
