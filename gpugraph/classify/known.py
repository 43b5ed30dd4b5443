"""The labels that a caller knows."""

import numbers
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from gpugraph.backend import Backend, backend_of, to_host
from gpugraph.backend.language import Array
from gpugraph.errors import InputError
from gpugraph.graph import Graph
from gpugraph.graph.edges import as_column, object_array


class Known(NamedTuple):
    codes: Array  # on the backend: each node's position among the classes, or -1
    classes: Array  # on the host, ascending
    unknown: Any  # the label of a node without a class


def known_labels(
    g: Graph, labels: Any, unknown: Any, backend: Backend, n_classes: int | None = None
) -> Known:
    """Where other input says that there are `n_classes`, labels below it need not show them all."""
    column = as_column("labels", _in_node_order(g, labels))
    if column.size != g.n_nodes:
        raise InputError(
            f"labels must have one entry for each of the {g.n_nodes} nodes, or be keyed by node name;"
            f" got {column.size}"
        )
    codes, classes = (_encode_numbers if column.dtype.kind in "iuf" else _encode_objects)(column, unknown)
    codes, are_integers = backend.asarray(codes), classes.dtype != object
    if n_classes and are_integers and ((classes >= 0) & (classes < n_classes)).all():
        if unknown in range(n_classes):
            raise InputError(f"unknown={unknown!r} is one of the classes 0 to {n_classes - 1}")
        codes, classes = backend.asarray(np.append(classes, -1).astype(np.int32))[codes], np.arange(n_classes)
    if classes.size < 2:
        found = f"only the class {classes.tolist()[0]!r}" if classes.size else "no labelled node"
        raise InputError(f"labels must show two classes or more; got {found} ({unknown!r} means unknown)")
    return Known(codes, classes, unknown if are_integers or isinstance(unknown, str) else None)


def _in_node_order(g: Graph, labels: Any) -> Any:
    if labels is None:
        return np.full(g.n_nodes, np.nan)
    if isinstance(labels, str | set) or getattr(labels, "ndim", 1) != 1:
        raise TypeError("labels must be a flat sequence, a mapping or a series")
    if not hasattr(labels, "keys"):
        return labels
    positions = {name: position for position, name in enumerate(g.names.tolist())}
    if not is_keyed(labels.keys(), positions):
        return labels
    column = np.full(g.n_nodes, None)
    for name, label in labels.items():
        if (position := positions.get(name)) is None:
            example = f", such as {next(iter(positions))!r}" if positions else ""
            raise InputError(f"{name!r} has a label but is not one of the graph's nodes{example}")
        if not _is_gap(label):
            if column[position] not in (None, label):
                raise InputError(f"the node {name!r} has two labels, {column[position]!r} and {label!r}")
            column[position] = label
    return column


def is_keyed(keys: Any, names: Collection[Any]) -> bool:
    """A series or a frame that nobody gave an index is in node order, unless its rows' numbers are names."""
    is_unindexed = type(keys).__name__ == "RangeIndex" and list(keys) == list(range(len(names)))
    return not is_unindexed or set(keys) == set(names)


def _is_gap(label: Any) -> bool:
    return label is None or type(label).__name__ == "NAType" or label != label


def _encode_numbers(column: Array, unknown: Any) -> tuple[Array, Array]:
    xp = backend_of(column).xp
    is_known = column == column
    if isinstance(unknown, numbers.Real):
        is_known &= column != unknown
    values, positions = xp.unique(column[is_known], return_inverse=True)
    classes = to_host(values)
    if not (is_whole := (classes == classes.round()) & (abs(classes) < 2**63)).all():
        raise InputError(f"labels must be integers or strings; got {classes[~is_whole][0]}")
    codes = xp.full(column.size, -1, np.int32)
    codes[is_known] = positions.astype(np.int32)
    return codes, classes.astype(np.int64)


def _encode_objects(column: Array, unknown: Any) -> tuple[Array, Array]:
    values = column.tolist()
    # NumPy turns the -1 in ["a", -1] into "-1".
    gaps = (unknown, str(unknown)) if column.dtype.kind == "U" else (unknown,)
    try:
        classes = [label for label in dict.fromkeys(values) if not _is_gap(label) and label not in gaps]
    except TypeError:
        raise TypeError("each node takes one label, an integer or a string") from None
    with suppress(TypeError):
        classes = sorted(classes)
    positions = {label: position for position, label in enumerate(classes)}
    codes = np.array([positions.get(label, -1) for label in values], np.int32)
    if all(isinstance(label, numbers.Real) and not isinstance(label, bool) for label in classes):
        return codes, _encode_numbers(np.array(classes), None)[1]
    return codes, object_array(classes)


def one_hot(backend: Backend, codes: Array, q: int) -> Array:
    return (codes[:, None] == backend.xp.arange(q, dtype=np.int32)).astype(np.float64)
