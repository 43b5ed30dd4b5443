"""Where a walk along arcs is certain to arrive. The arcs alone decide it, never rounded numbers."""

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import Array, Int64s, int64
from gpugraph.graph.compress import compress
from gpugraph.graph.csr import Csr, entries

BITS = 62


class Arrivals:
    """For each node, a bit for each target. A walk that meets a node without arcs out stays there."""

    def __init__(self, backend: Backend, arcs: Csr, targets: Array) -> None:
        """`targets` are distinct."""
        xp, columns = backend.xp, backend.xp.arange(targets.size)
        self._words, self._masks = columns // BITS, 1 << (columns % BITS)
        own = xp.zeros((arcs.n_rows, targets.size // BITS + 1), np.int64)
        own[targets, self._words] = self._masks
        reached = _spread(backend, arcs, own.copy(), xp.zeros(own.shape, np.int64), False)
        # A walk may miss a target if it can get, without passing it, to where it cannot be reached.
        self._missed = _spread(backend, arcs, ~reached & (2**BITS - 1), own, False)

    def may_miss(self, rows: slice) -> Array:
        return self._missed[rows].take(self._words, axis=1) & self._masks != 0

    def are_certain(self, column: int) -> Array:
        return self._missed[:, column // BITS] & (1 << column % BITS) == 0


def closed_classes(backend: Backend, arcs: Csr) -> Array:
    """For each node, the last node of its class if no walk can leave that, and otherwise -1."""
    xp, n = backend.xp, arcs.n_rows
    nodes, nothing = xp.arange(n, dtype=np.int64), xp.zeros((n, 1), np.int64)
    last = _spread(backend, arcs, nodes[:, None].copy(), nothing, True)
    least_last = n - _spread(backend, arcs, n - last, nothing, True)[:, 0]
    # A root reaches only nodes that lead back to it. Its class is whatever it reaches.
    roots = xp.where(least_last == nodes, nodes + 1, 0)
    rows, columns, _ = entries(backend, arcs)
    reverse = compress(backend, n, columns, rows, None)
    return _spread(backend, reverse, roots[:, None].copy(), nothing, True)[:, 0] - 1


def _spread(backend: Backend, arcs: Csr, values: Array, blocked: Array, greatest: bool) -> Array:
    """Give each node the union, or the greatest, of the values that it can reach, less its `blocked` bits."""
    changes, backwards = backend.xp.ones(1, np.int64), 0
    while int(changes[0]):
        changes.fill(0)
        shape = values.size, values.shape[1]
        _pull(backend, values.size, arcs, *shape, backwards, int(greatest), blocked, values, changes)
        backwards = 1 - backwards
    return values


@kernel()
def _pull(
    i: int,
    csr: Csr,
    size: int,
    width: int,
    backwards: int,
    greatest: int,
    blocked: Int64s,
    values: Int64s,
    changes: Int64s,
) -> None:
    """Values only grow, so it does not matter whether a neighbour's is old or new."""
    place = size - 1 - i if backwards != 0 else i
    v = place // width
    value = values[place]
    for e in range(csr.indptr[v], csr.indptr[v + 1]):
        other = values[place + (int64(csr.indices[e]) - v) * width]
        value = max(value, other) if greatest != 0 else value | (other & ~blocked[place])
    if value != values[place]:
        values[place] = value
        if changes[0] == 0:
            changes[0] = 1
