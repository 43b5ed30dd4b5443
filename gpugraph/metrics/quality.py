"""How well a partition fits a graph."""

from typing import Any

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import (
    Array,
    Float64s,
    Int32s,
    Int64s,
    atomic_add,
    float64,
    int64,
    lane,
    lanes,
    pick,
    team_sum_float,
)
from gpugraph.graph import Graph, as_graph
from gpugraph.graph.csr import Csr, row_length
from gpugraph.graph.labels import encode_for
from gpugraph.options import real_number

#: Shares of the total weight are added as multiples of 1 / WHOLE, so that their order cannot matter.
WHOLE = 2.0**60


def modularity(g: Any, labels: Any, *, resolution: float = 1.0, backend: str | None = None) -> float:
    """The share of the weight that lies inside communities, less `resolution` times its expectation.

    An undirected loop counts twice in its node's degree. A directed graph gets Leicht and Newman's
    directed modularity. A graph without edges scores 0.

    `labels` has one label a node, in node order or keyed by node name.

    >>> modularity(Graph.from_edges([0, 2], [1, 3]), ["a", "a", "b", "b"])
    0.5
    """
    resolution = real_number("resolution", resolution, 0)
    inside, expected = _terms_for(g, labels, backend)
    return inside - resolution * expected


def edge_contribution(g: Any, labels: Any, *, backend: str | None = None) -> float:
    """Modularity's first term: the share of the weight that lies inside communities."""
    return _terms_for(g, labels, backend)[0]


def degree_tax(g: Any, labels: Any, *, backend: str | None = None) -> float:
    """Modularity's second term, at resolution 1: the share that random edges of these degrees put inside."""
    return _terms_for(g, labels, backend)[1]


def modularity_of_codes(backend: Backend, g: Graph, labels: Array, k: int, resolution: float) -> float:
    """Modularity, for labels below k that are on the backend."""
    inside, expected = _terms(backend, g, labels, k)
    return inside - resolution * expected


def weigh_rows(backend: Backend, csr: Csr, labels: Array, loop_times: int) -> tuple[Array, Array]:
    """For each row, its weight inside its own community and in all."""
    inside, strengths = backend.xp.empty(csr.n_rows), backend.xp.empty(csr.n_rows)
    _weigh_rows(backend, csr.n_rows, csr, labels, loop_times, inside, strengths)
    return inside, strengths


def _terms_for(g: Any, labels: Any, backend: str | None) -> tuple[float, float]:
    g = as_graph(g)
    on = g.backend(backend)
    return _terms(on, g, encode_for(g, "labels", labels, on), g.n_nodes)


def _terms(backend: Backend, g: Graph, labels: Array, k: int) -> tuple[float, float]:
    if g.n_entries == 0:
        return 0.0, 0.0
    # In the symmetric rows every edge stands twice, so each end holds half of it.
    inside, volumes = _shares(backend, g.links(backend), labels, k, g.total_weight, 2)
    expected = volumes * volumes / 4
    if g.directed:
        _, leaving = _shares(backend, g.arcs(backend), labels, k, g.total_weight, 1)
        expected = leaving * (volumes - leaving)
    return inside / 2, float(expected.sum())


def _shares(
    backend: Backend, csr: Csr, labels: Array, k: int, total: float, loop_times: int
) -> tuple[float, Array]:
    """As shares of `total`: the entries inside communities, and each community's entries."""
    inside, strengths = weigh_rows(backend, csr, labels, loop_times)
    volumes = backend.xp.zeros(k, np.int64)
    _add_by_label(backend, csr.n_rows, labels, strengths, total, volumes)
    return float((inside / total).sum()), volumes / WHOLE


@kernel(width=row_length)
def _weigh_rows(
    v: int, csr: Csr, labels: Int32s, loop_times: int, inside: Float64s, strengths: Float64s
) -> None:
    own = labels[v]
    within = 0.0
    strength = 0.0
    if csr.weight_mask == 0:  # counting is three times as fast
        loops = 0
        mates = 0
        for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
            loops += int64(csr.indices[e] == v)
            mates += int64(labels[csr.indices[e]] == own)
        loops *= loop_times - 1
        within = csr.weights[0] * float64(mates + loops)
        strength = csr.weights[0] * float64(pick(lane() == 0, row_length(v, csr), 0) + loops)
    else:
        for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
            u = csr.indices[e]
            times = pick(u == v, loop_times, 1)
            strength += csr.weights[e] * float64(times)
            within += csr.weights[e] * float64(pick(labels[u] == own, times, 0))
    within = team_sum_float(within)
    strength = team_sum_float(strength)
    if lane() == 0:
        inside[v] = within
        strengths[v] = strength


@kernel(contended=True)
def _add_by_label(v: int, labels: Int32s, strengths: Float64s, total: float, volumes: Int64s) -> None:
    atomic_add(volumes, labels[v], int64(strengths[v] / total * WHOLE))
