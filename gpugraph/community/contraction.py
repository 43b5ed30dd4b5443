"""Contraction: the next level, whose nodes are this level's communities.

Each community's members are cut into pieces of bounded size, and a team sums one piece's edges by the
community that they lead to. A large community thus keeps many teams busy. Its row may then name a
neighbour once a piece, which changes no sum; but how often depends on timing, so no decision may rest
on the number of a level's entries.
"""

from functools import singledispatch
from typing import NamedTuple

from gpugraph.backend import Backend
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import (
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
    sync,
    team_add,
)
from gpugraph.backend.table import LOOK_AHEAD, Rows, prefetch_row, table_bits, table_extent, take, tally
from gpugraph.community.level import Level, Objective, level_of

PIECE_BITS = 10
#: Pieces are summed into scratch of about this many entries, then packed, to keep the peak memory low.
BATCH_ENTRIES = 1 << 24


class Grouping(NamedTuple):
    """The parts to contract, numbered from 0 to k - 1."""

    parts: Int32s  # of each node
    k: int


class Pieces(NamedTuple):
    members: Int32s  # the nodes, part by part
    starts: Int64s  # where each piece begins among them
    work: Int64s  # the entries in each piece's rows
    firsts: Int64s  # the first piece of each part
    size: int


class Drafts(NamedTuple):
    """Summed pieces with gaps between them: piece p has `lengths[p]` entries from `starts[p] - origin`."""

    starts: Int64s
    lengths: Int64s
    indices: Int32s
    weights: Int64s
    origin: int


@singledispatch
def contract(backend: Backend, level: Level, grouping: Grouping) -> Level:
    """The level whose nodes are the parts. The edges inside a part live on in its mass."""
    mass = backend.zeros(level.objective.sides * grouping.k, int64)
    pieces = _cut_into_pieces(backend, level, grouping, mass)
    bounds, most_work = backend.empty(pieces.size, int64), backend.zeros(1, int64)
    _bound_piece(backend, pieces.size, pieces, grouping.k, bounds, most_work)
    room = backend.offsets(bounds, pieces.size)
    most_entries = int(room[pieces.size])
    table = backend.table(int(most_work[0]), grouping.k)
    indices, weights = backend.empty(most_entries, int32), backend.empty(most_entries, int64)
    lengths = backend.zeros(pieces.size, int64)
    batch = pieces.size // (most_entries // BATCH_ENTRIES + 1) + 1
    places, first = room, 0
    while first < pieces.size:
        count = min(batch, pieces.size - first)
        origin = int(room[first])
        size = int(room[first + count]) - origin
        drafts = Drafts(room, lengths, backend.empty(size, int32), backend.empty(size, int64), origin)
        _sum_piece(backend, count, table, level.rows, level.shifts, grouping, pieces, drafts, first)
        places = backend.offsets(lengths, pieces.size)
        _pack_piece(backend, count, drafts, places, indices, weights, first)
        first += count
    n_entries = int(places[pieces.size])
    indptr = backend.empty(grouping.k + 1, int64)
    _start_row(backend, grouping.k + 1, places, pieces.firsts, indptr)
    rows = Rows(indptr, backend.trim(indices, n_entries), backend.trim(weights, n_entries), -1)
    return level_of(backend, rows, grouping.k, level.objective.sides, mass, level.rate, level.is_cpm)


def _cut_into_pieces(backend: Backend, level: Level, grouping: Grouping, mass: Int64s) -> Pieces:
    """The pieces; on the way, `mass` gets the parts' masses."""
    n, k = level.objective.n, grouping.k
    sizes, piece_counts, ranks = backend.zeros(k, int64), backend.zeros(k, int64), backend.empty(n, int32)
    _rank_member(backend, n, level.objective, grouping, sizes, piece_counts, ranks, mass)
    firsts = backend.offsets(piece_counts, k)
    count = int(firsts[k])
    members, starts = backend.zeros(n + LOOK_AHEAD, int32), backend.empty(count + 1, int64)
    pieces = Pieces(members, starts, backend.zeros(count, int64), firsts, count)
    first_members = backend.offsets(sizes, k)
    _place_member(backend, n, level.rows.indptr, grouping, ranks, first_members, pieces)
    return pieces


