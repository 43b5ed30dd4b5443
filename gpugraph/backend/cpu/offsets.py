"""Running sums on a CPU, where NumPy's take four times as long."""

import numpy as np

from gpugraph.backend.kernel import Kernel, kernel
from gpugraph.backend.language import Array, Int64s, Uint8s

CPU_ONLY = True
#: For fewer counts, a kernel is not worth compiling or launching.
LEAST_COUNTS = 1 << 12


def write_offsets(counts: Array, size: int, offsets: Int64s) -> None:
    total = 0
    for i in range(size):
        offsets[i] = total
        total += counts[i]
    offsets[size] = total


@kernel(contended=True)
def _sum_words(_: int, counts: Int64s, size: int, offsets: Int64s) -> None:
    write_offsets(counts, size, offsets)


@kernel(contended=True)
def _sum_bytes(_: int, counts: Uint8s, size: int, offsets: Int64s) -> None:
    write_offsets(counts, size, offsets)


def summer_of(counts: Array) -> Kernel | None:
    if counts.size < LEAST_COUNTS or not counts.flags.c_contiguous:
        return None
    return {np.int64: _sum_words, np.uint8: _sum_bytes}.get(counts.dtype.type)
