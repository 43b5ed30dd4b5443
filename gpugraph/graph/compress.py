"""How a list of entries becomes compressed sparse rows."""

from functools import singledispatch

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import Array, Float64s, Int32s, Int64s, int32, int64, on_cpu, prefetch
from gpugraph.graph.csr import Csr, entries, place_of, with_weights

#: The bits of an id that `stable_order` has room for, and those of a key.
_ID_BITS, _KEY_BITS = 31, 63


def compress(
    backend: Backend, n: int, rows: Array, columns: Array, weights: Array | None, count_repeats: bool = True
) -> Csr:
    """Sort entries into rows. Repeats add up, in the order given, unless they are not to count."""
    xp, weights = backend.xp, weights if count_repeats else None
    column_bits, place_bits = int(columns.max()).bit_length() if columns.size else 0, rows.size.bit_length()
    is_carried = weights is not None and n.bit_length() + column_bits + place_bits <= _KEY_BITS
    if is_carried:
        keys, weights = _sorted_together(backend, rows, columns, weights, column_bits, place_bits)
    else:
        keys = rows.astype(np.int64)
        keys <<= column_bits
        keys |= columns
        backend.sort(keys)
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


def _sorted_together(
    backend: Backend, rows: Array, columns: Array, weights: Array, column_bits: int, place_bits: int
) -> tuple[Array, Array]:
    """The keys and their weights. During the sort, a key ends in its entry's position."""
    keys, moved = backend.xp.empty(rows.size, np.int64), backend.xp.empty(rows.size)
    _pack_key(backend, keys.size, *_as_ids(backend, rows, columns), column_bits, place_bits, keys)
    backend.sort(keys)
    weights = backend.asarray(weights.astype(np.float64, copy=False))
    _fetch_weight(backend, keys.size, keys, place_bits, weights, moved)
    return keys, moved


def _as_ids(backend: Backend, *columns: Array) -> list[Array]:
    return [backend.asarray(ids.astype(np.int32, copy=False)) for ids in columns]


def _looked_up(
    backend: Backend, pattern: Csr, counts: Array | None, rows: Array, columns: Array, weights: Array
) -> Array:
    """The entries' weights, where a key has no room for a position. Only the repeats are sorted."""
    xp = backend.xp
    places, sums = xp.empty(rows.size, np.int64), xp.empty(pattern.indices.size, weights.dtype)
    _find_entries(backend, rows.size, pattern, *_as_ids(backend, rows, columns), rows.size - 1, places)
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


@kernel()
def _pack_key(e: int, rows: Int32s, columns: Int32s, column_bits: int, place_bits: int, keys: Int64s) -> None:
    keys[e] = (((int64(rows[e]) << column_bits) | int64(columns[e])) << place_bits) | e


@kernel()
def _fetch_weight(e: int, keys: Int64s, place_bits: int, weights: Float64s, moved: Float64s) -> None:
    moved[e] = weights[keys[e] & ((1 << place_bits) - 1)]
    keys[e] = keys[e] >> place_bits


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
    places[e] = place_of(csr, int64(rows[e]), int64(columns[e]))


@kernel()
def _sum_runs(i: int, starts: Int64s, weights: Float64s, sums: Float64s) -> None:
    total = 0.0
    for e in range(starts[i], starts[i + 1]):
        total += weights[e]
    sums[i] = total
