"""Labellings of nodes: taking them from callers, and numbering them for callers."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gpugraph.backend import Backend, backend_of
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import Array, Int32s, Int64s, atomic_add, atomic_max
from gpugraph.errors import InputError
from gpugraph.graph.edges import as_column, number_names
from gpugraph.graph.graph import Graph


def encode(name: str, labels: Any) -> Array:
    """Labels of any kind as the numbers 0 to k - 1. A result with `labels` stands for them."""
    return _numbered(name, labels)[0]


def _numbered(name: str, labels: Any) -> tuple[Array, Array]:
    if isinstance(labels, Mapping | set | str):
        raise TypeError(f"{name} must be a sequence with one label a node; got {type(labels).__name__}")
    if not hasattr(labels, "index") and hasattr(labels, "labels"):
        labels = labels.labels
    column = as_column(name, labels)
    if column.dtype.kind == "O" and column.size and isinstance(column[0], set | frozenset | list):
        raise TypeError(f"{name} must be a sequence with one label a node; got a sequence of groups")
    (codes,), values = number_names([column], f"a label of {name}")
    return codes.astype(np.int32, copy=False), values


def encode_for(g: Graph, name: str, labels: Any, backend: Backend) -> Array:
    """`encode`, for labels in the graph's node order or keyed by node name (a mapping or a series)."""
    return backend.asarray(numbered_for(g, name, labels)[0])


def numbered_for(g: Graph, name: str, labels: Any) -> tuple[Array, Array]:
    """What `encode_for` gives, wherever it lies, and the label that each number stands for."""
    if hasattr(labels, "keys"):
        nodes, keyed = g.names.tolist(), dict(labels.items())
        # A series that nobody gave an index is a plain sequence.
        if type(getattr(labels, "index", None)).__name__ != "RangeIndex" or keyed.keys() == set(nodes):
            if missing := [node for node in nodes if node not in keyed]:
                raise InputError(f"{name} has no label for the node {missing[0]!r}")
            labels = [keyed[node] for node in nodes]
    codes, values = _numbered(name, labels)
    if codes.size != g.n_nodes:
        raise InputError(f"{name} must have one label for each of the {g.n_nodes} nodes; got {codes.size}")
    return codes, values


def group_sizes(labels: Array, k: int) -> Array:
    """How often each label below k occurs. CuPy's `bincount` takes memory for k counts in every block."""
    backend = backend_of(labels)
    sizes = backend.xp.zeros(k, np.int64)
    _count_member(backend, labels.size, labels, sizes)
    return sizes


@kernel(contended=True)
def _count_member(v: int, labels: Int32s, sizes: Int64s) -> None:
    atomic_add(sizes, labels[v], 1)


@kernel(contended=True)
def _note_first_member(v: int, labels: Int32s, n: int, distances_from_end: Int64s) -> None:
    if labels[v] >= 0 and distances_from_end[labels[v]] < n - v:
        atomic_max(distances_from_end, labels[v], n - v)


def renumber(labels: Array, k: int) -> tuple[Array, Array, Array]:
    """Labels below k, by falling size and then by first member; -1 stays.

    Also returns the sizes of the groups that have members, and all k old labels in their new order.
    """
    backend, n = backend_of(labels), labels.size
    xp = backend.xp
    sizes, from_end = group_sizes(labels + np.int32(1), k + 1)[1:], xp.zeros(k, np.int64)
    _note_first_member(backend, n, labels, n, from_end)
    order = xp.lexsort(xp.stack([xp.arange(k), -from_end, -sizes]))
    numbers = xp.full(k + 1, -1, np.int32)
    numbers[order] = xp.arange(k, dtype=np.int32)
    return numbers[labels], sizes[order][: int(xp.count_nonzero(sizes))], order


def number_by_size(first_members: Array) -> tuple[Array, Array]:
    """Labels by falling size, then by first member, and the sizes; from each node's group's first member."""
    xp, n = backend_of(first_members).xp, first_members.size
    if n == 0:
        return first_members, xp.zeros(0, np.int64)
    sizes = group_sizes(first_members, n)
    firsts = (sizes > 0).nonzero()[0]
    ranked = firsts - (sizes[firsts] << 31)
    ranked.sort()  # several times faster than an argsort
    ranked &= 2**31 - 1
    numbers = xp.empty(sizes.size, np.int32)
    numbers[ranked] = xp.arange(ranked.size, dtype=np.int32)
    return numbers.take(first_members), sizes[ranked]
