"""Random graphs with given degrees, by swapping the ends of edges (Maslov and Sneppen, 2002)."""

from typing import Any

import numpy as np

from gpugraph.backend import CpuBackend
from gpugraph.backend.hashing import draw_below, scramble
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import Int32s, Int64s, int32, int64, prefetch
from gpugraph.generators.result import Generated
from gpugraph.graph import Graph, as_graph
from gpugraph.graph.compress import compress_both_ways
from gpugraph.graph.csr import entries
from gpugraph.graph.trees import degrees_without_trees
from gpugraph.options import Salts

#: A pass offers each edge one swap, and about one more as a partner. Dense graphs refuse most offers.
LEAST_PASSES, MOST_PASSES, SWAPS_PER_EDGE = 3, 12, 2
LOOK_AHEAD = 8
STEPS_PER_CALL = 1 << 20


def rewired(g: Any, *, keep_trees: bool = False, seed: int = 0) -> Generated:
    """A random undirected graph in which every node keeps its name, its loop and its number of neighbours.

    Opposite arcs are added together, and the weights are dealt to the new edges at random. With
    `keep_trees`, edges outside the 2-core stay where they are.

    >>> rewired(Graph.from_edges([0, 1, 2, 3], [1, 2, 3, 4])).graph
    Graph(5 nodes, 4 edges, undirected)
    """
    g, salts = as_graph(g), Salts(seed)
    cpu = CpuBackend(g.n_entries)
    cpu.require_memory(80 * g.n_edges, "rewiring this graph", "use a larger machine")
    src, dst, weights = entries(cpu, g.links(cpu))
    is_free = is_link = src < dst
    if keep_trees:
        in_core = degrees_without_trees(cpu, g.links(cpu)) >= 2
        is_free = is_link & in_core[src] & in_core[dst]
    ends, m = np.column_stack([src[is_free], dst[is_free]]), int(is_free.sum())
    slots, swaps = np.zeros(1 << (3 * m).bit_length(), np.int64), np.zeros(1, np.int64)
    _enter_edge(cpu, m, ends, slots, slots.size - 1)
    for done in range(MOST_PASSES):
        if done >= LEAST_PASSES and swaps[0] >= SWAPS_PER_EDGE * m:
            break
        salt = salts.draw()
        for first in range(0, m, STEPS_PER_CALL):
            _offer_swaps(
                cpu, 1, first, min(first + STEPS_PER_CALL, m), m, salt, ends, slots, slots.size - 1, swaps
            )
    listed = src <= dst
    if weights is not None:
        weights = weights.copy()
        weights[is_link] = np.random.default_rng(seed).permutation(weights[is_link])
        weights = weights[listed]
    src, dst = src[listed], dst[listed]
    src[is_free[listed]], dst[is_free[listed]] = ends.T
    csr = compress_both_ways(cpu, g.n_nodes, src, dst, weights)
    return Generated(Graph(g._parts._replace(csr=csr.moved_to(g.home), directed=False)), None)


def _key(a: int, b: int) -> int:
    """Never 0, which marks a free slot."""
    return int64(min(a, b)) << 32 | int64(max(a, b))


def _slot(slots: Int64s, mask: int, key: int) -> int:
    """Where the key is, or else the free slot that it would take."""
    slot = scramble(0, key) & mask
    while slots[slot] != 0 and slots[slot] != key:
        slot = (slot + 1) & mask
    return slot


def _replace(slots: Int64s, mask: int, old: int, new: int) -> None:
    """Later keys of the run move back into the gap, so that searches still reach them."""
    gap = _slot(slots, mask, old)
    slot = (gap + 1) & mask
    while slots[slot] != 0:
        if (slot - scramble(0, slots[slot])) & mask >= (slot - gap) & mask:
            slots[gap] = slots[slot]
            gap = slot
        slot = (slot + 1) & mask
    slots[gap] = 0
    slots[_slot(slots, mask, new)] = new


@kernel(contended=True)
def _enter_edge(i: int, ends: Int32s, slots: Int64s, mask: int) -> None:
    key = _key(ends[2 * i], ends[2 * i + 1])
    slots[_slot(slots, mask, key)] = key


@kernel()
def _offer_swaps(
    _: int, first: int, stop: int, m: int, salt: int, ends: Int32s, slots: Int64s, mask: int, swaps: Int64s
) -> None:
    """Edge i, from a to b, and a random one from c to d, become a to d and c to b, if both are new."""
    for i in range(first, stop):
        prefetch(ends, draw_below(salt, i + 2 * LOOK_AHEAD, 2 * m))
        ahead = min(i + LOOK_AHEAD, m - 1)
        j = draw_below(salt, ahead, 2 * m)
        for side in range(2):
            prefetch(slots, scramble(0, _key(ends[2 * ahead + side], ends[j ^ side])) & mask)
        prefetch(slots, scramble(0, _key(ends[2 * ahead], ends[2 * ahead + 1])) & mask)
        prefetch(slots, scramble(0, _key(ends[j], ends[j ^ 1])) & mask)
        j = draw_below(salt, i, 2 * m)
        a = int64(ends[2 * i])
        b = int64(ends[2 * i + 1])
        c = int64(ends[j ^ 1])
        d = int64(ends[j])
        if (
            a != d
            and c != b
            and slots[_slot(slots, mask, _key(a, d))] + slots[_slot(slots, mask, _key(c, b))] == 0
        ):
            _replace(slots, mask, _key(a, b), _key(a, d))
            _replace(slots, mask, _key(c, d), _key(c, b))
            ends[2 * i + 1] = int32(d)
            ends[j] = int32(b)
            swaps[0] += 1
