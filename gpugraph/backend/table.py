"""Summing weights by key in a team's open-addressing table.

    bits = table_bits(table, most_keys)
    used = 0
    for ... in range(lane(), ..., lanes()):
        used = tally(table, bits, used, key, weight)
    sync()
    for i in range(lane(), table_extent(bits, used), lanes()):
        key, weight = take(table, i)    # the key is -1 for an empty slot

A CPU keeps a sparse table and a list of the slots in use. A GPU keeps a dense one and reads it all.
"""

from gpugraph.backend.hashing import GOLDEN
from gpugraph.backend.language import Table, claim, int32, int64, on_cpu, team_add, uint64

CPU_LEAST_BITS = 10
CPU_SLOTS_PER_KEY = 8


def slots_needed(most_keys: int) -> int:
    """The least capacity that serves `most_keys`: a power of two, at most three quarters full."""
    return 1 << (most_keys + most_keys // 3).bit_length()


def table_bits(table: Table, most_keys: int) -> int:
    """The base-2 logarithm of the number of slots to use."""
    bits = CPU_LEAST_BITS if on_cpu() else 1
    wanted = min(most_keys * (CPU_SLOTS_PER_KEY if on_cpu() else 2), table.capacity)
    while (1 << bits) < wanted:
        bits += 1
    return bits


def tally(table: Table, bits: int, used: int, key: int, weight: int) -> int:
    """Add `weight` to the sum of `key`, and return the new count of slots that this lane has taken."""
    slot = int64((uint64(key) * uint64(GOLDEN)) >> uint64(64 - bits))
    held = int64(claim(table.keys, slot, int32(key)))
    # One test for "free" and "mine" together: which of the two it is cannot be predicted.
    while (held + 1) * (held - key) != 0:
        slot = (slot + 1) & ((1 << bits) - 1)
        held = int64(claim(table.keys, slot, int32(key)))
    team_add(table.sums, slot, weight)
    if on_cpu():
        table.slots[used] = int32(slot)
    return used - (held >> 63)


def table_extent(bits: int, used: int) -> int:
    return used if on_cpu() else 1 << bits


def take(table: Table, i: int) -> tuple[int, int]:
    """Remove and return a key and its sum."""
    slot = int64(table.slots[i]) if on_cpu() else i
    key = int64(table.keys[slot])
    total = table.sums[slot]
    table.keys[slot] = int32(-1)
    table.sums[slot] = 0
    return key, total
