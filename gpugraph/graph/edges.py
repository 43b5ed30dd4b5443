"""The rules that turn a list of edges into rows: node numbering, weights, repeats and direction."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gpugraph.backend import Backend, backend_of, is_on_device
from gpugraph.backend.language import Array
from gpugraph.errors import InputError
from gpugraph.graph.compress import compress, compress_both_ways
from gpugraph.graph.csr import MOST_NODES, Csr, is_symmetric

#: Says where item i of the input stands, for an error message.
Locate = Callable[[int], str]


class Parts(NamedTuple):
    """What a `Graph` is made of."""

    csr: Csr
    directed: bool
    names: Array | None


def row_number(row: int) -> str:
    return f"row {row} (counting from 0)"


def as_column(name: str, values: Any) -> Array:
    """A flat array, on the device if the values are."""
    if is_on_device(values):
        column = backend_of(values).asarray(values)
    elif isinstance(values, list | tuple):
        is_numeric = all(issubclass(kind, int | float | np.number) for kind in set(map(type, values)))
        column = np.asarray(values) if is_numeric else object_array(values)
        if column.dtype.kind == "f" and column.size and abs(column).max() > 2**53:
            column = object_array(values)  # NumPy would round huge integers
    else:
        column = np.asarray(values)
    if column.ndim != 1:
        raise InputError(f"{name} must be one-dimensional; got shape {column.shape}")
    return column


def object_array(values: Any) -> Array:
    """An array of the values themselves: NumPy would unpack tuples, and turn 7 beside "a" into "7"."""
    return np.fromiter(values, object, len(values))


def checked_weights(backend: Backend, weights: Array, locate: Locate) -> Array:
    if weights.dtype.kind == "O":
        for row, weight in enumerate(weights):
            if not hasattr(weight, "__float__"):
                raise InputError(f"weights must be numbers; {locate(row)} has {weight!r}")
    elif weights.dtype.kind not in "biuf":
        raise TypeError(f"weights must be real numbers; got {weights.dtype}")
    weights = backend.asarray(weights.astype(np.float64, copy=False))
    is_valid = (weights >= 0) & (weights < np.inf)
    if not is_valid.all():
        row = int(is_valid.argmin())
        raise InputError(f"weights must be finite and not negative; {locate(row)} has {float(weights[row])}")
    return weights


def number_names(columns: list[Array], what: str = "a node name") -> tuple[list[Array], Array]:
    """Number the names in columns of one length: integers in ascending order, others as they first appear.

    Returns the columns as numbers, and the names.
    """
    if (integers := _as_integers(columns)) is not None:
        return _number_integers(integers)
    numbers: dict[Any, int] = {}
    cells = (name for row in zip(*(column.tolist() for column in columns), strict=True) for name in row)
    ids = np.fromiter((numbers.setdefault(name, len(numbers)) for name in cells), np.int32)
    for name, number in numbers.items():
        if name is None or type(name).__name__ == "NAType" or name != name:
            raise InputError(
                f"{what} is missing in {row_number(int((ids == number).argmax()) // len(columns))}"
            )
    return list(ids.reshape(-1, len(columns)).T), object_array(numbers)


def _as_integers(columns: list[Array]) -> list[Array] | None:
    """The columns in one integer type and on one processor, if they hold whole numbers."""
    backend = backend_of(next(filter(is_on_device, columns), None))
    if columns[0].size == 0:
        return [backend.xp.zeros(0, np.int64) for _ in columns]
    if not all(column.dtype.kind in "iu" or _holds_whole_floats(column) for column in columns):
        return None
    kind = np.result_type(*(column.dtype for column in columns))
    if kind.kind == "f":  # also for int64 with uint64, which NumPy would round
        if max(int(column.max()) for column in columns) >= 2**63:
            return None
        kind = np.dtype(np.int64)
    return [backend.asarray(column).astype(kind, copy=False) for column in columns]


def _holds_whole_floats(column: Array) -> bool:
    return column.dtype.kind == "f" and bool(((column == column.round()) & (abs(column) <= 2**53)).all())


def _dense_range(columns: list[Array]) -> int | None:
    """One more than the largest id, if the ids could be positions in an array of about their number."""
    if columns[0].size == 0:
        return 0
    size = max(int(column.max()) for column in columns) + 1
    is_dense = size <= 8 * columns[0].size + 64 and min(int(column.min()) for column in columns) >= 0
    return size if is_dense else None


def _number_integers(columns: list[Array]) -> tuple[list[Array], Array]:
    xp = backend_of(columns[0]).xp
    if (size := _dense_range(columns)) is None:
        names, ids = xp.unique(xp.concatenate(columns), return_inverse=True)
        return list(ids.reshape(len(columns), -1)), names
    occurs = xp.zeros(size, bool)
    for column in columns:
        occurs[column] = True
    numbers = occurs.cumsum(dtype=np.int32) - np.int32(1)
    return [numbers[column] for column in columns], xp.flatnonzero(occurs)


def from_ids(src: Any, dst: Any, weights: Any, n_nodes: int | None, directed: bool) -> Parts:
    """Edges between positions, or between names where the ids cannot be positions."""
    src, dst = as_column("src", src), as_column("dst", dst)
    weights = None if weights is None else as_column("weights", weights)
    if len({column.size for column in (src, dst, weights) if column is not None}) > 1:
        lengths = ", ".join(str(column.size) for column in (src, dst, weights) if column is not None)
        raise InputError(f"src, dst and weights must have one length; got {lengths}")
    if (integers := _as_integers([src, dst])) is not None:
        src, dst = integers
        _check_ids(src, dst, n_nodes)
        n_nodes = _dense_range(integers) if n_nodes is None else n_nodes
    elif n_nodes is not None:
        raise InputError(f"n_nodes goes with integer node ids; got {src.dtype} and {dst.dtype}")
    if n_nodes is not None:
        return assemble(n_nodes, src, dst, weights, directed, None)
    (src, dst), names = number_names([src, dst])
    return assemble(names.size, src, dst, weights, directed, names)


def _check_ids(src: Array, dst: Array, n_nodes: int | None) -> None:
    for ends in (src, dst) if src.size else ():
        if int(ends.min()) < 0:
            raise InputError(
                f"node ids cannot be negative; {row_number(int(ends.argmin()))} has {int(ends.min())}"
            )
        if n_nodes is not None and int(ends.max()) >= n_nodes:
            where = row_number(int(ends.argmax()))
            raise InputError(f"node ids must be below n_nodes={n_nodes}; {where} has {int(ends.max())}")


def assemble(
    n: int,
    src: Array,
    dst: Array,
    weights: Array | None,
    directed: bool,
    names: Array | None,
    locate: Locate = row_number,
) -> Parts:
    """Rows from edges between the positions 0 to n - 1."""
    backend = backend_of(src, src.size)
    require_room(n, src.size, 24, (14 if weights is None else 40) * (1 if directed else 2), backend)
    src, dst = (ends.astype(np.int32, copy=False) for ends in (src, dst))
    if weights is not None:
        weights = checked_weights(backend, weights, locate)
        if not (is_edge := weights > 0).all():
            src, dst, weights = src[is_edge], dst[is_edge], weights[is_edge]
    if directed or _may_be_mirrored(src, dst):
        arcs = compress(backend, n, src, dst, weights)
        if directed or is_symmetric(backend, arcs):
            return Parts(arcs, directed, names)
    return Parts(compress_both_ways(backend, n, src, dst, weights), False, names)


def require_room(
    n: int, m: int = 0, node_bytes: int = 48, edge_bytes: int = 28, backend: Backend | None = None
) -> None:
    """Refuse a graph that cannot be built, by default one that a file declares."""
    if n > MOST_NODES:
        raise InputError(f"a graph has at most {MOST_NODES:,} nodes; got {n:,}")
    job = f"a graph of {n:,} nodes" + f" and {m:,} edges" * bool(m)
    (backend or backend_of(None)).require_memory(n * node_bytes + m * edge_bytes, job, "use a larger machine")


def _may_be_mirrored(src: Array, dst: Array) -> bool:
    """A quick test that most lists with each edge in one direction fail."""
    rows = range(0, src.size, src.size // 2 + 1)
    return src.size > 0 and all(((src == dst[row]) & (dst == src[row])).any() for row in rows)
