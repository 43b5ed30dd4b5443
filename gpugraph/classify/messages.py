"""The passes of loopy belief propagation.

A node's evidence is summed in logarithms, so no degree can underflow it. A message is at least `FLOOR` over
the number of classes, so it is kept as probabilities, and a pass takes no logarithm for an edge.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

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
    fabs,
    int64,
    lane,
    lanes,
    log,
    on_cpu,
    prefetch,
    team_max_float,
    team_sum_float,
    widen,
)
from gpugraph.graph.csr import Csr, row_length
from gpugraph.graph.rearrange import incoming_arcs

#: Stands for 0 in a compatibility matrix whose largest entry is 1. Its square is still a normal float.
FLOOR = 1e-140
#: A change is measured relative to the probability that changes, plus this.
NEGLIGIBLE = 1e-12
#: The most columns that a CPU keeps in registers.
WIDEST_TILE = 48
#: Powers of the compatibility matrix are held for this many numbers at a time.
TABLE_SIZE = 1 << 21
LOOK_AHEAD = 12


class Shape(NamedTuple):
    """A row of q numbers is padded to `tiles` rows of a panel, which hold `pitch` numbers."""

    q: int
    tiles: int
    pitch: int


class Senders(NamedTuple):
    """Entry e of a node's row holds the message from `nodes[e]`, which got the one at `mirrors[e]`."""

    nodes: Int32s
    mirrors: Int64s
    last: int
    beliefs: Float64s
    heard: Float64s


class Powers(NamedTuple):
    """Item i, which is entry `first + i`, uses the matrix numbered `kinds[i & mask]`."""

    kinds: Int32s
    mask: int
    row_sums: Float64s
    first: int


class Evidence(NamedTuple):
    """What a node knows besides its messages: its label, or its log prior less its strength times `field`."""

    codes: Int32s
    log_priors: Float64s
    prior_pitch: int  # 0 if all nodes share one row
    strengths: Float64s
    field: Float64s


