"""Local moving: nodes join the neighbouring community that scores best, many at a time.

A sweep has four rounds, and each node has its turn in one of them, drawn anew every sweep. In a
round, the nodes that are awake choose against frozen labels, and then all their moves are made. So the
result depends on the salt alone, not on threads or timing. Bids settle which moves may be made together.
"""

from typing import NamedTuple

from gpugraph.backend import Backend
from gpugraph.backend.hashing import draw_below, scramble, shuffled
from gpugraph.backend.kernel import kernel, routine
from gpugraph.backend.language import (
    Int32s,
    Int64s,
    Table,
    Uint8s,
    atomic_add,
    int32,
    int64,
    lane,
    lanes,
    on_cpu,
    pick,
    prefetch,
    push_if,
    sync,
    team_max,
    team_sum,
    uint8,
)
from gpugraph.backend.table import (
    LOOK_AHEAD,
    Rows,
    prefetch_row,
    row_size,
    table_bits,
    table_extent,
    take,
    tally,
)
from gpugraph.community.bids import CAREFUL_FROM, ID_MASK, Bids, is_outbid, new_bids, place_bids
from gpugraph.community.level import Level, Objective, entry_count, penalty

#: More rounds give no better communities, and a GPU pays for each in launches.
ROUND_BITS = 2
ROUNDS = 1 << ROUND_BITS
MOST_SWEEPS = 64
#: Moving ends when only this share of the nodes wants to move, however slowly the share is falling.
SETTLED = 0.005
#: A level of at most this many nodes is swept until none moves: each of them weighs much, and costs little.
FEW_NODES = 256
#: The second sweep is for the nodes that were outbid in the first.
REFINING_SWEEPS = 2
#: One move can undo a lead of so many edges.
SLIM_LEAD = 2
#: What a byte holds.
MOST_LEAD = 255
#: A call uses salts up to this far above its own.
SALTS_USED = 1 << 12
WORST_SCORE = -(1 << 62) - 1

# A node's state. INTERIOR is asleep with all its neighbours in its own community.
ASLEEP, AWAKE, INTERIOR = range(3)
# Where moving starts: from given communities, from singletons, or from singletons that stay within bounds.
# To ADOPT is to REFINE from given communities, and to CONTINUE is to RESUME sweeps that had not settled.
CONTINUE, RESUME, AFRESH, REFINE, ADOPT = range(5)
#: The target of a node that has no other community in sight.
NOWHERE = -1


class Communities(NamedTuple):
    labels: Int32s  # below n
    totals: Int64s  # the communities' masses, laid out like the nodes'
    states: Uint8s


class Plan(NamedTuple):
    start: int
    bounds: Int32s  # to REFINE, the communities that the parts stay within
    salt: int


class Turns(NamedTuple):
    queue: Int32s  # this round's nodes
    targets: Int32s  # their choices
    counts: Int64s  # for each sweep, its movers and then the length of each round's queue
    leads: Uint8s  # by how many edges this round's nodes prefer to stay; 0 if edges differ in weight
    last_leads: Uint8s  # of every node, as they were before this round
    edge_bits: int  # the base-2 logarithm of an edge's weight


def new_communities(backend: Backend, objective: Objective) -> Communities:
    """Room for a level's communities; all have no mass."""
    n = objective.n
    return Communities(
        backend.empty(n, int32), backend.zeros(objective.sides * n, int64), backend.empty(n, uint8)
    )


def new_turns(backend: Backend, rows: Rows, groups: int) -> Turns:
    queue, targets = backend.zeros(groups + LOOK_AHEAD + 1, int32), backend.empty(groups + LOOK_AHEAD, int32)
    counts, leads = backend.zeros(MOST_SWEEPS * (ROUNDS + 1), int64), backend.zeros(groups, uint8)
    edge, edge_bits = int(rows.weights[0]) if rows.weight_mask == 0 else 1 << 62, 0
    while edge > 1 << edge_bits:
        edge_bits += 1
    return Turns(queue, targets, counts, leads, backend.zeros(groups << ROUND_BITS, uint8), edge_bits)


def has_settled(level: Level, before: float, moving: float, tolerance: float) -> bool:
    """Whether few nodes want to move, given their shares in the last two sweeps.

    Few is `tolerance` of the nodes with edges, if that is also half as many as in the sweep before: where
    communities are faint, moves dip and then rise again as they take shape.
    """
    return moving == 0 or (level.n_linked > FEW_NODES and moving <= min(tolerance, max(SETTLED, before / 2)))


