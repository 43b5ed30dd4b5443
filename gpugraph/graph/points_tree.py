"""A k-d tree without pointers (Friedman, Bentley and Finkel, 1977), built by one sort a level.

Node 1 is the root, and node i has the children 2i and 2i + 1. The nodes of a level hold equal runs of the
sorted points, so the last few may be short or empty.
"""

from typing import NamedTuple

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import (
    Array,
    Float64s,
    Int32s,
    Int64s,
    float64,
    int32,
    int64,
    lane,
    lanes,
    team_max,
    team_max_float,
)
from gpugraph.graph.points import INFINITY, NO_POINT, Shortlists, beats, offer, squared_distance

LEAF = 16


class Tree(NamedTuple):
    points: Float64s  # in tree order
    ids: Int32s  # their rows in the table
    lows: Float64s  # each node's bounding box
    highs: Float64s
    axes: Int32s  # the one it is split along
    first_ids: Int32s  # its lowest id, which spares a search among many equal points
    n: int
    d: int
    depth: int


def build_tree(backend: Backend, points: Array) -> Tree:
    """Any aligned run of `LEAF` times a power of two in its `ids` is a compact cell of points."""
    xp, (n, d) = backend.xp, points.shape
    depth = ((n - 1) // LEAF).bit_length()
    boxes = (xp.empty((2 << depth, d)) for _ in range(2))
    marks = (xp.empty(2 << depth, np.int32) for _ in range(2))
    tree = Tree(points, xp.arange(n, dtype=np.int32), *boxes, *marks, n, d, depth)  # type: ignore[call-arg]
    keys, id_bits = xp.empty(n, np.int64), n.bit_length()
    for level in range(depth + 1):
        _split_node(backend, 1 << level, tree, level, id_bits, keys)
        if level < depth:
            keys.sort()
            places = keys & ((1 << id_bits) - 1)
            tree = tree._replace(points=tree.points.take(places, axis=0), ids=tree.ids.take(places))
    return tree


def _node_size(i: int, tree: Tree, level: int) -> int:
    return LEAF << (tree.depth - level)


@kernel(width=_node_size)
def _split_node(i: int, tree: Tree, level: int, id_bits: int, keys: Int64s) -> None:
    """Bound the node, and key its points by node, position along its longest side, and place."""
    node = (1 << level) + i
    start = i * _node_size(i, tree, level)
    stop = min(start + _node_size(i, tree, level), tree.n)
    axis = 0
    origin = 0.0
    longest = 0.0
    for c in range(tree.d):
        low = INFINITY
        high = -INFINITY
        for p in range(start + lane(), stop, lanes()):
            low = min(low, tree.points[p * tree.d + c])
            high = max(high, tree.points[p * tree.d + c])
        low = -team_max_float(-low)
        high = team_max_float(high)
        if high - low > longest:
            axis = c
            origin = low
            longest = high - low
        if lane() == 0:
            tree.lows[node * tree.d + c] = low
            tree.highs[node * tree.d + c] = high
    steps = float64((1 << min(63 - level - id_bits, 50)) - 1)
    first = NO_POINT
    for p in range(start + lane(), stop, lanes()):
        first = min(first, int64(tree.ids[p]))
        step = int64((tree.points[p * tree.d + axis] - origin) / longest * steps) if longest > 0.0 else 0
        keys[p] = (i << (63 - level)) | (step << id_bits) | p
    first = -team_max(-first)
    if lane() == 0:
        tree.axes[node] = int32(axis)
        tree.first_ids[node] = int32(first)


def _square_to_box(tree: Tree, node: int, queries: Float64s, query: int) -> float:
    total = 0.0
    for c in range(tree.d):
        x = queries[query * tree.d + c]
        gap = x - min(max(x, tree.lows[node * tree.d + c]), tree.highs[node * tree.d + c])
        total += gap * gap
    return total * (1.0 - 1e-11)  # distances to points are summed in another order


@kernel()
def search_tree(
    i: int, tree: Tree, queries: Float64s, turns: Int32s, skip_self: int, lists: Shortlists, work: Int32s
) -> None:
    """Fill the list of query `turns[i]`, near side first, and count the points looked at."""
    query = int64(turns[i])
    itself = query if skip_self != 0 else -1
    last = (query + 1) * lists.k - 1
    node = 1
    waiting = 0  # a bit for each level, set where the sibling is still to be visited
    seen = 0
    while node > 0:
        is_near = beats(lists, last, _square_to_box(tree, node, queries, query), int64(tree.first_ids[node]))
        if is_near and node < (1 << tree.depth):
            axis = int64(tree.axes[node])
            node = 2 * node + int64(queries[query * tree.d + axis] > tree.highs[2 * node * tree.d + axis])
            waiting = 2 * waiting + 1
            continue
        if is_near:
            start = (node - (1 << tree.depth)) * LEAF
            for p in range(start, min(start + LEAF, tree.n)):
                square = squared_distance(queries, query, tree.points, p, tree.d)
                if square <= lists.squares[last] and tree.ids[p] != itself:
                    offer(lists, query, square, int64(tree.ids[p]))
                seen += 1
        while node > 1 and waiting & 1 == 0:
            node >>= 1
            waiting >>= 1
        node ^= 1
        waiting ^= 1
    work[i] = int32(seen)
