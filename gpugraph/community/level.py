"""One level of the multilevel search: a graph in fixed point, with its objective built in.

Every objective here scores a node v in a community C as

    weight(v, C) - pull[v] * (the sum of mass over the rest of C).

For modularity a mass is a degree, and for CPM it is a count of nodes. Directed modularity has two such
terms, which pair out-degrees with in-degrees. Weights and masses are integers, so no sum depends on
the order of its terms, and every processor makes the same moves.
"""

from typing import Any, NamedTuple

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import (
    Float64s,
    Int64s,
    Uint8s,
    atomic_add,
    atomic_max,
    float64,
    int64,
    lane,
    lanes,
    team_sum,
    uint8,
)
from gpugraph.backend.table import Rows
from gpugraph.floats import unit_near
from gpugraph.graph.csr import Csr, row_length

#: All the weights of a level add up to less than 2**TOTAL_BITS.
TOTAL_BITS = 61
MOST_PENALTY = 2.0**TOTAL_BITS


class Objective(NamedTuple):
    """With two `sides`, `mass` and `pull` hold a second value for node v at n + v."""

    n: int
    sides: int
    mass: Int64s  # at least 1, so that only an empty community has none
    pull: Float64s


class Level(NamedTuple):
    rows: Rows
    objective: Objective
    #: Row v, and pull[v], are in units 2**shifts[v] times finer than the masses, so that a node whose
    #: edges are all light still tells them apart. Only the first level has any.
    shifts: Uint8s
    #: The pull of one unit of mass.
    rate: float
    is_cpm: int
    widest: int
    n_entries: int
    n_linked: int  # the nodes that have edges


def entry_count(level: Level, *_: Any) -> int:
    """The size of a routine that works on a level."""
    return level.n_entries + level.objective.n


def penalty(objective: Objective, totals: Int64s, v: int, community: int, is_member: int) -> int:
    """The second term of the score of v in `community`, whose masses add up to `totals`."""
    others = totals[community] - is_member * objective.mass[v]
    cost = int64(min(objective.pull[v] * float64(others), MOST_PENALTY))
    if objective.sides == 2:
        others = totals[objective.n + community] - is_member * objective.mass[objective.n + v]
        cost += int64(min(objective.pull[objective.n + v] * float64(others), MOST_PENALTY))
    return cost


def level_of(
    backend: Backend, rows: Rows, n: int, sides: int, mass: Int64s, rate: float, is_cpm: int
) -> Level:
    """A level whose rows are all in the units of its masses."""
    objective = Objective(n, sides, mass, backend.empty(sides * n, float64))
    census = backend.zeros(2, int64)
    _survey_node(backend, n, rows.indptr, objective, rate, census)
    widest, n_isolated = int(census[0]), int(census[1])
    return Level(
        rows, objective, backend.zeros(n, uint8), rate, is_cpm, widest, int(rows.indptr[n]), n - n_isolated
    )


@kernel(contended=True)
def _survey_node(v: int, indptr: Int64s, objective: Objective, rate: float, census: Int64s) -> None:
    for side in range(objective.sides):
        opposite = objective.sides - 1 - side
        objective.pull[side * objective.n + v] = rate * float64(objective.mass[opposite * objective.n + v])
    degree = indptr[v + 1] - indptr[v]
    if degree > census[0]:
        atomic_max(census, 0, degree)
    if degree == 0:
        atomic_add(census, 1, 1)


def first_level(
    backend: Backend, links: Csr, arcs: Csr | None, has_loops: bool, cpm: bool, resolution: float
) -> Level:
    """A graph with edges, in fixed point. `arcs` is given if it is directed."""
    xp, n = backend.xp, links.n_rows
    least, most = (
        (float(links.weights.min()), float(links.weights.max())) if links.weight_mask else (1.0, 1.0)
    )
    sides = 1 if arcs is None else 2
    is_uniform = least == most and not has_loops and sides == 1
    # Both factors are exact, and neither overflows however large or small the weights are.
    top = most if is_uniform else float(unit_near(most))
    scale = 2.0 ** (TOTAL_BITS - 2 - (links.indices.size + n).bit_length())
    if is_uniform:
        rows = Rows(links.indptr, links.indices, xp.full(1, int(scale), np.int64), 0)
        mass = xp.maximum((links.indptr[1:] - links.indptr[:-1]) * int(scale), 1)
    else:
        rows = Rows(links.indptr, links.indices, xp.empty_like(links.indices, np.int64), -1)
        shifts, fine_mass = xp.empty(n, np.uint8), xp.empty((sides, n), np.int64)
        _to_fixed_point(
            backend, n, links, arcs or links, sides, n, top, scale, rows.weights, shifts, fine_mass
        )
        mass = xp.maximum(fine_mass >> shifts, 1).ravel()
    if cpm:
        mass, rate = xp.ones(n, np.int64), min(sides * resolution / top * scale, MOST_PENALTY)
    else:
        rate = min(resolution / float(mass[:n].sum()), MOST_PENALTY)
    level = level_of(backend, rows, n, mass.size // n, mass, rate, cpm)
    if is_uniform:
        return level
    paired = xp.left_shift(mass, shifts) if cpm else fine_mass[::-1].ravel()
    return level._replace(objective=level.objective._replace(pull=paired * rate), shifts=shifts)


def _link_count(v: int, links: Csr) -> int:
    return row_length(v, links)


def _units(csr: Csr, e: int, top: float, scale: float) -> int:
    return max(int64(csr.weights[e & csr.weight_mask] / top * scale), 1)


@kernel(width=_link_count)
def _to_fixed_point(
    v: int,
    links: Csr,
    arcs: Csr,
    sides: int,
    n: int,
    top: float,
    scale: float,
    weights: Int64s,
    shifts: Uint8s,
    fine_mass: Int64s,
) -> None:
    """Scale row v as far as it can go, and sum its degree, or its out-degree and in-degree."""
    bound = 0
    for e in range(links.indptr[v] + lane(), links.indptr[v + 1], lanes()):
        bound += 2 * (_units(links, e, top, scale) + 1)
    bound = max(team_sum(bound), 1)
    shift = 0
    while (bound << shift) < (1 << (TOTAL_BITS - 1)):
        shift += 1
    fine = scale * float64(1 << shift)
    degree = 0
    for e in range(links.indptr[v] + lane(), links.indptr[v + 1], lanes()):
        weight = _units(links, e, top, fine)
        is_loop = links.indices[e] == v
        degree += 2 * weight if is_loop else weight
        weights[e] = 1 if is_loop else weight  # a loop moves with its node, so it draws it nowhere
    degree = team_sum(degree)
    leaving = degree
    if sides == 2:
        leaving = 0
        for e in range(arcs.indptr[v] + lane(), arcs.indptr[v + 1], lanes()):
            leaving += _units(arcs, e, top, fine)
        leaving = team_sum(leaving)
    if lane() == 0:
        shifts[v] = uint8(shift)
        fine_mass[v] = leaving
        if sides == 2:
            fine_mass[n + v] = max(degree - leaving, 0)
