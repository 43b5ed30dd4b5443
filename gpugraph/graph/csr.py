"""Compressed sparse rows."""

from typing import NamedTuple

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import (
    Array,
    Float64s,
    Int32s,
    Int64s,
    int32,
    int64,
    lane,
    lanes,
    pick,
    team_sum,
)

MOST_NODES = 2**31 - 2


class Csr(NamedTuple):
    """Rows with ascending, distinct columns. Entry e weighs `weights[e & weight_mask]`.

    So an unweighted graph stores a single 1, with a mask of 0, and kernels need no second version.
    """

    indptr: Int64s
    indices: Int32s
    weights: Float64s
    weight_mask: int

    @property
    def n_rows(self) -> int:
        return self.indptr.size - 1

    def moved_to(self, backend: Backend) -> "Csr":
        return Csr(*map(backend.asarray, self[:3]), self.weight_mask)  # type: ignore[call-arg]


def row_length(v: int, csr: Csr) -> int:
    return csr.indptr[v + 1] - csr.indptr[v]


def with_weights(backend: Backend, indptr: Array, indices: Array, weights: Array | None) -> Csr:
    if weights is None or all(bool((some == 1).all()) for some in (weights[:4096], weights)):
        return Csr(indptr, indices, backend.xp.ones(1), 0)
    return Csr(indptr, indices, weights, -1)


def entries(backend: Backend, csr: Csr) -> tuple[Array, Array, Array | None]:
    """The row, column and weight of each entry; no weights if they are all 1."""
    rows = backend.xp.empty_like(csr.indices)
    _fill_rows(backend, csr.n_rows, csr, rows)
    return rows, csr.indices, csr.weights if csr.weight_mask else None


def upper_half(backend: Backend, csr: Csr) -> Csr:
    """The diagonal and the entries above it."""
    xp, n = backend.xp, csr.n_rows
    lengths = xp.empty(n, np.int64)
    _count_upper(backend, n, csr, lengths)
    indptr = backend.offsets(lengths, n)
    size = int(indptr[n])
    weights = xp.empty(size) if csr.weight_mask else csr.weights
    upper = Csr(indptr, xp.empty(size, np.int32), weights, csr.weight_mask)
    _copy_row_end(backend, n, csr, upper)
    return upper


def is_symmetric(backend: Backend, csr: Csr) -> bool:
    mismatches = backend.xp.zeros(1, np.int64)
    balance = backend.xp.empty(csr.n_rows, np.int64)
    _match_mirrors(backend, csr.n_rows, csr, balance, mismatches)
    return int(mismatches[0]) == 0 and int(balance.sum()) == 0


def loop_weights(backend: Backend, csr: Csr) -> Array:
    """The diagonal."""
    weights = backend.xp.empty(csr.n_rows)
    _read_diagonal(backend, csr.n_rows, csr, weights)
    return weights


def place_of(csr: Csr, row: int, column: int) -> int:
    """The entry at this row and column, or -1."""
    low = csr.indptr[row]
    count = csr.indptr[row + 1] - low
    if count == 0:
        return int64(-1)
    while count > 1:  # without a branch on the comparison, which could not be predicted
        half = count >> 1
        low += pick(csr.indices[low + half] <= column, half, 0)
        count -= half
    return pick(csr.indices[low] == column, low, -1)


def weight_at(csr: Csr, row: int, column: int) -> float:
    place = place_of(csr, row, column)
    if place < 0:
        return 0.0
    return csr.weights[place & csr.weight_mask]


@kernel(width=row_length)
def _fill_rows(v: int, csr: Csr, rows: Int32s) -> None:
    for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
        rows[e] = int32(v)


@kernel(width=row_length)
def _count_upper(v: int, csr: Csr, lengths: Int64s) -> None:
    count = 0
    for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
        count += int64(csr.indices[e] >= v)
    count = team_sum(count)
    if lane() == 0:
        lengths[v] = count


@kernel(width=row_length)
def _copy_row_end(v: int, csr: Csr, ends: Csr) -> None:
    shift = csr.indptr[v + 1] - ends.indptr[v + 1]
    for e in range(ends.indptr[v] + lane(), ends.indptr[v + 1], lanes()):
        ends.indices[e] = csr.indices[e + shift]
        if csr.weight_mask != 0:
            ends.weights[e] = csr.weights[e + shift]


@kernel(width=row_length)
def _match_mirrors(v: int, csr: Csr, balance: Int64s, mismatches: Int64s) -> None:
    """Look up the mirror of each entry above the diagonal, and count those above less those below."""
    surplus = 0
    for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
        u = int64(csr.indices[e])
        if u < v:
            surplus -= 1
        elif u > v and mismatches[0] == 0:
            surplus += 1
            if weight_at(csr, u, v) != csr.weights[e & csr.weight_mask]:
                mismatches[0] = 1
    surplus = team_sum(surplus)
    if lane() == 0:
        balance[v] = surplus


@kernel()
def _read_diagonal(v: int, csr: Csr, weights: Float64s) -> None:
    weights[v] = weight_at(csr, v, v)
