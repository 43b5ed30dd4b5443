"""Local moving: nodes join the neighbouring community that scores best, many at a time.

A sweep has several rounds, and each node has its turn in one of them, drawn anew every sweep. In a
round, the nodes that are awake choose against frozen labels, and then all their moves are made. So the
result depends on the salt alone, not on threads or timing.

Moves that are made together can undo each other, or merge two groups through a lone node between
them. So a node that enters or leaves a community of one bids for it, and only the highest bidder moves.
"""

import warnings
from typing import NamedTuple

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.hashing import draw_below, scramble
from gpugraph.backend.kernel import kernel, queue_length, routine
from gpugraph.backend.language import (
    Array,
    Int32s,
    Int64s,
    Table,
    Uint8s,
    atomic_add,
    atomic_max,
    int32,
    int64,
    lane,
    lanes,
    prefetch,
    push_if,
    sync,
    team_max,
    team_sum,
    uint8,
)
from gpugraph.backend.table import table_bits, table_extent, take, tally
from gpugraph.community.level import Level, Objective, Rows, penalty
from gpugraph.errors import ConvergenceWarning

#: From this sweep on every move needs a bid, so each gains exactly what it expects and none can cycle.
CAREFUL_FROM = 32
MOST_SWEEPS = 64
WORST_SCORE = -(1 << 62) - 1
ID_MASK = (1 << 31) - 1


class Moves(NamedTuple):
    labels: Int32s
    totals: Int64s  # the masses of the communities
    bounds: Int32s  # when refining, the communities that parts must stay within
    awake: Uint8s
    bids: Int64s  # the round in the high half, so that old bids need no clearing
    queue: Int32s  # this round's nodes
    targets: Int32s  # and their choices
    counts: Int64s  # for each sweep, its moves and then the length of each round's queue


class Plan(NamedTuple):
    salt: int
    round_bits: int  # a sweep has 2**round_bits rounds
    refining: int
    from_singletons: int


def move_nodes(
    backend: Backend, level: Level, salt: int, tolerance: float, start: tuple[Array, Array] | None = None
) -> tuple[Array, Array]:
    """Move nodes until a sweep moves at most `tolerance` of those that have edges.

    It starts from singletons, or from `start`, which it overwrites. Both that and the result are the
    labels, which lie below n, and the masses of the communities.
    """
    moves, plan = _prepare(backend, level, salt, start, None)
    table = backend.table(level.widest, level.n)
    enough = int(tolerance * level.n_linked)
    if _sweep(backend, table, level.rows, level.objective, moves, plan, MOST_SWEEPS, enough) > enough:
        message = f"local moving was still gaining after {MOST_SWEEPS} sweeps"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return moves.labels, moves.totals


def refine(backend: Backend, level: Level, salt: int, communities: Array) -> tuple[Array, Array]:
    """Split communities into connected parts: a node that is still alone joins the best part of its own."""
    moves, plan = _prepare(backend, level, salt, None, communities)
    _sweep(backend, backend.table(level.widest, level.n), level.rows, level.objective, moves, plan, 2, 0)
    return moves.labels, moves.totals


def _prepare(
    backend: Backend, level: Level, salt: int, start: tuple[Array, Array] | None, bounds: Array | None
) -> tuple[Moves, Plan]:
    xp, n = backend.xp, level.n
    labels, totals = start or (xp.arange(n, dtype=np.int32), level.objective.mass.copy())
    round_bits = TUNE["bits"] if n > 4096 else TUNE["small_bits"]
    moves = Moves(
        labels,
        totals,
        labels if bounds is None else bounds,
        xp.ones(n, np.uint8),
        xp.zeros(n, np.int64),
        xp.zeros((n >> round_bits) + 32, np.int32),
        xp.empty((n >> round_bits) + 1, np.int32),
        xp.zeros(MOST_SWEEPS * ((1 << round_bits) + 1), np.int64),
    )
    return moves, Plan(salt, round_bits, bounds is not None, start is None)


TUNE = {"bits": 3, "small_bits": 4}


@routine
def _sweep(
    backend: Backend, table: Table, rows: Rows, objective: Objective, moves: Moves, plan: Plan, most: int, enough: int
) -> int:
    """Sweep at most `most` times, until a sweep has only `enough` moves. Returns the last one's moves."""
    rounds = 1 << plan.round_bits
    groups = (objective.n + rounds - 1) >> plan.round_bits
    moved = 0
    for sweep in range(most):
        tallied = sweep * (rounds + 1)
        for now in range(tallied + 1, tallied + 1 + rounds):
            _call_up(backend, groups, objective, moves, plan, sweep, now)
            called = queue_length(backend, moves.counts, now, groups)
            _choose(backend, called, table, rows, objective, moves, plan, sweep, now)
            _settle(backend, called, objective, moves, plan, tallied, now)
        moved = int(moves.counts[tallied])
        if moved <= enough:
            break
    return moved


@kernel(contended=True)
def _call_up(group: int, objective: Objective, moves: Moves, plan: Plan, sweep: int, now: int) -> None:
    """Queue the node whose turn it is in a group of consecutive nodes, if it is awake."""
    turn = (now ^ (scramble(plan.salt + sweep, group) >> 32)) & ((1 << plan.round_bits) - 1)
    v = (group << plan.round_bits) + turn
    if v < objective.n:
        is_due = int64(moves.awake[v])
        if plan.refining != 0:
            is_due &= int64(moves.totals[moves.labels[v]] == objective.mass[v])
        push_if(is_due != 0, moves.queue, moves.counts, now, v)
        moves.awake[v] = uint8(_wakes_everyone(plan, sweep))


