"""The passes of loopy belief propagation.

Rows are cut into runs so short that the product of a run's messages cannot underflow, and a node sums its
runs in logarithms. So no degree is too high, yet a pass takes no logarithm for an edge. Messages are stored
as reciprocals, since a sender divides its belief by them.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.kernel import kernel, panel_kernel
from gpugraph.backend.language import (
    Array,
    Float64s,
    Int32s,
    Int64s,
    Panel64,
    exp,
    int64,
    log,
    on_cpu,
    prefetch,
    widen,
)
from gpugraph.classify.sums import require_rows
from gpugraph.graph.csr import Csr
from gpugraph.graph.rearrange import batches, incoming_arcs
from gpugraph.linalg import panels

#: Stands for 0 in a compatibility matrix whose largest entry is 1. Its square is still a normal float.
FLOOR = 1e-140
LOG_FLOOR = math.log(FLOOR)
#: A change is measured relative to the probability that changes, or to this if that is less.
NEGLIGIBLE = 1e-12
LONGEST_RUN = 32
#: Powers of the compatibility matrix are held for about this many numbers at a time.
TABLE_SIZE = 1 << 20
LOOK_AHEAD = 16


class Shape(NamedTuple):
    """A row of q numbers is padded to `tiles` rows of a panel, which hold `pitch` numbers."""

    q: int
    tiles: int
    pitch: int


class Runs(NamedTuple):
    firsts: Int64s  # each node's first run. A labelled node has none, and any other at least one.
    starts: Int64s  # each run's first entry
    stops: Int64s


class Senders(NamedTuple):
    """Entry e of a node's row holds the message from `nodes[e]`, which got the one at `mirrors[e]`."""

    nodes: Int32s
    mirrors: Int64s
    last: int
    beliefs: Float64s
    heard: Float64s


class Powers(NamedTuple):
    """For the runs from `first` on, entry e uses the matrix numbered `kinds[(e - origin) & mask]`."""

    kinds: Int32s
    mask: int
    row_sums: Float64s
    first: int
    origin: int


class Evidence(NamedTuple):
    """What a node knows besides its messages: its log prior less its strength times `field`."""

    codes: Int32s
    log_priors: Float64s
    prior_pitch: int  # 0 if all nodes share one row
    strengths: Float64s
    field: Float64s


