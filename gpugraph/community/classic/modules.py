"""Local moving under the map equation, in the rounds and with the bids of `moving.py`.

A level's rows are flows, both ways together, and its masses the flows into nodes and, if it is directed,
out of them. With a module's border B (its rows' flow to other modules), inflow P and outflow O, twice its
exit is B + O - P, twice its entry is B + P - O, and twice the use of its codebook is B + P + O.
"""

from typing import NamedTuple

from gpugraph.backend import Backend
from gpugraph.backend.hashing import scramble
from gpugraph.backend.kernel import kernel, routine
from gpugraph.backend.language import (
    Int32s,
    Int64s,
    Table,
    atomic_add,
    float64,
    int64,
    lane,
    lanes,
    pick,
    prefetch,
    sync,
    team_max,
    team_max_float,
    team_sum,
)
from gpugraph.backend.table import (
    LOOK_AHEAD,
    Rows,
    clear,
    prefetch_row,
    table_bits,
    table_extent,
    take,
    tally,
)
from gpugraph.community.bids import ID_MASK, Bids, new_bids
from gpugraph.community.classic.logarithms import log_ratio, rise, x_log_x
from gpugraph.community.level import MOST_PENALTY, Level, Objective, entry_count
from gpugraph.community.moving import (
    MOST_SWEEPS,
    NOWHERE,
    RESUME,
    ROUND_BITS,
    ROUNDS,
    Communities,
    Plan,
    Turns,
    announce,
    call_up,
    empty_community,
    has_settled,
    isolate,
    new_turns,
    queued_degree,
    settle,
)
from gpugraph.metrics.flow import node_borders

#: The share of nodes that may still be moving when a level is left.
TOLERANCE = 0.02
#: A move must save this share of the node's flow, which is well above the error of `log_ratio`.
LEAST_GAIN = 1e-7
NEVER = 1e300


class Ledger(NamedTuple):
    nodes: Int64s  # as `node_borders` gives them
    borders: Int64s  # of the modules, and at n their sum
    origins: Int64s  # for each node, the last round in which it tried to move, and from where


@routine(size=entry_count)
def move_between_modules(
    backend: Backend, level: Level, communities: Communities, start: int, salt: int
) -> int:
    """`move_nodes`, for the codelength."""
    objective, n = level.objective, level.objective.n
    plan = Plan(start, communities.labels, salt)
    groups = (n + ROUNDS - 1) >> ROUND_BITS
    turns = new_turns(backend, level.rows, groups)
    bids, table = new_bids(backend, level, groups, salt), backend.table(level.widest, n)
    if start != RESUME:
        isolate(backend, n, objective, communities)
    nodes = node_borders(backend, level.rows, communities.labels, n)
    ledger = Ledger(nodes, backend.zeros(n + 1, int64), backend.zeros(n, int64))
    _open_ledger(backend, n, n, communities.labels, ledger)
    moving = 1.0
    for sweep in range(MOST_SWEEPS):
        moves = sweep * (ROUNDS + 1)
        for now in range(moves + 1, moves + 1 + ROUNDS):
            call_up(backend, groups, objective, communities, plan, turns, sweep, now)
            called = backend.queue_length(turns.counts, now, groups)
            _choose_module(
                backend,
                called,
                table,
                level.rows,
                objective,
                communities,
                plan,
                turns,
                bids,
                ledger,
                sweep,
                now,
            )
            settle(backend, called, objective, communities, turns, bids, sweep)
            _book_move(backend, called, level.rows, n, communities.labels, turns, ledger, now)
        before, moving = moving, int(turns.counts[moves]) / max(level.n_linked, 1)
        if has_settled(level, before, moving, TOLERANCE):
            return 0
    return 1


@kernel(contended=True)
def _open_ledger(v: int, n: int, labels: Int32s, ledger: Ledger) -> None:
    if ledger.nodes[v] > 0:
        atomic_add(ledger.borders, labels[v], ledger.nodes[v])
        atomic_add(ledger.borders, n, ledger.nodes[v])


def _codebook_rise(
    objective: Objective, totals: Int64s, ledger: Ledger, v: int, module: int, sign: int, widening: int
) -> float:
    """The change in a module's own terms as v joins it, or with a `sign` of -1 leaves it."""
    border = ledger.borders[module]
    inflow = totals[module]
    added = sign * objective.mass[v]
    if objective.sides == 1:
        return rise(border + 2 * inflow, widening + 2 * added) - 2.0 * rise(border, widening)
    surplus = totals[objective.n + module] - inflow
    extra = sign * objective.mass[objective.n + v] - added
    return (
        rise(border + 2 * inflow + surplus, widening + 2 * added + extra)
        - rise(border + surplus, widening + extra)
        - rise(border - surplus, widening - extra)
    )


