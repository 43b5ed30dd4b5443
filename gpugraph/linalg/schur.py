"""The next multigrid level when unlinked nodes are eliminated exactly: the Schur complement."""

from typing import NamedTuple

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import (
    Array,
    Float64s,
    Int32s,
    Int64s,
    Table,
    int32,
    int64,
    lane,
    lanes,
    pick,
    team_sum,
)
from gpugraph.backend.table import add, clear, look_up, table_bits
from gpugraph.graph.csr import Csr, row_length
from gpugraph.linalg.galerkin import Coarse
from gpugraph.linalg.laplacian import Laplacian, Matrix


class Fine(NamedTuple):
    labels: Int32s  # each node's number on the next level, or -1 if it goes
    lengths: Float64s  # its links, without loops
    steps: Float64s  # one over its diagonal
    ground: Float64s


def eliminated(backend: Backend, links: Matrix, fine: Fine, count: int) -> Coarse:
    """Where links fall together, a row of the result ends in loops of no weight."""
    xp, n, csr = backend.xp, links.n_rows, Csr(*links[:4])
    sizes = [xp.empty(rows, np.int64) for rows in (n, count, count)]
    _size_rows(backend, n, csr, fine, *sizes)
    up, down, coarse = (_room(backend, row_sizes) for row_sizes in sizes)
    ground, table = xp.empty(count), backend.table(int(sizes[2].max()), count)
    _interpolate_row(backend, n, csr, fine, up, down, ground)
    _join_row(backend, n, table, csr, fine, coarse)
    return Coarse(Laplacian(Matrix.of(coarse), ground), Matrix.of(up), Matrix.of(down))


def _room(backend: Backend, sizes: Array) -> Csr:
    indptr = backend.offsets(sizes, sizes.size)
    size = int(indptr[-1])
    return Csr(indptr, backend.xp.empty(size, np.int32), backend.xp.empty(size), -1)


@kernel(width=row_length)
def _size_rows(v: int, csr: Csr, fine: Fine, up: Int64s, down: Int64s, coarse: Int64s) -> None:
    label = int64(fine.labels[v])
    going = 0
    reached = 0
    for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
        u = int64(csr.indices[e])
        going += int64(u != v) & int64(fine.labels[u] < 0)
        reached += pick(fine.labels[u] < 0, max(int64(fine.lengths[u]) - 1, 0), int64(u != v))
    going = team_sum(going)
    reached = team_sum(reached)
    if lane() == 0:
        up[v] = 1 if label >= 0 else int64(fine.lengths[v]) - going
        if label >= 0:
            down[label] = going + 1
            coarse[label] = reached


@kernel()
def _interpolate_row(v: int, csr: Csr, fine: Fine, up: Csr, down: Csr, ground: Float64s) -> None:
    """A node that goes takes the mean of its neighbours, who share its residual and its ground."""
    label = int64(fine.labels[v])
    place = up.indptr[v]
    if label < 0:
        for e in range(csr.indptr[v], csr.indptr[v + 1]):
            if fine.labels[csr.indices[e]] >= 0:
                _put(up, place, int64(fine.labels[csr.indices[e]]), _share(csr, e, fine, v))
                place += 1
        return
    _put(up, place, label, 1.0)
    place = down.indptr[label]
    _put(down, place, v, 1.0)
    total = fine.ground[v]
    for e in range(csr.indptr[v], csr.indptr[v + 1]):
        u = int64(csr.indices[e])
        if fine.labels[u] < 0:
            place += 1
            _put(down, place, u, _share(csr, e, fine, u))
            total += _share(csr, e, fine, u) * fine.ground[u]
    ground[label] = total


def _share(csr: Csr, e: int, fine: Fine, going: int) -> float:
    return csr.weights[e & csr.weight_mask] * fine.steps[going]


def _put(csr: Csr, place: int, column: int, weight: float) -> None:
    csr.indices[place] = int32(column)
    csr.weights[place] = weight


def _room_in_row(v: int, fine: Fine, coarse: Csr) -> int:
    if fine.labels[v] < 0:
        return int64(0)
    return row_length(int64(fine.labels[v]), coarse)


@kernel(width=_room_in_row)
def _join_row(v: int, table: Table, csr: Csr, fine: Fine, coarse: Csr) -> None:
    """One lane does it all, so that links add up in one order. The table holds where each one stands."""
    own = int64(fine.labels[v])
    if own < 0:
        return
    first = coarse.indptr[own]
    room = row_length(own, coarse)
    bits = table_bits(table, room)
    used = 0
    if lane() == 0:
        taken = 0
        for e in range(csr.indptr[v], csr.indptr[v + 1]):
            u = int64(csr.indices[e])
            is_going = fine.labels[u] < 0
            share = _share(csr, e, fine, u) if is_going else 1.0
            for onward in range(pick(is_going, csr.indptr[u], e), pick(is_going, csr.indptr[u + 1], e + 1)):
                label = int64(fine.labels[csr.indices[onward]])
                # Rounding can leave an entry without its mirror, and so a row without room for it.
                if label >= 0 and label != own and taken < room:
                    taken += 1
                    weight = share * csr.weights[onward & csr.weight_mask]
                    number = look_up(table, bits, label)
                    if number == 0:
                        _put(coarse, first + used, label, weight)
                        used, _ = add(table, bits, used, label, used + 1)
                    else:
                        coarse.weights[first + number - 1] += weight
        for place in range(first + used, first + room):
            _put(coarse, place, own, 0.0)
    clear(table, bits, used)
