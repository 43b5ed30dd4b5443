"""Bi-fans: two sources that both point to two sinks.

Two sources with c common sinks are in c (c - 1) / 2 bi-fans, less one for each link between those sinks if
instances are induced. The same holds for two sinks, so bi-fans are counted without listing them.
"""

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import Array, Int64s, Table, atomic_add, int64, lane, lanes, sync
from gpugraph.backend.table import add, clear, look_up, table_bits
from gpugraph.graph.compress import compress
from gpugraph.graph.csr import Csr, entries
from gpugraph.graph.motifs.rows import STEPS_PER_LAUNCH
from gpugraph.graph.motifs.shapes import IN, OUT, flipped, matching
from gpugraph.graph.motifs.skeleton import Links, degree, matrix_of, select, zero_counts
from gpugraph.graph.motifs.wedges import wedge_matrix
from gpugraph.graph.rearrange import batches

_JOB = "the bifan matrix"


def bifan_matrix(backend: Backend, links: Links, induced: bool) -> Csr:
    xp = backend.xp
    counts = zero_counts(backend, links)
    parts = [_count_side(backend, links, kind, induced, counts) for kind in (OUT, IN)]
    rows, columns, weights = entries(backend, matrix_of(backend, links, counts >> 1))  # both sides count arcs
    parts.append((rows, columns, xp.ones(rows.size) if weights is None else weights))
    size = sum(part[0].size for part in parts)
    backend.require_memory(80 * size, f"{_JOB}, with {size:,} entries,", "drop the largest hubs")
    rows, columns, weights = (xp.concatenate(arrays) for arrays in zip(*parts, strict=True))
    return compress(backend, links.stops.size, rows, columns, weights)


def _count_side(
    backend: Backend, links: Links, kind: int, induced: bool, counts: Array
) -> tuple[Array, Array, Array]:
    """The entries for pairs of sources if `kind` is OUT, or of sinks. The arcs' bi-fans go to `counts`."""
    xp, n = backend.xp, links.stops.size
    pairs = wedge_matrix(backend, links, (kind, flipped(kind)), induced, _JOB, with_sides=False, least=2)
    size = pairs.indices.size
    backend.require_memory(60 * size, f"{_JOB}, with up to {size:,} entries,", "drop the largest hubs")
    across, back = (select(backend, links, matching(step, induced)) for step in (kind, flipped(kind)))
    widths = xp.diff(pairs.indptr) + across.stops - across.starts[:-1]
    table, spoilt = backend.table(int(widths.max()), n), xp.zeros(size, np.int64)
    for first, count in batches(backend, widths * (across.stops - across.starts[:-1]), STEPS_PER_LAUNCH):
        _count_bifans(
            backend, count, table, links, across, back, pairs, widths, int(induced), counts, spoilt, first
        )
    rows, columns, common = entries(backend, pairs)
    bifans = xp.zeros(size) if common is None else common * (common - 1) / 2 - spoilt
    return rows[bifans > 0], columns[bifans > 0], bifans[bifans > 0]


def _width(i: int, widths: Int64s, first: int) -> int:
    return widths[first + i]


@kernel(width=_width)
def _count_bifans(
    i: int,
    table: Table,
    links: Links,
    across: Links,
    back: Links,
    pairs: Csr,
    widths: Int64s,
    induced: int,
    counts: Int64s,
    spoilt: Int64s,
    first: int,
) -> None:
    """For a source x, say. The table gives 1 + the entry of each partner y, and each sink's tag, negated."""
    x = first + i
    if widths[x] == degree(x, across):
        return
    bits = table_bits(table, widths[x])
    used = 0
    for e in range(pairs.indptr[x] + lane(), pairs.indptr[x + 1], lanes()):
        used, _ = add(table, bits, used, int64(pairs.indices[e]), e + 1)
    if induced == 1:  # then no sink is a partner
        for e in range(across.starts[x] + lane(), across.stops[x], lanes()):
            used, _ = add(table, bits, used, int64(across.nodes[e]), -across.tags[e])
    sync()
    for e in range(across.starts[x] + lane(), across.stops[x], lanes()):
        p = int64(across.nodes[e])
        found = 0
        for f in range(back.starts[p], back.stops[p]):
            entry = look_up(table, bits, int64(back.nodes[f])) - 1
            if entry >= 0:
                found += int64(pairs.weights[entry & pairs.weight_mask]) - 1
        if induced == 1 and found > 0:
            for f in range(links.starts[p], links.stops[p]):
                q = int64(links.nodes[f])
                if q > p:
                    break
                tag = -look_up(table, bits, q)
                if tag > 0:
                    lost = _spoil(table, bits, back, p, q, spoilt)
                    found -= lost
                    atomic_add(counts, tag >> 2, -lost)
        atomic_add(counts, across.tags[e] >> 2, found)
    clear(table, bits, used)


def _spoil(table: Table, bits: int, back: Links, p: int, q: int, spoilt: Int64s) -> int:
    """Take a bi-fan from each partner that shares the linked sinks p and q, and return how many do."""
    lost = 0
    i = back.starts[p]
    j = back.starts[q]
    while i < back.stops[p] and j < back.stops[q]:
        y = back.nodes[i]
        other = back.nodes[j]
        if y == other:
            entry = look_up(table, bits, int64(y)) - 1
            if entry >= 0:
                atomic_add(spoilt, entry, 1)
                lost += 1
        i += int64(y <= other)
        j += int64(other <= y)
    return lost