class Messages:
    """The messages and beliefs on a graph without loops. `logs` is the log of the compatibility matrix."""

    def __init__(self, backend: Backend, links: Csr, logs: Array, evidence: Evidence) -> None:
        xp, q, n = backend.xp, len(logs), links.n_rows
        tiles = -(-q // WIDEST_TILE)
        self._width = 2 if q == 2 else 4 * -(-q // (4 * tiles))
        self._shape = Shape(q, tiles, tiles * self._width)
        self._backend, self._links, self._logs, self.evidence = (
            backend,
            links,
            backend.asarray(logs),
            evidence,
        )
        self._mirrors = incoming_arcs(backend, links).arcs
        size = (max(links.indices.size, 1) * tiles, self._width)
        self._old, self._new = backend.panel(size, np.float64), backend.panel(size, np.float64)
        self._new.fill(1 / q)
        self._padded_beliefs, self._changes = backend.panel((n, self._shape.pitch), np.float64), xp.zeros(n)
        self.beliefs = self._padded_beliefs[:, :q]
        self.beliefs[...] = evidence.codes[:, None] == xp.arange(q, dtype=np.int32)
        weights, kinds = xp.unique(links.weights, return_inverse=True)
        self._tables = None
        if weights.size == 1 or weights.size * q * q <= TABLE_SIZE // 8:
            self._tables = self._powers(weights, kinds.astype(np.int32), links.weight_mask, 0)
        self._gather(self._new)

    def step(self, damping: float) -> float:
        """Send every message, and update the beliefs. Returns the largest relative change before damping."""
        self._old, self._new = self._new, self._old
        nodes = self._links.indices
        senders = Senders(nodes, self._mirrors, nodes.size - 1, self._padded_beliefs, self._old)
        for count, (powers, tables) in self._batches():
            _send(self._backend, count, senders, self._shape, powers, tables, damping, self._old, self._new)
        self._gather(self._old)
        return float(self._changes.max()) / (1 - damping)

    def _gather(self, old: Array) -> None:
        arrays = (old, self._new, self._padded_beliefs, self._changes)
        _believe(self._backend, self._links.n_rows, self._links, self._shape, self.evidence, *arrays)

    def _batches(self) -> Iterator[tuple[int, tuple[Powers, Array]]]:
        if self._tables:
            yield self._links.indices.size, self._tables
            return
        size = TABLE_SIZE // (self._shape.q * self._shape.pitch) + 1
        for first in range(0, self._links.indices.size, size):
            weights = self._links.weights[first : first + size]
            kinds = self._backend.xp.arange(weights.size, dtype=np.int32)
            yield weights.size, self._powers(weights, kinds, -1, first)

    def _powers(self, weights: Array, kinds: Array, mask: int, first: int) -> tuple[Powers, Array]:
        xp, (q, _, pitch) = self._backend.xp, self._shape
        tables = xp.zeros((weights.size, q, pitch))
        tables[:, :, :q] = xp.exp((weights[:, None, None] * self._logs).clip(math.log(FLOOR), None))
        return Powers(kinds, mask, tables @ xp.ones(pitch), first), tables.reshape(-1, self._width)


@panel_kernel()
def _send(
    i: int,
    senders: Senders,
    shape: Shape,
    powers: Powers,
    tables: Panel64,
    damping: float,
    old: Panel64,
    fresh: Panel64,
) -> None:
    """The sender's belief, without what it heard from the receiver, times the edge's matrix."""
    e = powers.first + i
    if on_cpu():
        ahead = min(e + LOOK_AHEAD, senders.last)
        for line in range(0, shape.pitch, 8):
            prefetch(senders.beliefs, int64(senders.nodes[ahead]) * shape.pitch + line)
            prefetch(senders.heard, senders.mirrors[ahead] * shape.pitch + line)
    belief = int64(senders.nodes[e]) * shape.pitch
    heard = senders.mirrors[e] * shape.pitch
    matrix = int64(powers.kinds[i & powers.mask]) * shape.q
    for tile in range(shape.tiles):
        message = widen(0)
        total = 0.0
        for a in range(shape.q):
            cavity = senders.beliefs[belief + a] / senders.heard[heard + a]
            message += cavity * tables[(matrix + a) * shape.tiles + tile]
            total += cavity * powers.row_sums[matrix + a]
        place = e * shape.tiles + tile
        fresh[place] = message * ((1.0 - damping) / total) + old[place] * damping


@kernel(width=row_length)
def _believe(
    v: int,
    csr: Csr,
    shape: Shape,
    evidence: Evidence,
    old: Float64s,
    fresh: Float64s,
    beliefs: Float64s,
    changes: Float64s,
) -> None:
    if evidence.codes[v] >= 0:
        return
    row = v * shape.pitch
    top = -1e308
    change = 0.0
    for a in range(shape.q):
        logs = 0.0
        product = 1.0
        for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
            message = fresh[e * shape.pitch + a]
            product *= message
            if product < FLOOR:
                logs += log(product)
                product = 1.0
            difference = fabs(message - old[e * shape.pitch + a])
            if difference > change * (message + NEGLIGIBLE):
                change = difference / (message + NEGLIGIBLE)
        logs = team_sum_float(logs + log(product))
        logs += evidence.log_priors[v * evidence.prior_pitch + a] - evidence.strengths[v] * evidence.field[a]
        top = max(top, logs)
        if lane() == 0:
            beliefs[row + a] = logs
    change = team_max_float(change)
    if lane() == 0:
        changes[v] = change
        total = 0.0
        for a in range(shape.q):
            gap = beliefs[row + a] - top
            beliefs[row + a] = exp(gap) if gap > -690.0 else 0.0  # subnormal floats are slow
            total += beliefs[row + a]
        for a in range(shape.q):
            beliefs[row + a] = beliefs[row + a] / total
