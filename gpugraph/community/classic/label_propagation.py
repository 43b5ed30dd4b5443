"""Label propagation (Raghavan, Albert and Kumara, 2007).

The nodes of a round choose against frozen labels, and then all adopt their choices. After three sweeps of
all nodes, a node is polled only when its neighbours' moves may have used up its label's lead.

Ties decide much. In the first two sweeps each node breaks them at random, so that no label floods the graph.
Then labels have a random rank, by which they spread along chains and across meshes, where nearly every
choice is a tie. In the end a tied node keeps its label, so that moving stops.
"""

import warnings
from typing import Any, NamedTuple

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
    sync,
    team_max,
    team_sum,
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
from gpugraph.community.bids import ID_MASK
from gpugraph.community.job import Job
from gpugraph.community.level import Level, entry_count, first_level
from gpugraph.community.moving import ROUND_BITS, ROUNDS
from gpugraph.community.partition import Partition
from gpugraph.errors import ConvergenceWarning

#: Rounds count from the sweep in which labels get their ranks.
FIRST_ROUND, LOYAL_FROM, MOST_ROUNDS = -2 * ROUNDS, 64, 1024


class Agenda(NamedTuple):
    """The nodes to poll in the next few rounds."""

    queues: Int32s  # `ROUNDS` of them, used in turn, `room` apart
    lengths: Int64s  # for each round from 0; the earlier ones use the queues of the first
    leads: Int64s  # at most the lead of each node's label, in the units of the masses; negative while queued
    choices: Int32s  # in the order of the queue; once adopted, the labels that they replaced
    room: int
    salt: int


def label_propagation(g: Any, *, seed: int = 0, backend: str | None = None) -> Partition:
    """Each node takes the label of most weight among its neighbours, until every node holds such a label.

    Labels are then split into connected pieces. It has no objective, and on a graph with faint communities
    one label often takes nearly all nodes. Opposite arcs are added together, and loops play no part. Time and
    memory are about linear in the edges.

    Parameters
    ----------
    g
        A `Graph`, or anything that `Graph` takes.
    seed
        One seed gives the same labels on any backend and any number of threads.
    backend
        "auto", "cpu" or "cuda".

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.label_propagation(gg.generators.ring_of_cliques(4, 8).graph).sizes.tolist()
    [8, 8, 8, 8]
    """
    job = Job(g, 0.0, None, seed, backend)
    on, labels = job.backend, job.singletons()
    if job.graph.n_entries:
        level = first_level(on, job.links, None, job.graph.n_loops > 0, False, 0.0)
        if _propagate(on, level, labels, job.salts.draw()):
            warnings.warn("labels were still changing at the cap on rounds", ConvergenceWarning, stacklevel=2)
    return job.partition(labels, 1.0)


@routine(size=entry_count)
def _propagate(backend: Backend, level: Level, labels: Int32s, salt: int) -> int:
    """Returns 1 if the cap on rounds came first."""
    n, room = level.objective.n, level.objective.n + LOOK_AHEAD
    queues, lengths = backend.zeros(ROUNDS * room, int32), backend.zeros(MOST_ROUNDS + ROUNDS, int64)
    agenda = Agenda(queues, lengths, backend.empty(n, int64), backend.empty(n, int32), room, salt)
    table = backend.table(level.widest, n)
    _deal_turn(backend, n, agenda)
    idle = 0
    for now in range(FIRST_ROUND, MOST_ROUNDS):
        count = int(lengths[max(now, now & (ROUNDS - 1))])
        idle = 0 if count > 0 else idle + 1
        if idle == ROUNDS:
            return 0
        _poll_neighbours(backend, count, table, level.rows, level.shifts, labels, agenda, now)
        _adopt_label(backend, count, labels, agenda, now)
        if now >= 0:
            _erode_leads(backend, count, level.rows, level.shifts, labels, agenda, now)
    return 1


def _enqueue(agenda: Agenda, v: int, when: int) -> None:
    agenda.queues[(when & (ROUNDS - 1)) * agenda.room + atomic_add(agenda.lengths, when, 1)] = int32(v)


