"""Randomness for kernels: an integer hash, so that it does not depend on who computes it or when."""

from gpugraph.backend.language import float64, int64, uint64

#: 2**64 divided by the golden ratio.
GOLDEN = 0x9E3779B97F4A7C15


def scramble(salt: int, value: int) -> int:
    """63 random bits: output number `value` of the SplitMix64 generator seeded with `salt`."""
    x = uint64(salt) + uint64(value) * uint64(GOLDEN)
    x = (x ^ (x >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> uint64(27))) * uint64(0x94D049BB133111EB)
    return int64((x ^ (x >> uint64(31))) >> uint64(1))


def draw_below(salt: int, value: int, bound: int) -> int:
    """A random integer from 0 to `bound` - 1, for a bound below 2**52."""
    return int64(float64(scramble(salt, value) >> 11) * 2.0**-52 * float64(bound))


def shuffled(draw: int, value: int, bits: int) -> int:
    """A permutation of the values modulo 2**bits, chosen by a random `draw`, for up to 8 bits."""
    mask = (1 << bits) - 1
    value = ((value & mask) * ((draw >> 8) & 255 | 1) + ((draw >> 16) & 255)) & mask
    value ^= value >> (bits >> 1)
    return (value * ((draw >> 24) & 255 | 1) + (draw >> 32)) & mask
