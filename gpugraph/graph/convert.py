"""Other libraries' matrices, tables and graphs, recognised by their interfaces so that none is imported."""

from collections.abc import Iterable
from itertools import chain, compress, count
from operator import methodcaller
from typing import Any

import numpy as np

from gpugraph.backend import backend_of, is_on_device
from gpugraph.backend.language import Array
from gpugraph.errors import InputError
from gpugraph.graph.columns import Column, find_roles
from gpugraph.graph.compress import links_of
from gpugraph.graph.csr import Csr, is_symmetric, with_weights
from gpugraph.graph.edges import Parts, as_column, assemble, checked_weights, number_names, object_array

Weight = Column | bool | None


def convert(data: Any, directed: bool | None, weight: Weight) -> Parts:
    if hasattr(data, "adjacency") and hasattr(data, "is_multigraph"):
        return _from_networkx(data, directed, weight)
    if hasattr(data, "get_edgelist") and hasattr(data, "vcount"):
        return _from_igraph(data, directed, weight)
    if hasattr(data, "columns"):
        return _from_frame(data, directed, weight)
    if hasattr(data, "tocsr") or hasattr(data, "__array__") or is_on_device(data) or isinstance(data, list):
        return from_matrix(data, directed, weight, None)
    hint = "; use gpugraph.read for a file" if isinstance(data, str) or hasattr(data, "__fspath__") else ""
    raise TypeError(
        "a graph is made from a sparse or dense matrix, a data frame, or a NetworkX or igraph graph;"
        f" got {type(data).__name__}{hint}"
    )


def from_matrix(data: Any, directed: bool | None, weight: Weight, names: Array | None) -> Parts:
    if weight is not None and not isinstance(weight, bool):
        raise InputError(f"a matrix has no column {weight!r}: its entries are the weights")
    if not hasattr(data, "tocsr"):
        data = backend_of(data).asarray(data)
    if len(data.shape) != 2 or data.shape[0] != data.shape[1]:
        raise InputError(
            f"an adjacency matrix must be square; got shape {data.shape}. For edges, use Graph.from_edges"
        )
    if hasattr(data, "tocsr"):
        arcs = _sparse_rows(data, names)
    else:
        arcs = _listed_rows(data.shape[0], *_dense_entries(data), names)
    backend = backend_of(arcs.indptr, arcs.indices.size)
    if weight is False:
        arcs = with_weights(backend, arcs.indptr, arcs.indices, None)
    if directed or is_symmetric(backend, arcs):
        return Parts(arcs, bool(directed), names)
    if directed is None:
        return Parts(arcs, True, names)
    return Parts(links_of(backend, arcs), False, names)


def _dense_entries(matrix: Array) -> tuple[Array, Array, Array]:
    rows, columns = (matrix != 0).nonzero()
    return rows, columns, matrix[rows, columns]


def _listed_rows(n: int, rows: Array, columns: Array, weights: Array, names: Array | None) -> Csr:
    def locate(entry: int) -> str:
        row, column = (ids[entry] if names is None else names[int(ids[entry])] for ids in (rows, columns))
        return f"row {row}, column {column}"

    return assemble(n, rows, columns, weights, True, None, locate).csr


def _sparse_rows(matrix: Any, names: Array | None) -> Csr:
    if matrix.format == "csr" and matrix.has_canonical_format and matrix.dtype.kind in "biuf":
        weights = matrix.data.astype(np.float64)
        if ((weights > 0) & (weights < np.inf)).all() and _columns_in_range(matrix):
            indptr, indices = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32)
            return with_weights(backend_of(weights), indptr, indices, weights)
    listed = matrix.tocoo()
    return _listed_rows(matrix.shape[0], listed.row, listed.col, listed.data, names)


def _columns_in_range(matrix: Any) -> bool:
    # SciPy does not check this when a matrix is built from its arrays.
    if (
        matrix.indices.size
        and not 0 <= int(matrix.indices.min()) <= int(matrix.indices.max()) < matrix.shape[1]
    ):
        raise InputError("the matrix is malformed: a column index lies outside its shape")
    return matrix.indices.size == int(matrix.indptr[-1])