@kernel(contended=True)
def _rank_member(
    v: int,
    objective: Objective,
    grouping: Grouping,
    sizes: Int64s,
    piece_counts: Int64s,
    ranks: Int32s,
    mass: Int64s,
) -> None:
    part = int64(grouping.parts[v])
    rank = atomic_add(sizes, part, 1)
    ranks[v] = int32(rank)
    atomic_max(piece_counts, part, (rank >> PIECE_BITS) + 1)
    for side in range(objective.sides):
        atomic_add(mass, side * grouping.k + part, objective.mass[side * objective.n + v])


@kernel(contended=True)
def _place_member(
    v: int, indptr: Int64s, grouping: Grouping, ranks: Int32s, first_members: Int64s, pieces: Pieces
) -> None:
    part = int64(grouping.parts[v])
    rank = int64(ranks[v])
    piece = pieces.firsts[part] + (rank >> PIECE_BITS)
    pieces.members[first_members[part] + rank] = int32(v)
    pieces.starts[piece] = first_members[part] + (rank >> PIECE_BITS << PIECE_BITS)
    atomic_add(pieces.work, piece, indptr[v + 1] - indptr[v])
    if v == 0:
        pieces.starts[pieces.size] = first_members[grouping.k]


@kernel(contended=True)
def _bound_piece(piece: int, pieces: Pieces, k: int, bounds: Int64s, most_work: Int64s) -> None:
    bounds[piece] = min(pieces.work[piece], k)
    if pieces.work[piece] > most_work[0]:
        atomic_max(most_work, 0, pieces.work[piece])


def _piece_work(i: int, pieces: Pieces, first: int) -> int:
    return pieces.work[first + i]


@kernel(width=_piece_work)
def _sum_piece(
    i: int,
    table: Table,
    rows: Rows,
    shifts: Uint8s,
    grouping: Grouping,
    pieces: Pieces,
    drafts: Drafts,
    first: int,
) -> None:
    piece = first + i
    start = pieces.starts[piece]
    stop = pieces.starts[piece + 1]
    own = int64(grouping.parts[pieces.members[start]])
    # The team splits into squads about as large as a member's row, and each takes one member at a time.
    squad = 1
    while 2 * squad <= lanes() and squad * (stop - start) < pieces.work[piece]:
        squad *= 2
    bits = table_bits(table, min(pieces.work[piece], grouping.k))
    used = 0
    for member in range(start + lane() // squad, stop, lanes() // squad):
        prefetch(rows.indptr, pieces.members[member + LOOK_AHEAD])
        prefetch_row(rows, int64(pieces.members[member + LOOK_AHEAD // 2]))
        v = int64(pieces.members[member])
        entry = rows.indptr[v] + (lane() & (squad - 1))
        used, _ = tally(
            table,
            bits,
            used,
            rows,
            entry,
            rows.indptr[v + 1],
            squad,
            int64(shifts[v]),
            grouping.parts,
            own,
            table.sums,
            0,
        )
    sync()
    origin = drafts.starts[piece] - drafts.origin
    for slot in range(lane(), table_extent(bits, used), lanes()):
        part, weight = take(table, bits, slot)
        if weight > 0:
            place = origin + team_add(drafts.lengths, piece, 1)
            drafts.indices[place] = int32(part)
            drafts.weights[place] = weight


def _draft_length(i: int, drafts: Drafts, first: int) -> int:
    return drafts.lengths[first + i]


@kernel(width=_draft_length)
def _pack_piece(i: int, drafts: Drafts, places: Int64s, indices: Int32s, weights: Int64s, first: int) -> None:
    origin = drafts.starts[first + i] - drafts.origin
    place = places[first + i]
    for j in range(lane(), drafts.lengths[first + i], lanes()):
        indices[place + j] = drafts.indices[origin + j]
        weights[place + j] = drafts.weights[origin + j]


@kernel()
def _start_row(part: int, places: Int64s, first_pieces: Int64s, indptr: Int64s) -> None:
    indptr[part] = places[first_pieces[part]]
