"""Summing a row's weights by the labels of its columns, in a team's table.

    bits = table_bits(table, most_keys)
    used, kept = tally(table, bits, 0, rows, start + lane(), stop, lanes(), ...)
    sync()
    for i in range(lane(), table_extent(bits, used), lanes()):
        label, weight = take(table, bits, i)    # on a GPU, the label is -1 for an empty slot

A GPU hashes labels into a table that it then reads whole. A CPU lists the slots in use, and hashes only
when there are too many labels for its cache; otherwise a label is its own slot, for which `bits` is 0.
"""

from typing import NamedTuple

from gpugraph.backend.hashing import GOLDEN
from gpugraph.backend.language import (
    Int32s,
    Int64s,
    Table,
    claim,
    int32,
    int64,
    lane,
    lanes,
    on_cpu,
    pick,
    prefetch,
    sync,
    team_add,
    uint64,
)

CPU_LEAST_BITS = 10
CPU_SLOTS_PER_KEY = 8
#: The start of a CPU's `slots` holds this many labels on their way in; its list of slots follows.
STAGE = 128
#: Kernels prefetch this many nodes ahead, so their lists of nodes end with as many zeros.
LOOK_AHEAD = 8


class Rows(NamedTuple):
    """Rows of positive integers, in which a column may repeat. Entry e weighs `weights[e & weight_mask]`."""

    indptr: Int64s
    indices: Int32s
    weights: Int64s
    weight_mask: int


def row_size(v: int, rows: Rows) -> int:
    return rows.indptr[v + 1] - rows.indptr[v]


def slots_needed(most_keys: int) -> int:
    """The least capacity that serves `most_keys`: a power of two, at most three quarters full."""
    capacity = 2
    while 3 * capacity < 4 * most_keys:
        capacity *= 2
    return capacity


def table_bits(table: Table, most_keys: int) -> int:
    """The base-2 logarithm of the number of slots to use."""
    if table.capacity & 1 == 1:  # only a table with a slot for every label has an odd size
        return 0
    bits = CPU_LEAST_BITS if on_cpu() else 1
    wanted = min(most_keys * (CPU_SLOTS_PER_KEY if on_cpu() else 2), table.capacity)
    while (1 << bits) < wanted:
        bits += 1
    return bits


def prefetch_row(rows: Rows, v: int) -> None:
    if on_cpu():
        prefetch(rows.indices, rows.indptr[v])
        prefetch(rows.weights, rows.indptr[v] & rows.weight_mask)


def tally(
    table: Table,
    bits: int,
    used: int,
    rows: Rows,
    start: int,
    stop: int,
    step: int,
    shift: int,
    labels: Int32s,
    own: int,
    next_read: Int64s,
    read_mask: int,
) -> tuple[int, int]:
    """Add the entries in `range(start, stop, step)` to the sums of their labels, in units of 2**shift.

    Returns the new count of slots that this lane has taken, and the part of the sum of the label `own`
    that it kept out of the table: most entries have that label, and would queue for its slot.
    The caller will read `next_read[label & read_mask]`. A prefetch beyond an array is safe, but slow.
    """
    kept = 0
    if on_cpu():
        # Other labels are gathered first. In one loop, each read would wait for the store before it.
        while start < stop:
            count = 0
            for i in range(min(stop - start, STAGE // 2)):
                label = int64(labels[rows.indices[start + i]])
                table.slots[2 * count] = int32(label)
                table.slots[2 * count + 1] = int32(i)
                prefetch(table.sums if bits == 0 else next_read, label if bits == 0 else label & read_mask)
                kept += pick(label == own, _weight(rows, start + i, shift), 0)
                count += int64(label != own)
            for i in range(count):
                label = int64(table.slots[2 * i])
                slot = label if bits == 0 else slot_of(table, bits, label)
                weight = _weight(rows, start + table.slots[2 * i + 1], shift)
                table.slots[STAGE + used] = int32(slot)
                used += int64(team_add(table.sums, slot, weight) == 0)
            start += STAGE // 2
    else:
        for e in range(start, stop, step):
            label = int64(labels[rows.indices[e]])
            if label == own:
                kept += _weight(rows, e, shift)
            else:
                team_add(table.sums, slot_of(table, bits, label), _weight(rows, e, shift))
    return used, kept


def _weight(rows: Rows, e: int, shift: int) -> int:
    """Rounded up, since a sum of zero marks a slot as unused."""
    return ((rows.weights[e & rows.weight_mask] - 1) >> shift) + 1


def _first_slot(bits: int, key: int) -> int:
    return int64((uint64(key) * uint64(GOLDEN)) >> uint64(64 - bits))


def slot_of(table: Table, bits: int, key: int) -> int:
    slot = _first_slot(bits, key)
    mark = int32(key + 1)  # zero marks a free slot
    held = int64(claim(table.keys, slot, mark))
    # One test for "free" and "mine" together: which of the two it is cannot be predicted.
    while held * (held - mark) != 0:
        slot = (slot + 1) & ((1 << bits) - 1)
        held = int64(claim(table.keys, slot, mark))
    return slot


def table_extent(bits: int, used: int) -> int:
    return used if on_cpu() else 1 << bits


def take(table: Table, bits: int, i: int) -> tuple[int, int]:
    """Remove and return a label and its sum."""
    slot = int64(table.slots[STAGE + i]) if on_cpu() else i
    key = slot
    if bits > 0:
        key = int64(table.keys[slot]) - 1
        table.keys[slot] = int32(0)
    total = table.sums[slot]
    table.sums[slot] = 0
    return key, total


def add(table: Table, bits: int, used: int, key: int, amount: int) -> tuple[int, int]:
    """Add to a key's sum, which must not come to 0. Returns the new `used` and what the sum was."""
    slot = key if bits == 0 else slot_of(table, bits, key)
    held = team_add(table.sums, slot, amount)
    if on_cpu():
        table.slots[STAGE + used] = int32(slot)
    return used + int64(held == 0), held


def look_up(table: Table, bits: int, key: int) -> int:
    """A key's sum, or 0."""
    if bits == 0:
        return table.sums[key]
    slot = _first_slot(bits, key)
    held = int64(table.keys[slot])
    while held * (held - key - 1) != 0:
        slot = (slot + 1) & ((1 << bits) - 1)
        held = int64(table.keys[slot])
    return table.sums[slot]


def clear(table: Table, bits: int, used: int) -> None:
    sync()
    for i in range(lane(), table_extent(bits, used), lanes()):
        _, _ = take(table, bits, i)