def _from_frame(frame: Any, directed: bool | None, weight: Weight) -> Parts:
    names = list(getattr(frame, "column_names", frame.columns))
    index = getattr(frame, "index", None)
    is_square = index is not None and len(index) == len(names) and set(index) == set(names)
    # Two or three unnamed columns are an edge list, however many rows it has.
    if is_square and names not in ([0, 1], [0, 1, 2]):
        return from_matrix(frame.loc[names].to_numpy(), directed, weight, object_array(names))

    def column(position: int) -> Array:
        return as_column(f"the column {names[position]!r}", frame[names[position]])

    roles = find_roles(names, lambda position: column(position).dtype.kind in "iuf", weight=weight)
    (src, dst), nodes = number_names([column(roles.source), column(roles.target)])
    weights = None if roles.weight is None else column(roles.weight)
    return assemble(nodes.size, src, dst, weights, bool(directed), nodes)


def networkx_edges(graph: Any, attribute: Any, default: Any = None) -> tuple[Array, Array, list[Any]]:
    """The positions of each edge's ends, and its attribute unless that is None. Edge views are slower."""
    owners, rows = ([pair[side] for pair in graph.adjacency()] for side in (0, 1))
    sizes = np.fromiter(map(len, rows), np.int64, len(rows))
    ends = _positions(list(graph), chain(owners, chain.from_iterable(rows)), len(rows) + int(sizes.sum()))
    src, dst = ends[: len(rows)].repeat(sizes), ends[len(rows) :]
    data: Iterable[Any] = chain.from_iterable(map(methodcaller("values"), rows))
    if not graph.is_directed():
        is_listed = src <= dst
        src, dst, data = src[is_listed], dst[is_listed], compress(data, is_listed.tolist())
    if graph.is_multigraph():
        sizes = np.fromiter(map(len, data := list(data)), np.int64, src.size)
        src, dst, data = (
            src.repeat(sizes),
            dst.repeat(sizes),
            chain.from_iterable(keyed.values() for keyed in data),
        )
    return src, dst, [] if attribute is None else [values.get(attribute, default) for values in data]


def _positions(nodes: list[Any], wanted: Iterable[Any], size: int) -> Array:
    """Looking up is most of a conversion, and an array does it four times faster than a dictionary."""
    if set(map(type, nodes)) == {int} and min(nodes) >= 0 and max(nodes) < 4 * size:
        table = np.empty(max(nodes) + 1, np.int32)
        table[nodes] = np.arange(len(nodes))
        return table[np.fromiter(wanted, np.int64, size)]
    return np.fromiter(map(dict(zip(nodes, count())).__getitem__, wanted), np.int32, size)


def _from_networkx(graph: Any, directed: bool | None, weight: Weight) -> Parts:
    edges = networkx_edges(graph, None if weight is False else _attribute(weight))
    return _from_listed(*edges, graph.is_directed(), directed, weight, list(graph))


def _from_igraph(graph: Any, directed: bool | None, weight: Weight) -> Parts:
    ends = np.fromiter((node for edge in graph.get_edgelist() for node in edge), np.int32, 2 * graph.ecount())
    values = graph.es[_attribute(weight)] if _attribute(weight) in graph.es.attributes() else []
    names = graph.vs["name"] if "name" in graph.vs.attributes() else list(range(graph.vcount()))
    return _from_listed(ends[0::2], ends[1::2], values, graph.is_directed(), directed, weight, names)


def _attribute(weight: Weight) -> Column:
    return "weight" if weight is None or isinstance(weight, bool) else weight


def _from_listed(
    src: Array,
    dst: Array,
    values: list[Any],
    has_arcs: bool,
    directed: bool | None,
    weight: Weight,
    nodes: list[Any],
) -> Parts:
    """A graph object's edges. One that lacks the weight attribute weighs 1."""
    weights = None
    if weight is not False and any(value is not None for value in values):
        filled = as_column("weights", [1 if value is None else value for value in values])
        weights = checked_weights(
            backend_of(filled), filled, lambda e: f"edge {nodes[src[e]], nodes[dst[e]]}"
        )
    elif weight not in (None, False) and src.size:
        raise InputError(f"no edge has the attribute {_attribute(weight)!r}")
    if not has_arcs:
        src, dst = np.minimum(src, dst), np.maximum(src, dst)
    is_numbered = all(type(node) is int and node == number for number, node in enumerate(nodes))
    names = None if is_numbered else object_array(nodes)
    parts = assemble(len(nodes), src, dst, weights, has_arcs and directed is not False, names)
    return parts._replace(directed=parts.directed or bool(directed))