@routine(size=entry_count)
def move_nodes(
    backend: Backend,
    level: Level,
    communities: Communities,
    start: int,
    bounds: Int32s,
    salt: int,
    tolerance: float,
    most_sweeps: int,
) -> int:
    """Sweep until few nodes want to move. Returns 1 if `most_sweeps` came first.

    To REFINE is Leiden's step: a node that is still alone joins the best part within its `bounds`. Parts
    only ever gain a neighbour, so they are connected.
    """
    objective = level.objective
    plan = Plan(min(start, REFINE), bounds, salt)
    groups = (objective.n + ROUNDS - 1) >> ROUND_BITS
    turns = new_turns(backend, level.rows, groups)
    bids = new_bids(backend, level, groups, salt)
    table = backend.table(level.widest, objective.n)
    if start == AFRESH or start == REFINE:
        isolate(backend, objective.n, objective, communities)
    moving = 0.0 if start == CONTINUE else 1.0
    for sweep in range(most_sweeps):
        moves = sweep * (ROUNDS + 1)
        for now in range(moves + 1, moves + 1 + ROUNDS):
            call_up(backend, groups, objective, communities, plan, turns, sweep, now)
            called = backend.queue_length(turns.counts, now, groups)
            choose_move(
                backend, called, table, level.rows, objective, communities, plan, turns, bids, sweep, now
            )
            settle(backend, called, objective, communities, turns, bids, sweep)
        before, moving = moving, int(turns.counts[moves]) / max(level.n_linked, 1)
        if has_settled(level, before, moving, tolerance):
            return 0
    return 1


@kernel()
def isolate(v: int, objective: Objective, communities: Communities) -> None:
    communities.labels[v] = int32(v)
    communities.states[v] = uint8(AWAKE)
    for side in range(objective.sides):
        communities.totals[side * objective.n + v] = objective.mass[side * objective.n + v]


@kernel(contended=True)
def call_up(
    group: int, objective: Objective, communities: Communities, plan: Plan, turns: Turns, sweep: int, now: int
) -> None:
    """Queue the node whose turn it is in a group of consecutive nodes, if it is awake."""
    v = (group << ROUND_BITS) + shuffled(scramble(plan.salt + sweep, group), now, ROUND_BITS)
    if v < objective.n:
        state = int64(communities.states[v])
        is_due = state & AWAKE
        if plan.start == REFINE:
            is_due &= int64(communities.totals[v] == objective.mass[v]) & int64(communities.labels[v] == v)
        push_if(is_due != 0, turns.queue, turns.counts, now, v)
        if not _all_stay_awake(plan, sweep):
            communities.states[v] = uint8(state & INTERIOR)


def _all_stay_awake(plan: Plan, sweep: int) -> bool:
    """So many nodes move in a first sweep that waking their neighbours one by one would be wasted."""
    return sweep == 0 and plan.start == AFRESH


def queued_degree(i: int, rows: Rows, turns: Turns) -> int:
    return row_size(int64(turns.queue[i]), rows)


