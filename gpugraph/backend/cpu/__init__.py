"""The CPU backend: NumPy arrays, and kernels compiled by Numba."""

import math
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from gpugraph.backend.base import Backend, Item, Launch, Result, to_host
from gpugraph.backend.cpu import crew
from gpugraph.backend.cpu.crew import SHARED_FROM
from gpugraph.backend.cpu.loader import load
from gpugraph.backend.cpu.offsets import summer_of
from gpugraph.backend.cpu.pool import call_with_helpers, thread_count
from gpugraph.backend.cpu.tables import new_table
from gpugraph.backend.kernel import Kernel, QueueLength, Routine
from gpugraph.backend.language import Array, Table

#: Above this many entries, routines stay in Python, which notices Ctrl-C between launches.
COMPILED_UP_TO = 1 << 22
#: Enough for most routines. Pages that are never touched cost nothing.
ARENA_BYTES_PER_ENTRY = 160
MOST_ARENA_BYTES = 1 << 27
#: A launch returns to Python after this many items, also for the sake of Ctrl-C.
ITEMS_PER_CALL = 1 << 20
ENTRIES_PER_CALL = 1 << 25
CACHE_LINE = 64
SORTED_APART_FROM = 1 << 17


def _address(words: bytes) -> int:
    return id(words) + bytes.__basicsize__ - 1  # far faster than a cast by ctypes


def _halved(_: Backend, run: Array) -> tuple[Array, Array]:
    run.partition(middle := run.size // 2)
    return run[:middle], run[middle:]


class CpuBackend(Backend):
    """The CPU, set up for a job of about `size` entries."""

    name = "cpu"
    place = "host"
    xp = np

    def __init__(self, size: int, threads: int | None = None, stop: threading.Event | None = None) -> None:
        self.size = size
        self.threads = threads or (thread_count() if size >= SHARED_FROM else 1)
        self._stop = stop

    @property
    def sparse(self) -> Any:
        import scipy.sparse

        return scipy.sparse

    def panel(self, shape: tuple[int, ...], dtype: Any) -> Array:
        n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
        memory = np.empty(n_bytes + CACHE_LINE, np.uint8)
        return np.ndarray(shape, dtype, memory, -memory.ctypes.data % CACHE_LINE)

    def asarray(self, array: Array) -> Array:
        return np.ascontiguousarray(to_host(array))

    def launch(self, kernel: Kernel, count: int | QueueLength, arguments: Sequence[Any]) -> None:
        assert not isinstance(count, QueueLength)
        compiled = load(kernel)
        words = compiled.pack(*arguments)
        for start in range(0, count, ITEMS_PER_CALL):
            stop = min(start + ITEMS_PER_CALL, count)
            self._check_stop()
            if self.threads == 1 or kernel.contended:
                compiled.call(words, start, stop, 0)
            else:
                call_with_helpers(
                    self.threads, load(crew.lead), 0, compiled.address, _address(words), start, stop
                )

    def replayer(self, launches: list[Launch]) -> Callable[[int], None]:
        if any(kernel.contended or count > ITEMS_PER_CALL for kernel, count, _ in launches):
            return super().replayer(launches)
        packed = [
            (load(kernel), load(kernel).pack(*arguments), count) for kernel, count, arguments in launches
        ]
        table = np.array(
            [(kernel.address, _address(words), count) for kernel, words, count in packed], np.int64
        )
        at_once = ENTRIES_PER_CALL // (self.size + 1) + 1

        def replay(times: int, _in_use: Any = (launches, packed)) -> None:
            for done in range(0, times, at_once):
                self._check_stop()
                call_with_helpers(
                    self.threads, load(crew.replay), 0, table, len(table), min(at_once, times - done)
                )

        return replay

    def run(self, routine: Routine, arguments: Sequence[Any]) -> int:
        size = routine.size(*arguments)
        if size > COMPILED_UP_TO:
            return super().run(routine, arguments)
        self._check_stop()
        threads = self.threads if size >= SHARED_FROM else 1
        arena_bytes = min(ARENA_BYTES_PER_ENTRY * (size + 1000), MOST_ARENA_BYTES)
        return call_with_helpers(threads, load(routine), arena_bytes, *arguments)

    def _check_stop(self) -> None:
        if self._stop and self._stop.is_set():
            raise KeyboardInterrupt

    def map(self, job: Callable[[Backend, Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        items = list(items)
        threads = thread_count() if self.size * len(items) >= 2 * SHARED_FROM else 1
        if not 1 < threads <= len(items):
            yield from super().map(job, items)
            return
        # A job to a thread beats sharing each job: nothing passes between cores.
        from concurrent.futures import ThreadPoolExecutor

        stop = threading.Event()
        alone = CpuBackend(self.size, 1, stop)
        with ThreadPoolExecutor(threads, "gpugraph") as executor:
            try:
                yield from executor.map(lambda item: job(alone, item), items)
            finally:
                stop.set()

    def sort(self, keys: Array) -> None:
        """Halving at the median is several times cheaper than sorting, and gives each thread a run."""
        runs = [keys]
        while len(runs) < self.threads and runs[0].size >= SORTED_APART_FROM:
            runs = [half for halves in self.map(_halved, runs) for half in halves]
        list(self.map(lambda _, run: run.sort(), runs))

    def offsets(self, counts: Array, size: int) -> Array:
        counts = counts.view(np.uint8) if counts.dtype == bool else counts
        if counts.size != size or not (add_up := summer_of(counts)):
            return super().offsets(counts, size)
        offsets = np.empty(size + 1, np.int64)
        add_up(self, 1, counts, size, offsets)
        return offsets

    def table(self, widest: int, n_keys: int) -> Table:
        return new_table(self, self.threads, widest, n_keys)

    def free_memory(self) -> int:
        limits = [sys.maxsize]
        with suppress(AttributeError, ValueError):
            limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
        with suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
        return min(limits)