@kernel(width=queued_degree)
def _choose_module(
    i: int,
    table: Table,
    rows: Rows,
    objective: Objective,
    communities: Communities,
    plan: Plan,
    turns: Turns,
    bids: Bids,
    ledger: Ledger,
    sweep: int,
    now: int,
) -> None:
    prefetch(rows.indptr, turns.queue[i + LOOK_AHEAD])
    prefetch_row(rows, int64(turns.queue[i + LOOK_AHEAD // 2]))
    v = int64(turns.queue[i])
    own = int64(communities.labels[v])
    target, gain = _best_module(table, rows, objective, communities, plan, ledger, v, now)
    if lane() == 0 and target != own and target != NOWHERE:
        ledger.origins[v] = (now << 32) + own
    announce(i, rows, objective, communities, plan, turns, bids, sweep, now, v, own, target, gain)


def _best_module(
    table: Table,
    rows: Rows,
    objective: Objective,
    communities: Communities,
    plan: Plan,
    ledger: Ledger,
    v: int,
    now: int,
) -> tuple[int, int]:
    """Where v should go, and what it would save."""
    own = int64(communities.labels[v])
    start = rows.indptr[v]
    stop = rows.indptr[v + 1]
    bits = table_bits(table, stop - start)
    used, kept = tally(
        table, bits, 0, rows, start + lane(), stop, lanes(), 0, communities.labels, own, ledger.borders, -1
    )
    sync()
    inside = team_sum(kept)
    degree = ledger.nodes[objective.n + v]
    index = ledger.borders[objective.n]
    if inside >= degree:
        clear(table, bits, used)
        return NOWHERE, 0
    # Costs are reckoned from the state in which v is in no module.
    stay = -_codebook_rise(objective, communities.totals, ledger, v, own, -1, 2 * inside - degree)
    alone = stay
    least_weight = 0.0
    if communities.totals[own] != objective.mass[v]:
        surplus = objective.mass[(objective.sides - 1) * objective.n + v] - objective.mass[v]
        alone = rise(index, 2 * inside) + x_log_x(degree + 2 * objective.mass[v] + surplus)
        alone -= x_log_x(degree + surplus) + x_log_x(degree - surplus)
        # A link saves at most about 2 ln(index / degree) a unit, so lighter ones cannot beat staying.
        least_weight = (alone - stay) / (2.0 * (log_ratio(index + degree, degree) + 1.0))
    shuffle = scramble(plan.salt + now, v) & ID_MASK  # breaks ties
    least = NEVER
    best = -1
    for slot in range(lane(), table_extent(bits, used), lanes()):
        module, weight = take(table, bits, slot)
        if float64(weight) > least_weight and module >= 0:
            cost = rise(index, 2 * (inside - weight))
            cost += _codebook_rise(objective, communities.totals, ledger, v, module, 1, degree - 2 * weight)
            best = pick(cost < least or (cost == least and (module ^ shuffle) > best), module ^ shuffle, best)
            least = min(least, cost)
    lowest = -team_max_float(-least)
    best = team_max(best if least == lowest else -1)
    gain = stay - min(lowest, alone)
    if gain <= LEAST_GAIN * float64(degree + objective.mass[v]):
        return own, 0
    target = best ^ shuffle if lowest <= alone else empty_community(objective, communities, plan, v, now)
    return target, int64(min(gain, MOST_PENALTY))


@kernel(width=queued_degree, contended=True)
def _book_move(i: int, rows: Rows, n: int, labels: Int32s, turns: Turns, ledger: Ledger, now: int) -> None:
    """Correct the borders for the i-th node's move. Where a neighbour stayed, it answers for both ends."""
    v = int64(turns.queue[i])
    target = int64(labels[v])
    own = _label_before(ledger, labels, v, now)
    if own == target:
        return
    left = 0
    joined = 0
    for e in range(rows.indptr[v] + lane(), rows.indptr[v + 1], lanes()):
        u = int64(rows.indices[e])
        before = _label_before(ledger, labels, u, now)
        weight = rows.weights[e & rows.weight_mask] << int64(before == labels[u])
        left += pick(before == own, weight, 0)
        joined += pick(labels[u] == target, weight, 0)
    left = team_sum(left)
    joined = team_sum(joined)
    if lane() == 0:
        atomic_add(ledger.borders, own, left - ledger.nodes[n + v])
        atomic_add(ledger.borders, target, ledger.nodes[n + v] - joined)
        atomic_add(ledger.borders, n, left - joined)


def _label_before(ledger: Ledger, labels: Int32s, v: int, now: int) -> int:
    return pick(ledger.origins[v] >> 32 == now, ledger.origins[v] & ID_MASK, int64(labels[v]))