@kernel(width=queued_degree)
def choose_move(
    i: int,
    table: Table,
    rows: Rows,
    objective: Objective,
    communities: Communities,
    plan: Plan,
    turns: Turns,
    bids: Bids,
    sweep: int,
    now: int,
) -> None:
    """Choose a community for the i-th node of the queue."""
    prefetch(rows.indptr, turns.queue[i + LOOK_AHEAD])
    prefetch_row(rows, int64(turns.queue[i + LOOK_AHEAD // 2]))
    v = int64(turns.queue[i])
    own = int64(communities.labels[v])
    target, gain = _best_community(table, rows, objective, communities, plan, v, now)
    if lane() == 0:
        turns.leads[i] = uint8(min(max(-gain, 0) >> turns.edge_bits, MOST_LEAD))
    announce(i, rows, objective, communities, plan, turns, bids, sweep, now, v, own, target, gain)


def announce(
    i: int,
    rows: Rows,
    objective: Objective,
    communities: Communities,
    plan: Plan,
    turns: Turns,
    bids: Bids,
    sweep: int,
    now: int,
    v: int,
    own: int,
    target: int,
    gain: int,
) -> None:
    """Note the choice of v, the i-th node of the queue; bid if need be, and wake whom it would affect."""
    if lane() == 0:
        turns.targets[i] = int32(target)
    if target == own or target == NOWHERE:
        return
    if lane() == 0:
        # It stays awake to try again if it is outbid, or to look again if others came too.
        communities.states[v] = uint8(AWAKE)
        place_bids(bids, objective, communities.totals, i, v, own, target, gain, sweep, now)
    if plan.start != REFINE and not _all_stay_awake(plan, sweep):
        # One move seldom sways a neighbour with k edges to spare, so that one wakes with a chance of 1 in k.
        reach = SLIM_LEAD + MOST_LEAD // (1 + draw_below(plan.salt - now, v, MOST_LEAD))
        for e in range(rows.indptr[v] + lane(), rows.indptr[v + 1], lanes()):
            u = int64(rows.indices[e])
            wakes = int64(communities.labels[u] != target) & int64(turns.last_leads[u] <= reach)
            communities.states[pick(wakes != 0, u, v)] = uint8(AWAKE)


def _best_community(
    table: Table, rows: Rows, objective: Objective, communities: Communities, plan: Plan, v: int, now: int
) -> tuple[int, int]:
    """Where v should go, and what it would gain."""
    own = int64(communities.labels[v])
    start = rows.indptr[v]
    stop = rows.indptr[v + 1]
    bits = table_bits(table, stop - start)
    first = start + lane()
    used, inside = tally(
        table, bits, 0, rows, first, stop, lanes(), 0, communities.labels, own, communities.totals, -1
    )
    sync()
    shuffle = scramble(plan.salt + now, v) & ID_MASK  # breaks ties
    top = WORST_SCORE
    best = -1
    for slot in range(lane(), table_extent(bits, used), lanes()):
        community, weight = take(table, bits, slot)
        if on_cpu() or community >= 0:
            score = weight - penalty(objective, communities.totals, v, community, 0)
            if plan.start == REFINE:
                score = pick(plan.bounds[community] == plan.bounds[v], score, WORST_SCORE)
            best = pick(score + int64((community ^ shuffle) > best) > top, community ^ shuffle, best)
            top = max(top, score)
    peak = team_max(top)
    best = team_max(best if top == peak else -1)
    inside = team_sum(inside)
    # A gain within rounding error is no gain: nodes would trade places on it for ever.
    stay = inside - penalty(objective, communities.totals, v, own, 1) + (inside >> 40)
    if max(peak, stay) < 0:
        return empty_community(objective, communities, plan, v, now), -stay
    return pick(peak > stay, best ^ shuffle, pick(peak == WORST_SCORE, NOWHERE, own)), max(peak, 0) - stay


def empty_community(objective: Objective, communities: Communities, plan: Plan, v: int, now: int) -> int:
    """An unused label for a node that is better off alone, or its own label if none turns up."""
    community = v
    for attempt in range(64):
        if communities.totals[community] == 0:
            return community
        community = draw_below(plan.salt + now, (v << 6) + attempt, objective.n)
    return int64(communities.labels[v])


@kernel(contended=True)
def settle(
    i: int, objective: Objective, communities: Communities, turns: Turns, bids: Bids, sweep: int
) -> None:
    """Make the i-th node's move, unless it was outbid."""
    prefetch(bids.highest, turns.targets[i + LOOK_AHEAD])
    prefetch(communities.totals, turns.targets[i + LOOK_AHEAD])
    prefetch(communities.labels, turns.queue[i + LOOK_AHEAD])
    v = int64(turns.queue[i])
    own = int64(communities.labels[v])
    target = int64(turns.targets[i])
    turns.last_leads[v] = turns.leads[i]
    if int64(target == own) + int64(target == NOWHERE) != 0:
        state = int64(communities.states[v])
        communities.states[v] = uint8(pick(state + target == ASLEEP + NOWHERE, INTERIOR, state))
        return
    must_wait = is_outbid(bids, i, own, target)
    # Once sweeps are careful, a queue of nodes that wait for one tiny gain is no reason to go on.
    if sweep < CAREFUL_FROM or not must_wait:
        atomic_add(turns.counts, sweep * (ROUNDS + 1), 1)
    if must_wait:
        return
    communities.labels[v] = int32(target)
    for side in range(objective.sides):
        mass = objective.mass[side * objective.n + v]
        atomic_add(communities.totals, side * objective.n + own, -mass)
        atomic_add(communities.totals, side * objective.n + target, mass)
