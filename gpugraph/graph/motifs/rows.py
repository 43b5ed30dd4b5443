"""What the counting kernels share: squads of lanes, and counting bits."""

from gpugraph.backend.language import (
    int64,
    lanes,
    uint64,
)

#: A launch takes about this many steps, so that Ctrl-C is noticed.
STEPS_PER_LAUNCH = 1 << 28


def squad() -> int:
    """For a loop over lists within a loop over lists, a team splits into squads of this many lanes."""
    return min(lanes(), 8)


def count_bits(word: int) -> int:
    x = uint64(word)
    x -= (x >> uint64(1)) & uint64(0x5555555555555555)
    x = (x & uint64(0x3333333333333333)) + ((x >> uint64(2)) & uint64(0x3333333333333333))
    x = (x + (x >> uint64(4))) & uint64(0x0F0F0F0F0F0F0F0F)
    return int64((x * uint64(0x0101010101010101)) >> uint64(56))
