"""Entries travel to the shards of their rows, and become rows there."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from operator import getitem
from typing import Any, NamedTuple

import numpy as np

from gpugraph.backend import CpuBackend, choose
from gpugraph.backend.language import Array
from gpugraph.backend.table import Rows
from gpugraph.distributed.shards import Cluster, Future, Layout, Shard, Sharded
from gpugraph.graph.compress import compress
from gpugraph.graph.csr import Csr


class Entries(NamedTuple):
    """In the order of their edges, in which repeats must add up if sums are to equal one machine's."""

    rows: Array
    columns: Array
    weights: Array | None
    is_forward: Array  # the row is the edge's source

    def taken(self, which: Array) -> "Entries":
        return Entries(*(None if field is None else field[which] for field in self))


def by_shard(bounds: list[int], src: Array, dst: Array, weights: Array | None) -> list[Entries]:
    """For each shard, the edges' entries: one at either end, and for a loop one."""
    is_forward = np.tile([True, False], src.size)
    rows, columns = np.stack([src, dst], 1).ravel(), np.stack([dst, src], 1).ravel()
    both = Entries(rows, columns, None if weights is None else weights.repeat(2), is_forward)
    nowhere = len(bounds) - 1
    shards = np.arange(nowhere, dtype=np.min_scalar_type(nowhere)).repeat(np.diff(bounds))[rows]
    shards[~is_forward & (rows == columns)] = nowhere
    order = shards.argsort(kind="stable")
    cuts = np.bincount(shards, minlength=nowhere).cumsum()[:nowhere]
    return [both.taken(order[start:stop]) for start, stop in pairwise([0, *cuts])]


def delivered(cluster: Cluster, lists: list[Future], n_shards: int) -> list[list[Future]]:
    """For each shard, its item of every list."""
    return [[cluster.submit(getitem, items, shard) for items in lists] for shard in range(n_shards)]


def is_mirrored(run: tuple[int, int], *parts: Entries) -> bool:
    """Whether every edge at these rows is listed in both directions, with equal weight."""
    entries = _joined(parts)
    rows, columns, _, is_forward = entries
    if (is_link := rows != columns).any():  # most lists fail at their first edge
        sides = is_forward[(rows == rows[first := is_link.argmax()]) & (columns == columns[first])]
        if sides.all() or not sides.any():
            return False
    out, into = (_compressed(run, entries.taken(side & is_link)) for side in (is_forward, ~is_forward))
    return all(map(np.array_equal, out, into))


def csr_of(cluster: Cluster, bounds: list[int], parts: list[list[Future]], forward_only: bool) -> Csr:
    """Rows from each shard's `Entries`."""
    build = partial(_rows_of_entries, forward_only)
    built = [cluster.submit(build, run, *own) for run, own in zip(pairwise(bounds), parts, strict=True)]
    return Csr(*_settled(cluster, bounds, built, np.float64))


def summed_rows(cluster: Cluster, terms: list[Future], lengths: Array) -> Rows:
    """Rows that hold the entries of several `Rows`, whose rows have these `lengths` together."""
    bounds = cluster.cut(lengths, spread=False)
    lists = [cluster.submit(partial(_cut, bounds), term) for term in terms]
    built = [cluster.submit(_interleaved, *own) for own in delivered(cluster, lists, len(bounds) - 1)]
    return Rows(*_settled(cluster, bounds, built, np.int64))


def _joined(parts: Sequence[Entries]) -> Entries:
    rows, columns, _, is_forward = zip(*parts, strict=True)
    weights = None if parts[0].weights is None else np.concatenate([part.weights for part in parts])
    return Entries(np.concatenate(rows), np.concatenate(columns), weights, np.concatenate(is_forward))


def _compressed(run: tuple[int, int], entries: Entries) -> Csr:
    rows = entries.rows - np.int32(run[0])
    return compress(CpuBackend(rows.size), run[1] - run[0], rows, entries.columns, entries.weights)


def _rows_of_entries(forward_only: bool, run: tuple[int, int], *parts: Entries) -> Csr:
    return _compressed(
        run, _joined([part.taken(part.is_forward) for part in parts] if forward_only else parts)
    )


def _cut(bounds: list[int], rows: Rows) -> list[Rows]:
    runs = [rows.indptr[start : stop + 1] for start, stop in pairwise(bounds)]
    return [
        Rows(run - run[0], rows.indices[run[0] : run[-1]], rows.weights[run[0] : run[-1]], -1) for run in runs
    ]


def _interleaved(*terms: Rows) -> Rows:
    indptr = np.sum([term.indptr for term in terms], axis=0)
    indices, weights = np.empty(indptr[-1], np.int32), np.empty(indptr[-1], np.int64)
    free = indptr[:-1].copy()
    for term in terms:
        lengths = np.diff(term.indptr)
        places = (free - term.indptr[:-1]).repeat(lengths) + np.arange(term.indices.size)
        indices[places], weights[places] = term.indices, term.weights
        free += lengths
    return Rows(indptr, indices, weights, -1)


def _settled(cluster: Cluster, bounds: list[int], built: list[Future], dtype: Any) -> tuple[Any, ...]:
    """The fields of sharded rows, from each shard's rows on its worker's host."""

    def of_each(function: Callable[[Any], Any]) -> list[Future]:
        return [cluster.submit(function, rows) for rows in built]

    name, n = cluster.backend, bounds[-1]
    outlines = cluster.client.gather(of_each(lambda rows: (np.diff(rows.indptr), rows.weight_mask)))
    indptr = np.concatenate([[0], *(lengths for lengths, _ in outlines)]).cumsum()
    shards = [
        cluster.submit(lambda rows, start: Shard(name, n, start, rows.indptr), rows, start)
        for rows, start in zip(built, bounds, strict=False)
    ]
    layout = Layout(cluster, bounds, shards, int(indptr[-1]))
    indices = Sharded(layout, np.int32, of_each(lambda rows: choose(name, 0).asarray(rows.indices)))
    if not any(mask for _, mask in outlines):
        return indptr, indices, np.ones(1), 0
    weights = of_each(lambda rows: choose(name, 0).asarray(np.broadcast_to(rows.weights, rows.indices.shape)))
    return indptr, indices, Sharded(layout, dtype, weights), -1
