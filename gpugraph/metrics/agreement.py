"""How far two partitions agree. Each measure is 1 for equal partitions and about 0 by chance."""

from typing import Any, NamedTuple

import numpy as np

from gpugraph.backend import to_host
from gpugraph.backend.language import Array
from gpugraph.errors import InputError
from gpugraph.graph import as_graph
from gpugraph.graph.labels import encode, encode_for

#: Hypergeometric terms this many standard deviations (and as many counts) from the mean are negligible.
REACH = 40


class Contingency(NamedTuple):
    """The non-empty cells of the table of two labellings, and its row and column sums."""

    n: int
    cells: Array
    rows: Array
    columns: Array

    @property
    def is_one_to_one(self) -> bool:
        return self.cells.size == self.rows.size == self.columns.size


def ari(a: Any, b: Any) -> float:
    """The adjusted Rand index (Hubert and Arabie): agreement on which pairs of nodes lie together.

    >>> ari([0, 0, 1, 1], ["x", "x", "y", "y"])
    1.0
    """
    table = _contingency(a, b)
    both, first, second = (int((sizes * (sizes - 1) // 2).sum()) for sizes in table[1:])
    return _adjusted(both, first, second, table.n * (table.n - 1) // 2)


def agri(g: Any, a: Any, b: Any, *, backend: str | None = None) -> float:
    """The adjusted graph-aware Rand index (Poulin and Théberge): `ari` over the edges instead of all pairs.

    Weights play no part. It favours coarser partitions, where `ari` favours finer ones.
    """
    g = as_graph(g)
    on = g.backend(backend)
    first, second = encode_for(g, "a", a, on), encode_for(g, "b", b, on)
    src, dst = (on.asarray(ends) for ends in g.edges()[:2])
    in_first, in_second = first[src] == first[dst], second[src] == second[dst]
    both, inside_first, inside_second = (
        int(inside.sum()) for inside in (in_first & in_second, in_first, in_second)
    )
    return _adjusted(both, inside_first, inside_second, src.size)


def ami(a: Any, b: Any) -> float:
    """Adjusted mutual information (Vinh, Epps and Bailey), normalised by the mean of the two entropies.

    >>> round(ami([0, 0, 1, 1], [0, 1, 0, 1]), 3)
    -0.5
    """
    table = _contingency(a, b)
    if table.is_one_to_one:
        return 1.0
    if {table.rows.size, table.columns.size} & {1, table.n}:  # every relabelling then scores the same
        return 0.0
    joint, first, second = (-float(np.sum(sizes / table.n * np.log(sizes / table.n))) for sizes in table[1:])
    expected = _expected_information(table)
    return (first + second - joint - expected) / ((first + second) / 2 - expected)


def _contingency(a: Any, b: Any) -> Contingency:
    first, second = to_host(encode("a", a)), to_host(encode("b", b))
    if first.size != second.size:
        raise InputError(f"a and b must label the same nodes; got {first.size} and {second.size} labels")
    _, cells = np.unique(first.astype(np.int64) << 32 | second, return_counts=True)
    return Contingency(first.size, cells, np.bincount(first), np.bincount(second))


def _adjusted(both: int, first: int, second: int, pairs: int) -> float:
    # In Python's integers: the products overflow 64 bits from about 78,000 nodes.
    spread = (first + second) * pairs - 2 * first * second
    return 2 * (both * pairs - first * second) / spread if spread else 1.0


def _expected_information(table: Contingency) -> float:
    """The mean mutual information of labellings with these sizes, by pairs of distinct sizes."""
    from scipy.special import gammaln

    def log_choose(total: Array, chosen: Array) -> Array:
        return gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1)

    n, expected = table.n, 0.0
    column_sizes, column_counts = np.unique(table.columns, return_counts=True)
    for size, count in zip(*np.unique(table.rows, return_counts=True), strict=True):
        mean = size * column_sizes / n
        reach = REACH * (np.sqrt(mean) + 1)
        low = np.maximum(np.maximum(size + column_sizes - n, 1), (mean - reach).astype(np.int64))
        high = np.minimum(np.minimum(size, column_sizes), (mean + reach).astype(np.int64))
        lengths = high - low + 1
        column = np.repeat(np.arange(column_sizes.size), lengths)
        overlap = np.arange(column.size) + (low - lengths.cumsum() + lengths)[column]
        other = column_sizes[column]
        log_chance = log_choose(size, overlap) + log_choose(n - size, other - overlap)
        chance = np.exp(log_chance - log_choose(n, column_sizes)[column])
        expected += count * np.sum(
            column_counts[column] * chance * overlap / n * np.log(overlap / mean[column])
        )
    return float(expected)