def _wakes_everyone(plan: Plan, sweep: int) -> bool:
    """So many nodes move in a first sweep that waking their neighbours one by one would be wasted."""
    return sweep == 0 and plan.from_singletons != 0 and plan.refining == 0


def _choose_width(i: int, rows: Rows, moves: Moves) -> int:
    v = moves.queue[i]
    return rows.indptr[v + 1] - rows.indptr[v]


@kernel(width=_choose_width)
def _choose(
    i: int, table: Table, rows: Rows, objective: Objective, moves: Moves, plan: Plan, sweep: int, now: int
) -> None:
    """Choose a community for the i-th node of the queue, bid if need be, and wake whom it would affect."""
    prefetch(rows.indptr, moves.queue[i + 8])
    prefetch(rows.indices, rows.indptr[moves.queue[i + 4]])
    prefetch(rows.weights, rows.indptr[moves.queue[i + 4]] & rows.weight_mask)
    v = int64(moves.queue[i])
    own = int64(moves.labels[v])
    target = _best_community(table, rows, objective, moves, plan, v, own, now)
    if lane() == 0:
        moves.targets[i] = int32(target)
    if target == own:
        return
    if lane() == 0:
        moves.awake[v] = uint8(1)  # to try again if it is outbid, or to look again if others came too
        if sweep >= CAREFUL_FROM or moves.totals[own] == objective.mass[v]:
            atomic_max(moves.bids, own, _bid(plan, v, now))
        if sweep >= CAREFUL_FROM or moves.totals[target] == 0 or moves.totals[target] == objective.mass[target]:
            atomic_max(moves.bids, target, _bid(plan, v, now))
    if plan.refining == 0 and not _wakes_everyone(plan, sweep):
        for e in range(rows.indptr[v] + lane(), rows.indptr[v + 1], lanes()):
            u = int64(rows.indices[e])
            moves.awake[u if moves.labels[u] != target else v] = uint8(1)


def _best_community(
    table: Table, rows: Rows, objective: Objective, moves: Moves, plan: Plan, v: int, own: int, now: int
) -> int:
    bits = table_bits(table, rows.indptr[v + 1] - rows.indptr[v])
    used = 0
    inside = 0
    for e in range(rows.indptr[v] + lane(), rows.indptr[v + 1], lanes()):
        community = int64(moves.labels[rows.indices[e]])
        # Most neighbours are in the node's own community, and lanes would queue for its slot.
        if lanes() > 1 and community == own:
            inside += rows.weights[e & rows.weight_mask]
        else:
            used = tally(table, bits, used, community, rows.weights[e & rows.weight_mask])
    sync()
    shuffle = scramble(plan.salt + now, v) & ID_MASK  # breaks ties
    top = WORST_SCORE
    best = -1
    for slot in range(lane(), table_extent(bits, used), lanes()):
        community, weight = take(table, slot)
        if community == own:
            inside += weight
        elif community >= 0 and (plan.refining == 0 or moves.bounds[community] == moves.bounds[v]):
            score = weight - penalty(objective, moves.totals, v, community, 0)
            if score > top or (score == top and (community ^ shuffle) > best):
                top = score
                best = community ^ shuffle
    peak = team_max(top)
    best = team_max(best if top == peak else -1)
    inside = team_sum(inside)
    # A gain within rounding error is no gain: nodes would trade places on it for ever.
    stay = inside - penalty(objective, moves.totals, v, own, 1) + (inside >> 40)
    if max(peak, stay) < 0:
        return _empty_community(objective, moves, plan, v, own, now)
    return best ^ shuffle if peak > stay else own


def _empty_community(objective: Objective, moves: Moves, plan: Plan, v: int, own: int, now: int) -> int:
    """An unused label for a node that is better off alone, or its own label if none turns up."""
    community = v
    for attempt in range(64):
        if moves.totals[community] == 0:
            return community
        community = draw_below(plan.salt + now, (v << 6) + attempt, objective.n)
    return own


def _bid(plan: Plan, v: int, now: int) -> int:
    """A number that no other node or round has."""
    return (now << 32) + (((v ^ (plan.salt & ID_MASK)) * 0x5BD1E995) & ID_MASK)


@kernel(contended=True)
def _settle(i: int, objective: Objective, moves: Moves, plan: Plan, tallied: int, now: int) -> None:
    """Make the i-th node's move, unless it was outbid."""
    v = int64(moves.queue[i])
    own = int64(moves.labels[v])
    target = int64(moves.targets[i])
    if target == own:
        return
    atomic_add(moves.counts, tallied, 1)
    bid = _bid(plan, v, now)
    if moves.bids[own] > bid or moves.bids[target] > bid:
        return
    moves.labels[v] = int32(target)
    for side in range(objective.sides):
        mass = objective.mass[side * objective.n + v]
        atomic_add(moves.totals, side * objective.n + own, -mass)
        atomic_add(moves.totals, side * objective.n + target, mass)
