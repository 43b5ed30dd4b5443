"""The cuts between the first nodes of an order and the rest."""

from typing import NamedTuple

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import Array, Float64s, Int32s, lane, lanes, team_sum_float
from gpugraph.graph.csr import Csr, row_length


class Cuts(NamedTuple):
    """Weights across cuts, and the volumes on either side of them."""

    weights: Array
    first: Array
    rest: Array

    def conductance(self, backend: Backend) -> Array:
        return _ratio(backend, self.weights, backend.xp.minimum(self.first, self.rest))

    def normalized_cut(self, backend: Backend) -> Array:
        return _ratio(backend, self.weights, self.first) + _ratio(backend, self.weights, self.rest)


def _ratio(backend: Backend, weights: Array, volumes: Array) -> Array:
    return weights / backend.xp.where(volumes > 0, volumes, 1.0)


def sweep(backend: Backend, links: Csr, volumes: Array, order: Array) -> Cuts:
    """The n - 1 cuts. Each is summed from its lighter side, so that rounding is small beside its volume."""
    xp, n = backend.xp, links.n_rows
    ranks = xp.empty(n, np.int32)
    ranks[order] = xp.arange(n, dtype=np.int32)
    changes, volumes = _changes(backend, links, ranks)[order], volumes[order]
    first, rest = volumes.cumsum()[:-1], volumes[::-1].cumsum()[-2::-1]
    weights = xp.where(first <= rest, changes.cumsum()[:-1], -changes[::-1].cumsum()[-2::-1])
    return Cuts(xp.maximum(weights, 0), first, rest)


def cut_of(backend: Backend, links: Csr, volumes: Array, in_rest: Array) -> Cuts:
    weight = _changes(backend, links, in_rest.astype(np.int32))[~in_rest].sum()
    return Cuts(weight, volumes[~in_rest].sum(), volumes[in_rest].sum())


def _changes(backend: Backend, links: Csr, ranks: Array) -> Array:
    changes = backend.xp.empty(links.n_rows)
    _weigh_later_against_earlier(backend, links.n_rows, links, ranks, changes)
    return changes


@kernel(width=row_length)
def _weigh_later_against_earlier(v: int, csr: Csr, ranks: Int32s, changes: Float64s) -> None:
    change = 0.0
    for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
        rank = ranks[csr.indices[e]]
        sign = (1.0 if rank > ranks[v] else 0.0) - (1.0 if rank < ranks[v] else 0.0)
        change += sign * csr.weights[e & csr.weight_mask]
    change = team_sum_float(change)
    if lane() == 0:
        changes[v] = change
