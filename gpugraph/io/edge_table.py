"""From the columns of a file to a graph."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpugraph.backend.language import Array
from gpugraph.errors import InputError
from gpugraph.graph import Graph
from gpugraph.graph.columns import Column, find_roles, is_weight_name, named_ends
from gpugraph.graph.edges import assemble, number_names, object_array
from gpugraph.io.arrow import Cells, from_strings, is_text, to_numpy
from gpugraph.io.cells import (
    SAMPLE,
    FileTable,
    are_plain_integers,
    as_numbers,
    holds_numbers,
    is_number,
    refuse_gaps,
)


def build_graph(
    table: FileTable,
    directed: bool | None,
    source: Column | None,
    target: Column | None,
    weight: Column | bool | None,
) -> Graph:
    roles = find_roles(table.names, lambda position: holds_numbers(table, position), source, target, weight)
    for what, position in zip(("the source", "the target", "the weight"), roles, strict=True):
        if position is not None:
            refuse_gaps(table, what, table.columns[position])
    ends = [table.columns[roles.source], table.columns[roles.target]]
    (src, dst), names = _number_nodes(table, ends)
    advice = "choose the column with weight= (--weight, --no-weight)"
    weights = (
        None if roles.weight is None else as_numbers(table, table.columns[roles.weight], "weights", advice)
    )
    directed = _stated_direction(table) if directed is None else bool(directed)
    return Graph(assemble(names.size, src, dst, weights, directed, names, table.locate))


def _number_nodes(table: FileTable, ends: list[Cells]) -> tuple[list[Array], Array]:
    if not table.is_typed and all(map(are_plain_integers, ends)):
        with suppress(pa.ArrowInvalid):  # beyond 64 bits they stay text
            ends = [cells.cast(pa.int64()) for cells in ends]
    if not any(map(is_text, ends)):
        are_numbers = all(
            pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type) for cells in ends
        )
        return number_names(
            [to_numpy(cells) if are_numbers else object_array(cells.to_pylist()) for cells in ends]
        )
    chunks = [chunk for cells in ends for chunk in cells.cast(pa.large_string()).chunks]
    encoded = pa.chunked_array(chunks, pa.large_string()).combine_chunks().dictionary_encode()
    codes = to_numpy(pa.chunked_array([encoded.indices])).reshape(2, -1)
    # Number the names as they first appear row by row, as every other input does.
    firsts = np.full(len(encoded.dictionary), codes.size)
    np.minimum.at(firsts, codes.T.ravel(), np.arange(codes.size))
    order = firsts.argsort()
    numbers = np.empty(order.size, np.int32)
    numbers[order] = np.arange(order.size)
    return list(numbers[codes]), object_array(encoded.dictionary.to_pylist())[order]


def _stated_direction(table: FileTable) -> bool:
    """What a comment says, or a Type column such as Gephi writes."""
    for name, cells in zip(table.names, table.columns, strict=True):
        if str(name).lower() == "type" and is_text(cells):
            kinds = {str(kind).lower() for kind in cells.unique().to_pylist()}
            if {"directed", "undirected"} <= kinds:
                raise InputError(
                    "some edges are directed and some not; choose with directed= (--directed, --undirected)"
                )
            if "directed" in kinds:
                return True
    return table.says_directed


def has_edge_header(first: Sequence[str], columns: list[Cells]) -> bool:
    if named_ends(first) or any(map(is_weight_name, first)) or first[0].lower() in ("", "id"):
        return True
    if any(map(is_number, first)) or len(columns[0]) == 1 or len(columns) == 1:
        return False
    ends = from_strings(first[:2]).chunk(0)
    if any(pc.any(pc.is_in(cells[1:], ends.cast(cells.type))).as_py() for cells in columns[:2]):
        return False
    is_numeric = [all(map(is_number, cells[1:SAMPLE].to_pylist())) for cells in columns]
    if all(is_numeric[:2]) or any(
        numeric and name for numeric, name in zip(is_numeric[2:], first[2:], strict=True)
    ):
        return True
    raise InputError(
        f"cannot tell whether the first row, {first[0]!r} and {first[1]!r}, is an edge or a header;"
        " say so with header= (--header, --no-header)"
    )
