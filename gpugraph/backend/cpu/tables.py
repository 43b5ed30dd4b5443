"""The layout of a CPU's tables, for Python and for compiled routines alike."""

from typing import Any

from gpugraph.backend.language import Table, int32, int64
from gpugraph.backend.table import STAGE, slots_needed

#: A table with a slot for each of this many labels still fits in a core's cache.
DIRECT_UP_TO = 1 << 17
#: A row that names much of the graph would fill a hashed table no smaller, and read it out of order.
#: But every thread touches all of a direct table, so together they get at most so many slots.
DIRECT_PER_ENTRY, MOST_DIRECT = 8, 1 << 26
LEAST_HASHED_SLOTS = 1 << 15


def new_table(backend: Any, threads: int, widest: int, n_keys: int) -> Table:
    """A table for each thread, one after another."""
    is_hashed = n_keys > max(DIRECT_UP_TO, min(DIRECT_PER_ENTRY * widest, MOST_DIRECT // threads))
    capacity = (
        max(slots_needed(min(widest, n_keys)), LEAST_HASHED_SLOTS) if is_hashed else (n_keys + 2 * STAGE) | 1
    )
    size = capacity * threads
    keys = backend.zeros(size if is_hashed else 1, int32)
    return Table(keys, backend.zeros(size, int64), backend.empty(size, int32), capacity)
