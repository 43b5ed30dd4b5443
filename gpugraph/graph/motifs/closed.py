"""Motifs in which every pair is linked: triangles of each kind, and cliques of four.

Links point up, to the end of higher degree, so each triangle is found once, from its lowest node, in
O(m^1.5) steps in all (Chiba and Nishizeki, 1985).
"""

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import (
    Array,
    Int64s,
    Table,
    atomic_add,
    int64,
    lane,
    lanes,
    prefetch,
    sync,
    team_add,
)
from gpugraph.backend.table import add, clear, look_up, table_bits
from gpugraph.graph.motifs.rows import STEPS_PER_LAUNCH, count_bits, squad
from gpugraph.graph.motifs.shapes import ANY_LINK, instances_by_triangle, link_kinds
from gpugraph.graph.motifs.skeleton import Links, degree, select, zero_counts
from gpugraph.graph.rearrange import batches


def count_triangles(backend: Backend, links: Links, motif: str, induced: bool) -> Array:
    """For each pair's number, the instances that hold the pair."""
    up = select(backend, links, link_kinds(motif, induced), upward=True)
    degrees, counts = up.stops - up.starts[:-1], zero_counts(backend, links)
    table = backend.table(int(degrees.max()), degrees.size)
    instances = backend.asarray(instances_by_triangle(motif, induced))
    for first, count in batches(backend, degrees * degrees, STEPS_PER_LAUNCH):
        _count_triangles(backend, count, table, up, instances, counts, first)
    return counts


def count_cliques(backend: Backend, links: Links) -> Array:
    """For each pair's number, the cliques of four that hold the pair."""
    up = select(backend, links, ANY_LINK, upward=True)
    degrees, counts = up.stops - up.starts[:-1], zero_counts(backend, links)
    table = backend.table(int(degrees.max()), degrees.size)
    sizes = degrees * ((degrees + 63) >> 6)
    for first, count in batches(backend, 4 * degrees * sizes, STEPS_PER_LAUNCH):
        origins = backend.offsets(sizes[first : first + count], count)
        words = backend.xp.zeros(int(origins[count]), np.int64)
        _count_cliques(backend, count, table, up, origins, words, counts, first)
    return counts >> 1


def _upward_degree(i: int, up: Links, first: int) -> int:
    return degree(first + i, up)


@kernel(width=_upward_degree)
def _count_triangles(i: int, table: Table, up: Links, instances: Int64s, counts: Int64s, first: int) -> None:
    start = up.starts[first + i]
    stop = up.stops[first + i]
    if stop - start < 2:
        return
    bits = table_bits(table, stop - start)
    used = 0
    for e in range(start + lane(), stop, lanes()):
        used, _ = add(table, bits, used, int64(up.nodes[e]), up.tags[e])
        prefetch(up.nodes, up.starts[up.nodes[e]])
        prefetch(up.tags, up.starts[up.nodes[e]])
    sync()
    for e in range(start + lane() // squad(), stop, lanes() // squad()):
        b = int64(up.nodes[e])
        ab = up.tags[e]
        found = 0
        for f in range(up.starts[b] + (lane() & (squad() - 1)), up.stops[b], squad()):
            bc = up.tags[f]
            ac = look_up(table, bits, int64(up.nodes[f]))
            times = instances[16 * (ab & 3) + 4 * (bc & 3) + (ac & 3)]
            if times > 0:
                found += times
                atomic_add(counts, bc >> 2, times)
                atomic_add(counts, ac >> 2, times)
        if found > 0:
            atomic_add(counts, ab >> 2, found)
    clear(table, bits, used)


@kernel(width=_upward_degree)
def _count_cliques(
    i: int, table: Table, up: Links, origins: Int64s, words: Int64s, counts: Int64s, first: int
) -> None:
    """Count twice the cliques whose lowest node is this one, in a matrix of bits over its links."""
    start = up.starts[first + i]
    size = up.stops[first + i] - start
    if size < 3:
        return
    bits = table_bits(table, size)
    used = 0
    for b in range(lane(), size, lanes()):
        used, _ = add(table, bits, used, int64(up.nodes[start + b]), b + 1)
    pitch = (size + 63) >> 6
    for phase in range(2):
        sync()
        for b in range(lane() // squad(), size, lanes() // squad()):
            node = int64(up.nodes[start + b])
            row = origins[i] + b * pitch
            found = 0
            for f in range(up.starts[node] + (lane() & (squad() - 1)), up.stops[node], squad()):
                c = look_up(table, bits, int64(up.nodes[f])) - 1
                if c < 0:
                    continue
                other = origins[i] + c * pitch
                if phase == 0:
                    team_add(words, row + (c >> 6), 1 << (c & 63))
                    team_add(words, other + (b >> 6), 1 << (b & 63))
                    continue
                common = 0
                for word in range(pitch):
                    common += count_bits(words[row + word] & words[other + word])
                found += common
                atomic_add(counts, up.tags[f] >> 2, 2 * common)
                atomic_add(counts, up.tags[start + c] >> 2, common)
            if found > 0:
                atomic_add(counts, up.tags[start + b] >> 2, found)
    clear(table, bits, used)
