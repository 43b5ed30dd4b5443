"""Filtering, transposing and ordering the entries of sparse rows."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gpugraph.backend import Backend, is_on_device
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import Array, Int32s, Int64s, atomic_add, int32, lane, lanes
from gpugraph.graph.csr import Csr, entries, loop_weights, row_length, with_weights
from gpugraph.graph.labels import group_sizes

#: Rows that are out of order are sorted this many entries at a time.
ENTRIES_PER_SORT = 1 << 24


class Incoming(NamedTuple):
    """The transposed rows. In a symmetric matrix, `arcs` gives each entry's mirror."""

    indptr: Int64s
    sources: Int32s
    arcs: Int64s  # their positions in the original rows


def keep_entries(backend: Backend, csr: Csr, kept: Array) -> Csr:
    indptr = backend.offsets(kept, kept.size)[csr.indptr]
    return with_weights(backend, indptr, csr.indices[kept], csr.weights[kept] if csr.weight_mask else None)


def without_loops(backend: Backend, csr: Csr) -> Csr:
    if not bool(loop_weights(backend, csr).any()):
        return csr
    return keep_entries(backend, csr, entries(backend, csr)[0] != csr.indices)


def incoming_arcs(backend: Backend, arcs: Csr) -> Incoming:
    xp, n, m = backend.xp, arcs.n_rows, arcs.indices.size
    indptr = backend.offsets(group_sizes(arcs.indices, n), n)
    incoming = Incoming(indptr, xp.empty(m, np.int32), xp.empty(m, np.int64))
    _turn_arcs(backend, n, arcs, indptr.copy(), incoming)
    put_in_order(backend, *incoming)
    return incoming


def batches(backend: Backend, work: Array, most: int) -> Iterator[tuple[int, int]]:
    """The first row and the number of rows of each run whose `work` adds up to about `most`."""
    cuts = [0, work.size]
    if (total := int(work.sum())) > most:
        cuts += backend.xp.searchsorted(work.cumsum(), backend.xp.arange(most, total, most)).tolist()
    return ((first, stop - first) for first, stop in pairwise(sorted(set(cuts))))


def put_in_order(backend: Backend, indptr: Array, indices: Array, values: Array) -> None:
    """Sort, in place, rows that a GPU's lanes filled as they came. A CPU fills them in order."""
    if not is_on_device(indices):
        return
    xp = backend.xp
    for first, count in batches(backend, xp.diff(indptr), ENTRIES_PER_SORT):
        start, stop = int(indptr[first]), int(indptr[first + count])
        keys = xp.searchsorted(indptr, xp.arange(start, stop), "right") << 32
        order = (keys | indices[start:stop]).argsort()
        indices[start:stop], values[start:stop] = indices[start:stop][order], values[start:stop][order]


@kernel(width=row_length, contended=True)
def _turn_arcs(v: int, csr: Csr, cursors: Int64s, incoming: Incoming) -> None:
    for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
        place = atomic_add(cursors, csr.indices[e], 1)
        incoming.sources[place] = int32(v)
        incoming.arcs[place] = e
