"""What the counting kernels share: squads, tables of marks, batches of rows and their order."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.hashing import GOLDEN
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import (
    Array,
    Int32s,
    Int64s,
    Table,
    int32,
    int64,
    lane,
    lanes,
    on_cpu,
    sync,
    team_add,
    uint64,
)
from gpugraph.backend.table import STAGE, _slot_of, table_extent, take

#: A launch takes about this many steps, so that Ctrl-C is noticed.
STEPS_PER_LAUNCH = 1 << 28
#: Rows that are out of order are sorted this many entries at a time.
ENTRIES_PER_SORT = 1 << 24


def squad() -> int:
    """For a loop over lists within a loop over lists, a team splits into squads of this many lanes."""
    return min(lanes(), 8)


def add(table: Table, bits: int, used: int, key: int, amount: int) -> tuple[int, int]:
    """Add to a key's sum, which must not come to 0. Returns the new `used` and what the sum was."""
    slot = key if bits == 0 else _slot_of(table, bits, key)
    held = team_add(table.sums, slot, amount)
    if on_cpu():
        table.slots[STAGE + used] = int32(slot)
    return used + int64(held == 0), held


def look_up(table: Table, bits: int, key: int) -> int:
    """A key's sum, or 0."""
    if bits == 0:
        return table.sums[key]
    slot = int64((uint64(key) * uint64(GOLDEN)) >> uint64(64 - bits))
    held = int64(table.keys[slot])
    while held * (held - key - 1) != 0:
        slot = (slot + 1) & ((1 << bits) - 1)
        held = int64(table.keys[slot])
    return table.sums[slot]


def clear(table: Table, bits: int, used: int) -> None:
    sync()
    for i in range(lane(), table_extent(bits, used), lanes()):
        _, _ = take(table, bits, i)


def count_bits(word: int) -> int:
    x = uint64(word)
    x -= (x >> uint64(1)) & uint64(0x5555555555555555)
    x = (x & uint64(0x3333333333333333)) + ((x >> uint64(2)) & uint64(0x3333333333333333))
    x = (x + (x >> uint64(4))) & uint64(0x0F0F0F0F0F0F0F0F)
    return int64((x * uint64(0x0101010101010101)) >> uint64(56))


def batches(backend: Backend, work: Array, most: int) -> Iterator[tuple[int, int]]:
    """The first row and the number of rows of each run whose `work` adds up to about `most`."""
    cuts = [0, work.size]
    if (total := int(work.sum())) > most:
        cuts += backend.xp.searchsorted(work.cumsum(), backend.xp.arange(most, total, most)).tolist()
    return ((first, stop - first) for first, stop in pairwise(sorted(set(cuts))))


def put_in_order(backend: Backend, indptr: Array, indices: Array, values: Array) -> None:
    """Sort each row by column, in place. Rows that one thread filled are in order already."""
    xp = backend.xp
    disorder = xp.zeros(1, np.int64)
    _note_disorder(backend, indptr.size - 1, indptr, indices, disorder)
    if not int(disorder[0]):
        return
    for first, count in batches(backend, xp.diff(indptr), ENTRIES_PER_SORT):
        start, stop = int(indptr[first]), int(indptr[first + count])
        keys = xp.searchsorted(indptr, xp.arange(start, stop), "right") << 32
        order = (keys | indices[start:stop]).argsort()
        indices[start:stop], values[start:stop] = indices[start:stop][order], values[start:stop][order]


def _length(v: int, indptr: Int64s) -> int:
    return indptr[v + 1] - indptr[v]


@kernel(width=_length)
def _note_disorder(v: int, indptr: Int64s, indices: Int32s, disorder: Int64s) -> None:
    descents = 0
    for e in range(indptr[v] + 1 + lane(), indptr[v + 1], lanes()):
        descents += int64(indices[e] < indices[e - 1])
    if descents > 0:
        disorder[0] = 1
