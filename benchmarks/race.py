"""Timing against the fastest of several peers, some of which would take hours."""

import multiprocessing
import statistics
import time
import warnings
from typing import Any, NamedTuple

from benchmarks.measure import PAUSE_SECONDS, reset_peak, resident_bytes, timed

#: A call longer than this is timed once.
REPEATED_BELOW = 8
HEATS = (0.3, 3)


class Outcome(NamedTuple):
    ours: float
    added_bytes: int
    our_quality: Any
    peer: str | None  # None if no peer gave an acceptable result within `theirs` seconds
    theirs: float
    their_quality: Any


def _in_child(connection, call, judge):
    warnings.simplefilter("ignore")
    connection.send("started")
    seconds, result = timed(call)
    connection.send(seconds)
    connection.send(judge(result))


def _within(limit, call, judge):
    """The seconds and the quality of a call, or None if it took longer than `limit` or failed."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    process = context.Process(target=_in_child, args=(theirs, call, judge), daemon=True)
    process.start()
    theirs.close()
    try:
        ours.recv()
        return (ours.recv(), ours.recv()) if ours.poll(limit) else None
    except EOFError:
        return None
    finally:
        process.kill()
        process.join()


def _fastest(peers, judge, limit):
    """Peers are tried under rising limits, and then under the best time so far. A quality of False fails."""
    peers, best = dict(peers), (limit, None, None)
    for heat in (*HEATS, limit):
        for name, call in list(peers.items()):
            allowed = min(heat, best[0])
            outcome = _within(allowed, call, judge)
            if outcome or allowed == best[0]:
                del peers[name]
            if outcome and outcome[1] is not False and outcome[0] < best[0]:
                best = outcome[0], name, outcome[1]
    return best


def race(ours, make_peers, judge, limit):
    """Our warm time, and the fastest peer's: medians of three turns each, unless they are long."""
    reset_peak()
    before = resident_bytes("VmRSS")
    first, result = timed(ours)
    added, quality = resident_bytes("VmHWM") - before, judge(result)
    del result
    peers = make_peers()
    theirs, peer, their_quality = _fastest(peers, judge, max(limit, 2 * first))
    repeated = {ours: [] if first < REPEATED_BELOW else None}
    if peer and theirs < REPEATED_BELOW:
        repeated[peers[peer]] = []
    for _ in range(3):
        for call, times in repeated.items():
            if times is not None:
                time.sleep(4 * PAUSE_SECONDS)
                with warnings.catch_warnings(action="ignore"):
                    times.append(timed(call)[0])
    theirs = statistics.median(repeated.get(peers.get(peer)) or [theirs])
    return Outcome(statistics.median(repeated[ours] or [first]), added, quality, peer, theirs, their_quality)
