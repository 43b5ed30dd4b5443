"""What a node sees of its neighbours' classes."""

from collections.abc import Callable, Sequence

import numpy as np

from gpugraph.backend import Backend, to_host
from gpugraph.backend.hashing import scramble
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import Array, Uint8s, int64, lane, lanes, team_max, uint8
from gpugraph.classify.known import one_hot
from gpugraph.classify.sums import normalised, product
from gpugraph.errors import InputError
from gpugraph.graph import Graph
from gpugraph.graph.csr import Csr, row_length
from gpugraph.graph.rearrange import incoming_arcs, without_loops
from gpugraph.options import one_of

#: From the weight of each class among a node's neighbours. Classes that tie share the mode.
SUMMARIES: dict[str, Callable[[Array], Array]] = {
    "count": lambda counts: counts,
    "proportion": lambda counts: normalised(counts.copy()),
    "mode": lambda counts: normalised(counts * (counts == counts.max(axis=1, keepdims=True))),
    "presence": lambda counts: (counts > 0).astype(np.float64),
}


class Summaries:
    """Takes and gives host arrays, and works on the backend. A loop would show a node its own label."""

    def __init__(self, g: Graph, backend: Backend, kinds: str | Sequence[str], q: int) -> None:
        kinds = [kinds] if isinstance(kinds, str) else kinds
        self._kinds = [SUMMARIES[one_of("summaries", kind, tuple(SUMMARIES))] for kind in kinds]
        if not self._kinds:
            raise InputError(f"summaries must name one or more of {', '.join(SUMMARIES)}")
        self._backend, self._q = backend, q
        self._directions = [arcs := without_loops(backend, g.arcs(backend))]
        if g.directed:
            indptr, sources, order = incoming_arcs(backend, arcs)
            weights = arcs.weights[order] if arcs.weight_mask else arcs.weights
            self._directions.append(Csr(indptr, sources, weights, arcs.weight_mask))
        self.n_blocks = len(self._kinds) * len(self._directions)

    def __call__(self, codes: Array) -> Array:
        """A column for each direction, kind and class, in that order."""
        on = self._backend
        members = one_hot(on, on.asarray(codes), self._q)
        counts = [product(on, rows, members) for rows in self._directions]
        return to_host(on.xp.concatenate([kind(count) for count in counts for kind in self._kinds], axis=1))

    def first_among_neighbours(self, moves: Array) -> Array:
        """The nodes of a mask that come before all their neighbours in it, in a fixed random order."""
        wishes = self._backend.asarray(moves.view(np.uint8))
        granted = wishes.copy()
        for rows in self._directions:
            _give_way(self._backend, rows.n_rows, rows, wishes, granted)
        return to_host(granted).view(bool)


@kernel(width=row_length)
def _give_way(v: int, csr: Csr, wishes: Uint8s, granted: Uint8s) -> None:
    if wishes[v] == 0:
        return
    outranked = 0
    for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
        u = int64(csr.indices[e])
        if wishes[u] == 1 and scramble(0, u) < scramble(0, v):
            outranked = 1
    outranked = team_max(outranked)
    if outranked == 1 and lane() == 0:
        granted[v] = uint8(0)
