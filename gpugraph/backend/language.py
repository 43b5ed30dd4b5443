"""The kernel language: the Python that both Numba and `cupyx.jit` compile (docs/kernels.md).

The body of each primitive below is its meaning for a single lane running alone. Each processor
replaces the ones that mean something else there.
"""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

#: A NumPy or CuPy array.
Array: TypeAlias = Any
# Flat, contiguous arrays. Their annotations are a kernel's one signature; `int` and `float` are 64 bits.
Uint8s: TypeAlias = Annotated[Any, np.dtype(np.uint8)]
Uint16s: TypeAlias = Annotated[Any, np.dtype(np.uint16)]
Int32s: TypeAlias = Annotated[Any, np.dtype(np.int32)]
Int64s: TypeAlias = Annotated[Any, np.dtype(np.int64)]
Float32s: TypeAlias = Annotated[Any, np.dtype(np.float32)]
Float64s: TypeAlias = Annotated[Any, np.dtype(np.float64)]
# For panel kernels. `Reals` and `Panel` hold floats of the launch's precision, 32 or 64 bits.
REAL, PANEL = object(), object()
Reals: TypeAlias = Annotated[Any, REAL]
Panel: TypeAlias = Annotated[Any, REAL, PANEL]
Panel64: TypeAlias = Annotated[Any, np.dtype(np.float64), PANEL]

uint8: Callable[[Any], int] = np.uint8  # type: ignore[assignment]
uint16: Callable[[Any], int] = np.uint16  # type: ignore[assignment]
int32: Callable[[Any], int] = np.int32  # type: ignore[assignment]
int64: Callable[[Any], int] = np.int64  # type: ignore[assignment]
uint64: Callable[[Any], int] = np.uint64  # type: ignore[assignment]
float32: Callable[[Any], float] = np.float32  # type: ignore[assignment]
float64: Callable[[Any], float] = np.float64
sqrt: Callable[[float], float] = np.sqrt
exp: Callable[[float], float] = np.exp
log: Callable[[float], float] = np.log
fabs: Callable[[float], float] = np.fabs


class Table(NamedTuple):
    """Scratch in which a team sums weights by key. Kernels leave it as they found it: empty."""

    keys: Int32s
    sums: Int64s
    slots: Int32s
    capacity: int


def on_cpu() -> bool:
    """For scheduling and scratch layout only: results may not depend on it."""
    return True


def lane() -> int:
    """This lane's index in its team."""
    return 0


def lanes() -> int:
    """The size of the team, a power of two."""
    return 1


def sync() -> None:
    """Wait for the whole team, and see what it wrote. Every lane must call it, as with team_sum."""
    return None


def team_sum(value: int) -> int:
    return value


def team_sum_float(value: float) -> float:
    """The sum over the team, taken in a fixed order."""
    return value


def team_max(value: int) -> int:
    return value


def team_max_float(value: float) -> float:
    return value


def real(value: Any) -> Any:
    """In a panel kernel: a number or a panel's element, as an element of a `Panel`."""
    raise NotImplementedError


def widen(value: Any) -> Any:
    """The same, as an element of a `Panel64`."""
    raise NotImplementedError


def atomic_add(array: Array, index: int, amount: int) -> int:
    """Add to an integer that other teams may be updating, and return what it held."""
    held = array[index]
    array[index] = held + amount
    return held


def atomic_max(array: Array, index: int, value: int) -> None:
    array[index] = max(array[index], value)


def atomic_swap_if(array: Array, index: int, expected: int, value: int) -> int:
    """Store `value` if the element equals `expected`, and return what it held."""
    held = array[index]
    if held == expected:
        array[index] = value
    return held


def team_add(array: Array, index: int, amount: int) -> int:
    """`atomic_add` on an element that only this team touches."""
    held = array[index]
    array[index] = held + amount
    return held


def claim(keys: Array, slot: int, key: int) -> int:
    """Take a slot of the team's table for `key` if it is free (0), and return what it held."""
    held = keys[slot]
    keys[slot] = key if held == 0 else held
    return held


def push_if(wanted: bool, queue: Int32s, lengths: Int64s, which: int, value: int) -> None:
    """Append to a queue whose length is `lengths[which]`. The queue needs one spare element."""
    if wanted:
        queue[atomic_add(lengths, which, 1)] = int32(value)


def pick(condition: bool, chosen: int, otherwise: int) -> int:
    """A conditional expression without a branch, for a condition that cannot be predicted."""
    return chosen if condition else otherwise


def prefetch(array: Array, index: int) -> None:
    """Say that the element will be read soon. Any index is safe."""
    return None
