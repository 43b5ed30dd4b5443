"""How threads share a launch, in compiled code.

The leader posts a job on a board and splits its chunks evenly among the threads. Each takes its own
chunks, then the others', so a job never waits for a helper that is asleep or has lost its core.
"""

from gpugraph.backend.kernel import Routine, blank
from gpugraph.backend.language import Int64s, atomic_add

# The board. What different threads write lies on different cache lines.
LINE = 16
THREADS, YIELD, LEADING, CLOSED = range(4)
ENTRY, WORDS, START, STOP, CHUNK, CHUNKS_EACH = range(LINE, LINE + 6)
PENDING = 2 * LINE
TICKETS = 3 * LINE

#: Below this many entries, passing cache lines to helpers costs more than their help gives.
SHARED_FROM = 30_000
CHUNKS_PER_THREAD = 16
SPINS_PER_YIELD = 2048
#: A helper with nothing to do goes to sleep after about a millisecond.
IDLE_SPINS = 400 * SPINS_PER_YIELD


#: call_entry(address, words, start, stop, worker) calls a kernel or routine: all have that C signature.
call_entry, call_void = blank(), blank()
atomic_load, atomic_store = blank(), blank()
#: The board, given the `backend` of a compiled routine.
board_of = blank()


def _spin(board: Int64s, spins: int) -> int:
    if (spins + 1) & (SPINS_PER_YIELD - 1) == 0:
        call_void(board[YIELD])
    return spins + 1


def _take_chunks(board: Int64s, worker: int) -> None:
    owner = worker
    for _ in range(board[THREADS]):
        ticket = TICKETS + owner * LINE
        while atomic_load(board, ticket) > 0:
            left = atomic_add(board, ticket, -1)
            # Only a ticket keeps the job on the board: read the job after taking one.
            if left > 0:
                start = board[START] + ((owner + 1) * board[CHUNKS_EACH] - left) * board[CHUNK]
                call_entry(board[ENTRY], board[WORDS], start, min(start + board[CHUNK], board[STOP]), worker)
                atomic_add(board, PENDING, -1)
        owner = owner + 1 if owner + 1 < board[THREADS] else 0


def share(board: Int64s, entry: int, words: int, start: int, stop: int) -> None:
    """Run the items from `start` to `stop`, with whichever helpers are awake."""
    threads = board[THREADS]
    if threads == 1 or stop - start < 2:
        call_entry(entry, words, start, stop, 0)
        return
    chunk = (stop - start) // (threads * CHUNKS_PER_THREAD) + 1
    chunks_each = (stop - start - 1) // (threads * chunk) + 1
    board[ENTRY] = entry
    board[WORDS] = words
    board[START] = start
    board[STOP] = stop
    board[CHUNK] = chunk
    board[CHUNKS_EACH] = chunks_each
    atomic_store(board, PENDING, threads * chunks_each)
    for owner in range(threads):
        atomic_store(board, TICKETS + owner * LINE, chunks_each)
    _take_chunks(board, 0)
    spins = 0
    while atomic_load(board, PENDING) > 0:
        spins = _spin(board, spins)


@Routine
def lead(backend: Int64s, entry: int, words: int, start: int, stop: int) -> int:
    """A launch from Python."""
    share(board_of(backend), entry, words, start, stop)
    return 0


@Routine
def replay(backend: Int64s, launches: Int64s, count: int, times: int) -> int:
    """Several launches from Python, each given as its entry, its words and its number of items."""
    for _ in range(times):
        for i in range(count):
            share(board_of(backend), launches[3 * i], launches[3 * i + 1], 0, launches[3 * i + 2])
    return 0


@Routine
def serve(backend: Int64s, worker: int) -> int:
    """Help with every job that is posted, until none has come for a while."""
    board = board_of(backend)
    spins = 0
    while atomic_load(board, CLOSED) == 0 and (spins < IDLE_SPINS or atomic_load(board, LEADING) != 0):
        if atomic_load(board, TICKETS + worker * LINE) > 0:
            _take_chunks(board, worker)
            spins = 0
        spins = _spin(board, spins)
    return 0
