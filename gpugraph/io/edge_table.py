"""From the columns of a file to a graph."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpugraph.backend.language import Array
from gpugraph.errors import InputError
from gpugraph.graph import Graph
from gpugraph.graph.columns import Column, find_roles
from gpugraph.graph.edges import Locate, assemble, number_names, object_array
from gpugraph.io.arrow import Cells, is_text, to_numpy

#: How many rows are looked at to recognise a file's layout.
SAMPLE = 200
_NUMBER = re.compile(r"[+-]?((\d[\d.,]*|[.,]\d+)(e[+-]?\d+)?|nan|inf|infinity)", re.IGNORECASE | re.ASCII)


class EdgeTable(NamedTuple):
    names: Sequence[Any]  # the positions, if there is no header
    columns: list[Cells]
    locate: Locate
    is_typed: bool  # otherwise all cells are text
    says_directed: bool = False
    decimal_comma: bool = False


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def build_graph(
    table: EdgeTable,
    directed: bool | None,
    source: Column | None,
    target: Column | None,
    weight: Column | bool | None,
) -> Graph:
    roles = find_roles(table.names, lambda position: _holds_numbers(table, position), source, target, weight)
    for what, position in zip(("the source", "the target", "the weight"), roles, strict=True):
        if position is not None:
            _refuse_gaps(table, what, table.columns[position])
    ends = [table.columns[roles.source], table.columns[roles.target]]
    (src, dst), names = _number_nodes(table, ends)
    weights = None if roles.weight is None else _weights(table, table.columns[roles.weight])
    directed = _stated_direction(table) if directed is None else bool(directed)
    return Graph(assemble(names.size, src, dst, weights, directed, names, table.locate))


def _holds_numbers(table: EdgeTable, position: int) -> bool:
    """Whether a column is meant to: a few bad cells should be reported, not make it pass for text."""
    cells = table.columns[position]
    if table.is_typed:
        return any(
            test(cells.type) for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
        )
    filled = cells.filter(pc.binary_length(cells).cast(pa.bool_()))
    sample = filled[:SAMPLE].to_pylist()
    return bool(sample) and 2 * sum(
        bool(re.match(r"\W{0,2}\d", cell)) or is_number(cell) for cell in sample
    ) >= len(sample)


def _refuse_gaps(table: EdgeTable, what: str, cells: Cells) -> None:
    if cells.null_count or is_text(cells):
        is_missing = to_numpy(cells.is_null()) if cells.null_count else to_numpy(pc.binary_length(cells)) == 0
        if is_missing.any():
            raise InputError(f"{what} is missing in {table.locate(int(is_missing.argmax()))}")


def _number_nodes(table: EdgeTable, ends: list[Cells]) -> tuple[list[Array], Array]:
    if not table.is_typed and all(map(_are_plain_integers, ends)):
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


def _are_plain_integers(cells: Cells) -> bool:
    """Whether they are digits that an integer would print the same."""
    if not pc.all(pc.ascii_is_decimal(cells)).as_py():
        return False
    return (pc.max(pc.binary_length(cells.filter(pc.starts_with(cells, "0")))).as_py() or 1) == 1


def _weights(table: EdgeTable, cells: Cells) -> Array:
    if is_text(cells) and _has_decimal_commas(table, cells):
        cells = pc.replace_substring(cells, ",", ".")
    try:
        return to_numpy(cells.cast(pa.float64(), safe=False))
    except pa.ArrowNotImplementedError:
        raise InputError(f"weights must be numbers; the column holds {cells.type}") from None
    except pa.ArrowInvalid:
        low, high = 0, len(cells)
        while high - low > 1:
            middle = (low + high) // 2
            try:
                cells[low:middle].cast(pa.float64())
                low = middle
            except pa.ArrowInvalid:
                high = middle
        raise InputError(
            f"weights must be numbers such as 1234.5; {table.locate(low)} has {cells[low].as_py()!r}."
            " Mend it, or choose the column with weight= (--weight, --no-weight)"
        ) from None


def _has_decimal_commas(table: EdgeTable, cells: Cells) -> bool:
    """Whether there are commas, and they cannot be marking thousands."""
    with_comma = cells.filter(pc.match_substring(cells, ","))
    if len(with_comma) == 0 or pc.any(pc.match_substring(cells, ".")).as_py():
        return False
    return (
        table.decimal_comma
        or not pc.all(pc.match_substring_regex(with_comma, r"^[1-9]\d{0,2}(,\d{3})+$")).as_py()
    )


def _stated_direction(table: EdgeTable) -> bool:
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
