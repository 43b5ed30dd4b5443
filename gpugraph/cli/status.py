"""Progress on standard error, shown only once work has proved long."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from gpugraph import progress

SILENT_SECONDS = 1.5
#: A log, unlike a terminal, gets a line this often at most.
LOG_SECONDS = 5.0


class Status:
    """What is being done: a task, and the step that the library last reported."""

    def __init__(self) -> None:
        self.started = time.perf_counter()
        self.done = threading.Event()
        self.begin("starting")

    def begin(self, task: str) -> None:
        self._task, self._step = task, ""

    def step(self, step: str) -> None:
        self._step = f": {step}"

    def __str__(self) -> str:
        return f"{self._task}{self._step} ({time.perf_counter() - self.started:.0f} s)"

    def show(self) -> None:
        if self.done.wait(SILENT_SECONDS):
            return
        if not sys.stderr.isatty():
            while not self.done.is_set():
                print(self, file=sys.stderr, flush=True)
                self.done.wait(LOG_SECONDS)
            return
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status(Text(str(self))) as spinner:
            while not self.done.wait(0.2):
                spinner.update(Text(str(self)))


@contextmanager
def shown_status(quiet: bool = False) -> Iterator[Status]:
    status = Status()
    if quiet:
        status.done.set()
    display = threading.Thread(target=status.show, daemon=True)
    display.start()
    try:
        with progress.listening(status.step):
            yield status
    finally:
        status.done.set()
        display.join()
