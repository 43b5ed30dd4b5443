"""The one pool of helper threads."""

import atexit
import ctypes
import operator
import os
import struct
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from gpugraph.backend.cpu import crew
from gpugraph.backend.cpu.loader import Compiled, load
from gpugraph.errors import InputError

if sys.platform == "win32":
    _give_way = ctypes.windll.kernel32.SwitchToThread
else:
    _give_way = ctypes.CDLL(None).sched_yield

_chosen_threads: int | None = None
_is_alone = ContextVar("is_alone", default=False)
_pool: "Pool | None" = None
#: Held by the caller whom the helpers serve. Others work alone meanwhile, to the same result.
_leader = threading.Lock()


def set_threads(count: int | None) -> None:
    """Set how many CPU threads gpugraph uses. Results do not depend on it.

    `None` restores the default: `GPUGRAPH_THREADS`, or else every core this process may run on.
    """
    global _chosen_threads
    if count is not None and operator.index(count) < 1:
        raise InputError(f"the number of threads must be at least 1; got {count}")
    _chosen_threads = None if count is None else int(count)


@contextmanager
def one_thread() -> Iterator[None]:
    """Within this, the caller works without helpers."""
    token = _is_alone.set(True)
    try:
        yield
    finally:
        _is_alone.reset(token)


def thread_count() -> int:
    if _is_alone.get():
        return 1
    if _chosen_threads:
        return _chosen_threads
    if setting := os.environ.get("GPUGRAPH_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise InputError(f"GPUGRAPH_THREADS must be a whole number of at least 1; got {setting!r}")
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Arenas(threading.local):
    """Each thread keeps its scratch between routines: clearing new pages can take a quarter of a call."""

    def __init__(self) -> None:
        self._arena = np.empty(0, np.uint8), 0

    def at_least(self, n_bytes: int) -> tuple[Any, int]:
        """The memory and its address."""
        if self._arena[0].size < n_bytes:
            memory = np.empty(n_bytes, np.uint8)  # NumPy asks for huge pages, which are far cheaper to touch
            self._arena = memory, memory.ctypes.data
        return self._arena


_arenas = _Arenas()


class Pool:
    """Helpers that spin in compiled code while there is work, and sleep when there is none."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.board = np.zeros(crew.TICKETS + threads * crew.LINE, np.int64)
        self.board[crew.THREADS] = threads
        self.board[crew.YIELD] = ctypes.cast(_give_way, ctypes.c_void_p).value or 0
        self._board_address = self.board.ctypes.data
        self._alarms = [threading.Event() for _ in range(threads - 1)]
        self._helpers = [
            threading.Thread(target=self._help, args=(load(crew.serve), worker), name="gpugraph", daemon=True)
            for worker in range(1, threads)
        ]
        for helper in self._helpers:
            helper.start()

    def _help(self, serve: Compiled, worker: int) -> None:
        alarm = self._alarms[worker - 1]
        while alarm.wait() and not self.board[crew.CLOSED]:
            self.call(serve, 0, worker)
            alarm.clear()
            # A leader who came between the last spin and the clearing found the alarm still set.
            if self.board[crew.LEADING] or self.board[crew.CLOSED]:
                alarm.set()

    def call(self, routine: Compiled, arena_bytes: int, *arguments: Any) -> int:
        """Run a routine on this thread, with this pool's board."""
        arena, top = _arenas.at_least(arena_bytes)
        context = struct.pack("3q", self._board_address, top, top + arena.size)
        return routine.call(context + routine.pack(*arguments), 0, 0, 0)

    def wake(self) -> None:
        for alarm in self._alarms:
            if not alarm.is_set():
                alarm.set()

    def close(self) -> None:
        self.board[crew.CLOSED] = 1
        self.wake()
        for helper in self._helpers:
            helper.join()


_ALONE = Pool(1)


def call_with_helpers(threads: int, routine: Compiled, arena_bytes: int, *arguments: Any) -> int:
    """Run a compiled routine on the pool's board, or on a board without helpers if the pool is taken."""
    global _pool
    if threads == 1 or not _leader.acquire(blocking=False):
        return _ALONE.call(routine, arena_bytes, *arguments)
    try:
        if _pool is None or _pool.threads != threads:
            _close()
            _pool = Pool(threads)
        _pool.board[crew.LEADING] = 1
        _pool.wake()
        return _pool.call(routine, arena_bytes, *arguments)
    finally:
        if _pool:
            _pool.board[crew.LEADING] = 0
        _leader.release()


@atexit.register  # helpers must leave compiled code before it is unmapped
def _close() -> None:
    global _pool
    if _pool:
        _pool.close()
    _pool = None


def _forget_helpers() -> None:
    global _pool, _leader
    _pool, _leader = None, threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_helpers)
