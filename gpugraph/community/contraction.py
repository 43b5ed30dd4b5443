"""Contraction: the next level, whose nodes are this level's communities.

Each community's members are cut into pieces of bounded size, and a team sums one piece's edges by the
community that they lead to. A large community thus keeps many teams busy. Its row may then name a
neighbour once a piece, which changes no sum.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import (
    Array,
    Int32s,
    Int64s,
    Table,
    Uint8s,
    atomic_add,
    int32,
    int64,
    lane,
    lanes,
    prefetch,
    sync,
    team_add,
)
from gpugraph.backend.table import table_bits, table_extent, take, tally
from gpugraph.community.level import Level, Rows, make_level

PIECE_BITS = 10
#: Pieces are summed into scratch of about this many entries, then packed, to keep the peak memory low.
BATCH_ENTRIES = 1 << 24


class Pieces(NamedTuple):
    members: Int32s  # the nodes, community by community
    starts: Int64s  # where each piece begins among them
    work: Int64s  # the entries in each piece's rows


class Drafts(NamedTuple):
    """Summed pieces, with gaps between them: piece p has `lengths[p]` entries from `starts[p] - origin`."""

    starts: Int64s
    lengths: Int64s
    indices: Int32s
    weights: Int64s
    origin: int


def renumber(backend: Backend, labels: Array, totals: Array) -> tuple[Array, Array, int]:
    """Close the gaps between labels, keeping their order. Returns them, their masses and their number."""
    n = labels.size
    used = totals[:n].nonzero()[0]
    numbers = backend.xp.empty(n, np.int32)
    numbers[used] = backend.xp.arange(used.size, dtype=np.int32)
    return numbers.take(labels), totals.reshape(-1, n).take(used, axis=1).ravel(), used.size


def contract(backend: Backend, level: Level, parts: Array, mass: Array, k: int) -> Level:
    """The level of the k `parts`, as `renumber` gives them. Edges inside a part live on in its mass."""
    pieces, first_pieces = _cut_into_pieces(backend, level, parts, k)
    xp, n_pieces = backend.xp, pieces.work.size
    table = backend.table(int(pieces.work.max()), k)
    room = backend.offsets(xp.minimum(pieces.work, k))
    most_entries = int(room[-1])
    cuts = [0, n_pieces]
    if most_entries > BATCH_ENTRIES:
        cuts[:1] = xp.searchsorted(room, xp.arange(0, most_entries, BATCH_ENTRIES)).tolist()
    indices, weights = xp.empty(most_entries, np.int32), xp.empty(most_entries, np.int64)
    lengths = xp.zeros(n_pieces, np.int64)
    scratch = min(most_entries, BATCH_ENTRIES + k)
    drafts = Drafts(room, lengths, xp.empty(scratch, np.int32), xp.empty(scratch, np.int64), 0)
    for first, stop in pairwise(cuts):
        drafts = drafts._replace(origin=int(room[first]))
        _sum_piece(backend, stop - first, table, level.rows, level.shifts, parts, pieces, drafts, k, first)
        places = backend.offsets(lengths)
        _pack_piece(backend, stop - first, drafts, places, indices, weights, first)
    n_entries = int(places[-1])
    rows = Rows(places.take(first_pieces), backend.trim(indices, n_entries), backend.trim(weights, n_entries), -1)
    return make_level(backend, rows, mass, level.rate)


def _cut_into_pieces(backend: Backend, level: Level, parts: Array, k: int) -> tuple[Pieces, Array]:
    """The pieces, and the first piece of each part."""
    xp, n = backend.xp, level.n
    sizes, ranks = xp.zeros(k, np.int32), xp.empty(n, np.int32)
    _rank_member(backend, n, parts, sizes, ranks)
    first_pieces = backend.offsets(((sizes - 1) >> PIECE_BITS) + 1)
    n_pieces = int(first_pieces[-1])
    pieces = Pieces(xp.zeros(n + 8, np.int32), xp.empty(n_pieces + 1, np.int64), xp.zeros(n_pieces, np.int64))
    pieces.starts[-1] = n
    _place_member(backend, n, level.rows.indptr, parts, ranks, backend.offsets(sizes), first_pieces, pieces)
    return pieces, first_pieces


@kernel(contended=True)
def _rank_member(v: int, parts: Int32s, sizes: Int32s, ranks: Int32s) -> None:
    ranks[v] = atomic_add(sizes, parts[v], int32(1))


@kernel(contended=True)
def _place_member(
    v: int, indptr: Int64s, parts: Int32s, ranks: Int32s, first_members: Int64s, first_pieces: Int64s, pieces: Pieces
) -> None:
    rank = int64(ranks[v])
    place = first_members[parts[v]] + rank
    piece = first_pieces[parts[v]] + (rank >> PIECE_BITS)
    pieces.members[place] = int32(v)
    if rank & ((1 << PIECE_BITS) - 1) == 0:
        pieces.starts[piece] = place
    atomic_add(pieces.work, piece, indptr[v + 1] - indptr[v])


def _piece_work(i: int, pieces: Pieces, first: int) -> int:
    return pieces.work[first + i]


@kernel(width=_piece_work)
def _sum_piece(
    i: int, table: Table, rows: Rows, shifts: Uint8s, parts: Int32s, pieces: Pieces, drafts: Drafts, k: int, first: int
) -> None:
    piece = first + i
    start = pieces.starts[piece]
    stop = pieces.starts[piece + 1]
    own = int64(parts[pieces.members[start]])
    # The team splits into squads about as large as a member's row, and each takes one member at a time.
    squad = 1
    while 2 * squad <= lanes() and squad * (stop - start) < pieces.work[piece]:
        squad *= 2
    bits = table_bits(table, min(pieces.work[piece], k))
    used = 0
    for member in range(start + lane() // squad, stop, lanes() // squad):
        prefetch(rows.indptr, pieces.members[member + 8])
        prefetch(rows.indices, rows.indptr[pieces.members[member + 4]])
        prefetch(rows.weights, rows.indptr[pieces.members[member + 4]] & rows.weight_mask)
        v = int64(pieces.members[member])
        shift = int64(shifts[v])
        for e in range(rows.indptr[v] + (lane() & (squad - 1)), rows.indptr[v + 1], squad):
            part = int64(parts[rows.indices[e]])
            if lanes() == 1 or part != own:
                used = tally(table, bits, used, part, max(rows.weights[e & rows.weight_mask] >> shift, 1))
    sync()
    origin = drafts.starts[piece] - drafts.origin
    for slot in range(lane(), table_extent(bits, used), lanes()):
        part, weight = take(table, slot)
        if part >= 0 and part != own:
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
