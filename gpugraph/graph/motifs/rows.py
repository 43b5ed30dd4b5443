"""What the counting kernels share: squads of lanes, and tables of marks."""

from gpugraph.backend.hashing import GOLDEN
from gpugraph.backend.language import (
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
