"""Compressed sparse rows, and how a list of entries becomes them."""

from functools import singledispatch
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
    on_cpu,
    pick,
    prefetch,
    team_sum,
)

MOST_NODES = 2**31 - 2
#: The bits of an id that `stable_order` has room for, and those of a key.
_ID_BITS, _KEY_BITS = 31, 63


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


def compress(
    backend: Backend, n: int, rows: Array, columns: Array, weights: Array | None, count_repeats: bool = True
) -> Csr:
    """Sort entries into rows. Repeats add up, in the order given, unless they are not to count."""
    xp, weights = backend.xp, weights if count_repeats else None
    column_bits, place_bits = int(columns.max()).bit_length() if columns.size else 0, rows.size.bit_length()
    is_carried = weights is not None and n.bit_length() + column_bits + place_bits <= _KEY_BITS
    keys = rows.astype(np.int64)
    keys <<= column_bits
    keys |= columns
    if is_carried:
        keys <<= place_bits
        keys |= xp.arange(keys.size)
    backend.sort(keys)
    if is_carried and weights is not None:
        weights = weights.take(keys & ((1 << place_bits) - 1))
        keys >>= place_bits
    is_new = xp.ones(keys.size + 1, bool)
    is_new[1:-1] = keys[1:] != keys[:-1]
    counts = None
    if not is_new.all():
        keys = keys[is_new[:-1]]
        counts = xp.diff(xp.flatnonzero(is_new)) if count_repeats else None
    pattern = with_weights(backend, xp.full(n + 1, keys.size, np.int64), xp.empty(keys.size, np.int32), None)
    _split_key(backend, keys.size, keys, column_bits, pattern)
    del keys
    if weights is None:
        weights = None if counts is None else counts.astype(np.float64)
    elif not is_carried:
        weights = _looked_up(backend, pattern, counts, rows, columns, weights)
    elif counts is not None:
        weights = _run_sums(backend, counts, weights)
    return with_weights(backend, *pattern[:2], weights)


def _looked_up(
    backend: Backend, pattern: Csr, counts: Array | None, rows: Array, columns: Array, weights: Array
) -> Array:
    """The entries' weights, where a key has no room for a position. Only the repeats are sorted."""
    xp = backend.xp
    places, sums = xp.empty(rows.size, np.int64), xp.empty(pattern.indices.size, weights.dtype)
    rows, columns = (backend.asarray(ids.astype(np.int32, copy=False)) for ids in (rows, columns))
    _find_entries(backend, rows.size, pattern, rows, columns, rows.size - 1, places)
    sums[places] = weights
    if counts is not None:
        is_repeated = counts > 1
        repeats = xp.flatnonzero(is_repeated[places])
        for shift in range(0, sums.size.bit_length(), _ID_BITS):
            repeats = repeats[stable_order(xp, (places[repeats] >> shift) & (2**_ID_BITS - 1))]
        sums[is_repeated] = _run_sums(backend, counts[is_repeated], weights[repeats])
    return sums


def _run_sums(backend: Backend, lengths: Array, weights: Array) -> Array:
    sums = backend.xp.empty(lengths.size)
    _sum_runs(backend, sums.size, backend.offsets(lengths, lengths.size), weights, sums)
    return sums


def compress_both_ways(
    backend: Backend, n: int, src: Array, dst: Array, weights: Array | None, count_repeats: bool = True
) -> Csr:
    """Symmetric rows in which each edge stands in both directions, and a loop once."""
    xp = backend.xp
    if weights is not None:  # so that both directions add their repeats in one order
        src, dst = xp.minimum(src, dst), xp.maximum(src, dst)
    is_link = src != dst
    links = slice(None) if is_link.all() else is_link
    both = None if weights is None else xp.concatenate([weights, weights[links]])
    return compress(
        backend, n, xp.concatenate([src, dst[links]]), xp.concatenate([dst, src[links]]), both, count_repeats
    )


@singledispatch
def links_of(backend: Backend, arcs: Csr) -> Csr:
    """Symmetric rows, in which opposite arcs are added together."""
    return compress_both_ways(backend, arcs.n_rows, *entries(backend, arcs))


def stable_order(xp: Array, ids: Array) -> Array:
    # Sorting ids with their positions in the low bits is several times faster than a stable argsort.
    keys = ids.astype(np.uint64)
    keys <<= np.uint64(33)
    keys |= xp.arange(ids.size, dtype=np.uint64)
    keys.sort()
    keys &= np.uint64(2**33 - 1)
    return keys.view(np.int64)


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


def _place_of(csr: Csr, row: int, column: int) -> int:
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
    place = _place_of(csr, row, column)
    if place < 0:
        return 0.0
    return csr.weights[place & csr.weight_mask]


@kernel()
def _split_key(e: int, keys: Int64s, column_bits: int, csr: Csr) -> None:
    """Store the column, and start the rows that begin here."""
    csr.indices[e] = int32(keys[e] & ((1 << column_bits) - 1))
    for row in range((keys[e - 1] >> column_bits) + 1 if e > 0 else 0, (keys[e] >> column_bits) + 1):
        csr.indptr[row] = e


@kernel()
def _find_entries(e: int, csr: Csr, rows: Int32s, columns: Int32s, last: int, places: Int64s) -> None:
    if on_cpu():
        prefetch(csr.indptr, rows[min(e + 32, last)])
        ahead = int64(rows[min(e + 16, last)])
        prefetch(csr.indices, csr.indptr[ahead])
        prefetch(csr.indices, csr.indptr[ahead + 1] - 1)
    places[e] = _place_of(csr, int64(rows[e]), int64(columns[e]))


@kernel(width=row_length)
def _fill_rows(v: int, csr: Csr, rows: Int32s) -> None:
    for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
        rows[e] = int32(v)


@kernel()
def _sum_runs(i: int, starts: Int64s, weights: Float64s, sums: Float64s) -> None:
    total = 0.0
    for e in range(starts[i], starts[i + 1]):
        total += weights[e]
    sums[i] = total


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