class Messages:
    """The messages and beliefs on a graph without loops. `logs` is the log of the compatibility matrix."""

    def __init__(self, backend: Backend, links: Csr, logs: Array, evidence: Evidence) -> None:
        xp, q, n = backend.xp, len(logs), links.n_rows
        self._width = 2 if q == 2 else panels.width_for(q)
        tiles = -(-q // self._width)
        self._shape = Shape(q, tiles, tiles * self._width)
        self._backend, self._links, self._logs, self.evidence = (
            backend,
            links,
            backend.asarray(logs),
            evidence,
        )
        weights, kinds = xp.unique(links.weights, return_inverse=True)
        least = max(float(weights[-1]) * logs.min(), LOG_FLOOR) - math.log(q)
        self._runs = _cut_into_runs(backend, links, evidence.codes, LOG_FLOOR / least)
        rows = (links.indices.size, self._runs.starts.size) * 2
        require_rows(backend, sum(rows) + 4 * n, self._shape.pitch)
        self._old, self._products, self._new, self._drifts = (
            backend.panel((count * tiles, self._width), np.float64) for count in rows
        )
        self._old.fill(q)
        self._new.fill(q)
        self._products.fill(1)
        self._drifts.fill(0)
        self._mirrors = incoming_arcs(backend, links).arcs
        self._padded_beliefs, self._changes = backend.panel((n, self._shape.pitch), np.float64), xp.zeros(n)
        self.beliefs = self._padded_beliefs[:, :q]
        self.beliefs[...] = evidence.codes[:, None] == xp.arange(q, dtype=np.int32)
        self._tables = None
        if weights.size == 1 or weights.size * q * q <= TABLE_SIZE:
            self._tables = self._powers(weights, kinds.astype(np.int32), links.weight_mask, 0, 0)
        self._gather()

    def step(self, damping: float) -> float:
        """Send every message, and update the beliefs. Returns the largest relative change before damping."""
        self._old, self._new = self._new, self._old
        nodes, outputs = self._links.indices, (self._new, self._products, self._drifts)
        senders = Senders(nodes, self._mirrors, nodes.size - 1, self._padded_beliefs, self._old)
        for count, powers in self._batches():
            _send(
                self._backend, count, self._runs, senders, self._shape, *powers, damping, self._old, *outputs
            )
        self._gather()
        return float(self._changes.max())

    def _gather(self) -> None:
        arrays = (self._products, self._drifts, self._padded_beliefs, self._changes)
        _believe(self._backend, self._links.n_rows, self._runs, self._shape, self.evidence, *arrays)

    def _batches(self) -> Iterator[tuple[int, tuple[Powers, Array]]]:
        """With many distinct weights, each entry gets a matrix of its own, a batch of runs at a time."""
        on, (_, starts, stops) = self._backend, self._runs
        if self._tables:
            yield starts.size, self._tables
            return
        work = stops - on.xp.concatenate([starts[:1], stops[:-1]])
        for first, count in batches(on, work, TABLE_SIZE // (self._shape.q * self._shape.pitch) + 1):
            origin = int(starts[first])
            weights = self._links.weights[origin : int(stops[first + count - 1])]
            yield count, self._powers(weights, on.xp.arange(weights.size, dtype=np.int32), -1, first, origin)

    def _powers(
        self, weights: Array, kinds: Array, mask: int, first: int, origin: int
    ) -> tuple[Powers, Array]:
        xp, (q, _, pitch) = self._backend.xp, self._shape
        tables, row_sums = (
            self._backend.panel((weights.size, q, pitch), np.float64),
            xp.empty(weights.size * q),
        )
        _raise(self._backend, weights.size, weights, self._logs, self._shape, tables, row_sums)
        return Powers(kinds, mask, row_sums, first, origin), tables.reshape(-1, self._width)


def _cut_into_runs(backend: Backend, links: Csr, codes: Array, longest: float) -> Runs:
    xp, length = backend.xp, int(min(max(longest, 1), LONGEST_RUN))
    firsts = backend.offsets(
        ((xp.diff(links.indptr) - 1).clip(0, None) // length + 1) * (codes < 0), codes.size
    )
    runs = xp.arange(int(firsts[-1]))
    nodes = xp.searchsorted(firsts, runs, "right") - 1
    starts = links.indptr[nodes] + (runs - firsts[nodes]) * length
    return Runs(firsts, starts, xp.minimum(starts + length, links.indptr[nodes + 1]))


@kernel()
def _raise(
    i: int, weights: Float64s, logs: Float64s, shape: Shape, tables: Float64s, row_sums: Float64s
) -> None:
    """The compatibility matrix to the power of a weight, padded with ones."""
    for a in range(shape.q):
        row = (i * shape.q + a) * shape.pitch
        total = 0.0
        for b in range(shape.q):
            if b < a and logs[a * shape.q + b] == logs[b * shape.q + a]:
                tables[row + b] = tables[(i * shape.q + b) * shape.pitch + a]
            else:
                tables[row + b] = exp(max(weights[i] * logs[a * shape.q + b], LOG_FLOOR))
            total += tables[row + b]
        for b in range(shape.q, shape.pitch):
            tables[row + b] = 1.0
        row_sums[i * shape.q + a] = total


@panel_kernel()
def _send(
    i: int,
    runs: Runs,
    senders: Senders,
    shape: Shape,
    powers: Powers,
    tables: Panel64,
    damping: float,
    old: Panel64,
    fresh: Panel64,
    products: Panel64,
    drifts: Panel64,
) -> None:
    """Renew a run's messages, and note their product and their largest relative change."""
    run = powers.first + i
    for tile in range(shape.tiles):
        product = widen(1)
        drift = widen(0)
        for e in range(runs.starts[run], runs.stops[run]):
            if on_cpu():
                _look_ahead(senders, shape, min(e + LOOK_AHEAD, senders.last), tile)
            matrix = int64(powers.kinds[(e - powers.origin) & powers.mask])
            # With a constant count the loop unrolls, which matters most where it is short.
            if shape.q == 2:
                message = _message(senders, e, powers, tables, matrix, 2, 2, 1, 0)
            elif shape.q == 3:
                message = _message(senders, e, powers, tables, matrix, 3, 4, 1, 0)
            elif shape.q == 4:
                message = _message(senders, e, powers, tables, matrix, 4, 4, 1, 0)
            else:
                message = _message(
                    senders, e, powers, tables, matrix, shape.q, shape.pitch, shape.tiles, tile
                )
            before = 1.0 / old[e * shape.tiles + tile]
            change = (message - before) * max(-old[e * shape.tiles + tile], widen(-1.0 / NEGLIGIBLE))
            drift = max(drift, max(change, -change))
            message = message * (1.0 - damping) + before * damping
            product *= message
            fresh[e * shape.tiles + tile] = 1.0 / message
        products[run * shape.tiles + tile] = product
        drifts[run * shape.tiles + tile] = drift


def _message(
    senders: Senders,
    e: int,
    powers: Powers,
    tables: Panel64,
    matrix: int,
    q: int,
    pitch: int,
    tiles: int,
    tile: int,
) -> Any:
    """The sender's belief, without what it heard from the receiver, times the edge's matrix."""
    belief = int64(senders.nodes[e]) * pitch
    heard = senders.mirrors[e] * pitch
    message = widen(0)
    total = 0.0
    for a in range(q):
        cavity = senders.beliefs[belief + a] * senders.heard[heard + a]
        message += cavity * tables[(matrix * q + a) * tiles + tile]
        total += cavity * powers.row_sums[matrix * q + a]
    return message * (1.0 / total)


def _look_ahead(senders: Senders, shape: Shape, e: int, tile: int) -> None:
    belief = int64(senders.nodes[e]) * shape.pitch + 16 * tile
    heard = senders.mirrors[e] * shape.pitch + 16 * tile
    prefetch(senders.beliefs, belief)
    prefetch(senders.heard, heard)
    if shape.q > 8:
        prefetch(senders.beliefs, belief + 8)
        prefetch(senders.heard, heard + 8)


@kernel()
def _believe(
    v: int,
    runs: Runs,
    shape: Shape,
    evidence: Evidence,
    products: Float64s,
    drifts: Float64s,
    beliefs: Float64s,
    changes: Float64s,
) -> None:
    """A class's weight is the exponential of its `logs`, times the `product` that has not joined them."""
    first = runs.firsts[v]
    stop = runs.firsts[v + 1]
    if first == stop:
        return
    row = v * shape.pitch
    top = -1e308
    change = 0.0
    for a in range(shape.q):
        logs = evidence.log_priors[v * evidence.prior_pitch + a] - evidence.strengths[v] * evidence.field[a]
        product = 1.0
        run = first
        while run < stop:
            product *= products[run * shape.pitch + a]
            change = max(change, drifts[run * shape.pitch + a])
            if product < FLOOR:
                logs += log(product)
                product = 1.0
            run += 1
        top = max(top, logs)
        beliefs[row + a] = logs
        products[first * shape.pitch + a] = product
    changes[v] = change
    total = 0.0
    for a in range(shape.q):
        gap = beliefs[row + a] - top
        weight = products[first * shape.pitch + a]
        if gap < 0.0:
            weight *= exp(gap)
        beliefs[row + a] = weight
        total += weight
    for a in range(shape.q):
        beliefs[row + a] = beliefs[row + a] / total
