"""Groups of nodes on which smooth vectors are nearly constant: the nodes of the next multigrid level.

Random vectors are smoothed a little. A node may lean on a neighbour if taking that neighbour's values would
add little to its energy (Livne and Brandt, 2012), which rules out weak edges and bridges between dense parts.
Roots are then chosen three such steps apart (Bell, Dalton and Olson, 2012), and the others join them.
"""

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.hashing import scramble
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import (
    Array,
    Float32s,
    Float64s,
    Int32s,
    Int64s,
    Uint8s,
    float64,
    int32,
    int64,
    lane,
    lanes,
    team_max,
    team_sum_float,
    uint8,
)
from gpugraph.graph.csr import Csr, row_length
from gpugraph.graph.subgraph import listed_row_length

N_TESTS = 8
MOST_ENERGY_RATIO = 2.5
#: A node that is left out belongs to no aggregate; every other key is positive.
LEFT_OUT, COVERED, ROOT = -1, 0, 1 << 62
UNJOINED = -2


def aggregate(backend: Backend, csr: Csr, tests: Array, left_out: Array) -> tuple[Array, int]:
    """Each node's aggregate, or -1 for those `left_out`; and the number of aggregates."""
    xp, n = backend.xp, csr.n_rows
    closeness, keys = xp.empty(csr.indices.size, np.uint8), xp.empty(n, np.int64)
    _rate_edges(
        backend, n, csr, tests.astype(np.float32, copy=False), left_out.view(np.uint8), closeness, keys
    )
    nearby, undecided = keys.copy(), xp.flatnonzero(keys > COVERED)
    while undecided.size:
        _spread_keys(backend, n, csr, closeness, keys, nearby)
        _choose_roots(backend, undecided.size, undecided, csr, closeness, nearby, keys)
        left = keys[undecided]
        undecided = undecided[(left != COVERED) & (left != ROOT)]
    roots = xp.flatnonzero(keys == ROOT)
    labels = xp.where(left_out, np.int32(-1), np.int32(UNJOINED))
    labels[roots] = xp.arange(roots.size, dtype=np.int32)
    for _ in range(2):
        joined = xp.empty_like(labels)
        _join(backend, n, csr, closeness, labels, joined)
        labels = joined
    return labels, roots.size


def independent_set(backend: Backend, csr: Csr, costs: Array, most: int) -> Array:
    """A mask of unlinked nodes that cost at most `most`, the cheapest first (Luby, 1986)."""
    n = csr.n_rows
    keys, spare = backend.xp.empty(n, np.int64), backend.xp.empty(n, np.int64)
    _draw_key(backend, n, costs.astype(np.float64, copy=False), most, n, keys)
    for _ in range(5):
        _outdo_neighbours(backend, n, csr, keys, spare)
        keys, spare = spare, keys
    return keys == ROOT


@kernel()
def _draw_key(v: int, costs: Float64s, most: int, salt: int, keys: Int64s) -> None:
    """Odd nodes come before even ones, which halves a chain that is numbered in order."""
    cost = int64(costs[v])
    rank = ((0xFFFF - min(cost, 0xFFFF)) << 13) | ((v & 1) << 12) | (scramble(salt, v) & 0xFFF)
    keys[v] = (rank << 32) + v + 1 if cost <= most else COVERED


@kernel(width=row_length)
def _outdo_neighbours(v: int, csr: Csr, keys: Int64s, after: Int64s) -> None:
    key = keys[v]
    if key != COVERED and key != ROOT:
        highest = key
        for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
            highest = max(highest, keys[csr.indices[e]])
        highest = team_max(highest)
        key = COVERED if highest == ROOT else ROOT if highest == key else key
    if lane() == 0:
        after[v] = key


def _distance(tests: Float32s, v: int, u: int) -> float:
    total = 0.0
    for j in range(N_TESTS):
        difference = float64(tests[v * N_TESTS + j] - tests[u * N_TESTS + j])
        total += difference * difference
    return total


@kernel(width=row_length)
def _rate_edges(v: int, csr: Csr, tests: Float32s, left_out: Uint8s, closeness: Uint8s, keys: Int64s) -> None:
    """Closeness is 0 where v may not lean on the neighbour. Keys favour hubs as roots, and are distinct."""
    energy = 0.0
    degree = 0.0
    for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
        weight = csr.weights[e & csr.weight_mask]
        if weight > 0.0 and csr.indices[e] != v:
            energy += weight * _distance(tests, v, int64(csr.indices[e]))
            degree += weight
    energy = team_sum_float(energy)
    degree = team_sum_float(degree)
    limit = MOST_ENERGY_RATIO * energy / max(degree, 1e-300) + 1e-300
    for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
        u = int64(csr.indices[e])
        margin = 0.0
        if csr.weights[e & csr.weight_mask] > 0.0 and u != v and left_out[u] == 0:
            margin = max(1.0 - _distance(tests, v, u) / limit, 0.0)
        closeness[e] = uint8(255.0 * margin)
    if lane() == 0:
        size_class = 1
        while row_length(v, csr) >> (2 * size_class + 2) > 0:
            size_class += 1
        keys[v] = LEFT_OUT if left_out[v] != 0 else (size_class << 56) | (scramble(1, v) >> 39 << 32) | v


def _highest(v: int, csr: Csr, closeness: Uint8s, keys: Int64s) -> int:
    highest = keys[v]
    for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
        highest = max(highest, keys[csr.indices[e]] * int64(closeness[e] != 0))
    return team_max(highest)


@kernel(width=row_length)
def _spread_keys(v: int, csr: Csr, closeness: Uint8s, keys: Int64s, nearby: Int64s) -> None:
    """A node that has seen a root, or nothing undecided, will see the same from now on."""
    if nearby[v] > COVERED and nearby[v] != ROOT:
        highest = _highest(v, csr, closeness, keys)
        if lane() == 0:
            nearby[v] = highest


@kernel(width=listed_row_length)
def _choose_roots(i: int, nodes: Int64s, csr: Csr, closeness: Uint8s, nearby: Int64s, keys: Int64s) -> None:
    v = nodes[i]
    highest = _highest(v, csr, closeness, nearby)
    if lane() == 0 and (highest == ROOT or highest == keys[v]):
        keys[v] = COVERED if highest == ROOT else ROOT


@kernel(width=row_length)
def _join(v: int, csr: Csr, closeness: Uint8s, labels: Int32s, joined: Int32s) -> None:
    best = -1
    if labels[v] == UNJOINED:
        for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
            label = int64(labels[csr.indices[e]])
            if closeness[e] != 0 and label >= 0:
                best = max(best, (int64(closeness[e]) << 32) | label)
    best = team_max(best)
    if lane() == 0:
        joined[v] = int32(best & 0xFFFFFFFF) if best >= 0 else labels[v]