def _queued(i: int, agenda: Agenda, now: int) -> int:
    return int64(agenda.queues[(now & (ROUNDS - 1)) * agenda.room + i])


def _queued_degree(i: int, rows: Rows, agenda: Agenda, now: int) -> int:
    return row_size(_queued(i, agenda, now), rows)


def _ranked(label: int, shuffle: int) -> int:
    """The label, behind its rank."""
    return (((label ^ shuffle) * 0x5BD1E995) & ID_MASK) << 31 | (label & ID_MASK)


@kernel(contended=True)
def _deal_turn(v: int, agenda: Agenda) -> None:
    agenda.leads[v] = -1
    _enqueue(agenda, v, shuffled(scramble(agenda.salt, v >> ROUND_BITS), v, ROUND_BITS))


@kernel(width=_queued_degree)
def _poll_neighbours(
    i: int, table: Table, rows: Rows, shifts: Uint8s, labels: Int32s, agenda: Agenda, now: int
) -> None:
    prefetch(rows.indptr, _queued(i + LOOK_AHEAD, agenda, now))
    prefetch_row(rows, _queued(i + LOOK_AHEAD // 2, agenda, now))
    v = _queued(i, agenda, now)
    own = int64(labels[v])
    start = rows.indptr[v]
    stop = rows.indptr[v + 1]
    bits = table_bits(table, stop - start)
    used, inside = tally(table, bits, 0, rows, start + lane(), stop, lanes(), 0, labels, own, table.sums, 0)
    sync()
    shuffle = (scramble(agenda.salt - now, v) if now < 0 else agenda.salt) & ID_MASK
    top = 0
    best = -1
    for slot in range(lane(), table_extent(bits, used), lanes()):
        label, weight = take(table, bits, slot)
        best = pick(weight + int64(_ranked(label, shuffle) > best) > top, _ranked(label, shuffle), best)
        top = max(top, weight)
    peak = team_max(top)
    best = team_max(best if top == peak else -1)
    inside = team_sum(inside)
    if lane() == 0:
        wins_tie = int64(now < LOYAL_FROM) & int64(peak > 0) & int64(best > _ranked(own, shuffle))
        agenda.choices[i] = int32(pick(peak + wins_tie > inside, best & ID_MASK, own))
        if now >= 0:
            agenda.leads[v] = max(inside - peak, 0) >> int64(shifts[v])


@kernel(contended=True)
def _adopt_label(i: int, labels: Int32s, agenda: Agenda, now: int) -> None:
    v = _queued(i, agenda, now)
    choice = agenda.choices[i]
    agenda.choices[i] = labels[v]
    labels[v] = choice


@kernel(width=_queued_degree, contended=True)
def _erode_leads(i: int, rows: Rows, shifts: Uint8s, labels: Int32s, agenda: Agenda, now: int) -> None:
    """Queue the neighbours whose lead may be gone. Their delays are random, or two could swap for ever."""
    prefetch(rows.indptr, _queued(i + LOOK_AHEAD, agenda, now))
    prefetch_row(rows, _queued(i + LOOK_AHEAD // 2, agenda, now))
    v = _queued(i, agenda, now)
    old = agenda.choices[i]
    if old == labels[v]:
        return
    if on_cpu():
        for e in range(rows.indptr[v], rows.indptr[v + 1]):
            prefetch(labels, rows.indices[e])
            prefetch(agenda.leads, rows.indices[e])
    for e in range(rows.indptr[v] + lane(), rows.indptr[v + 1], lanes()):
        u = int64(rows.indices[e])
        weight = (rows.weights[e & rows.weight_mask] >> int64(shifts[v])) + 1
        loss = weight * (int64(labels[u] != labels[v]) + int64(labels[u] == old))
        lead = atomic_add(agenda.leads, u, -loss)
        if lead ^ (lead - loss) < 0:  # it turned negative
            _enqueue(agenda, u, now + 1 + draw_below(agenda.salt + now, u, ROUNDS - 1))
