"""The columns of a file, and their cells as numbers."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from gpugraph.backend.language import Array
from gpugraph.errors import InputError
from gpugraph.graph.edges import Locate
from gpugraph.io.arrow import Cells, is_text, to_numpy

#: How many rows are looked at to recognise a file's layout.
SAMPLE = 200
_NUMBER = re.compile(
    r"[+-]?((\d[\d.,]*(?<!,)|[.,]\d+)(e[+-]?\d+)?|nan|inf|infinity)", re.IGNORECASE | re.ASCII
)


class FileTable(NamedTuple):
    names: Sequence[Any]  # the positions, if there is no header
    columns: list[Cells]
    locate: Locate
    is_typed: bool  # otherwise all cells are text
    says_directed: bool = False
    decimal_comma: bool = False


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def holds_numbers(table: FileTable, position: int) -> bool:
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


def refuse_gaps(table: FileTable, what: str, cells: Cells) -> None:
    if cells.null_count or is_text(cells):
        is_missing = to_numpy(cells.is_null()) if cells.null_count else to_numpy(pc.binary_length(cells)) == 0
        if is_missing.any():
            raise InputError(f"{what} is missing in {table.locate(int(is_missing.argmax()))}")


def are_plain_integers(cells: Cells) -> bool:
    """Whether they are digits that an integer would print the same."""
    if not pc.all(pc.ascii_is_decimal(cells)).as_py():
        return False
    return (pc.max(pc.binary_length(cells.filter(pc.starts_with(cells, "0")))).as_py() or 1) == 1


def as_numbers(table: FileTable, cells: Cells, what: str, advice: str) -> Array:
    if is_text(cells) and _has_decimal_commas(table, cells):
        cells = pc.replace_substring(cells, ",", ".")
    try:
        return to_numpy(cells.cast(pa.float64(), safe=False))
    except pa.ArrowNotImplementedError:
        raise InputError(f"{what} must be numbers; the column holds {cells.type}") from None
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
            f"{what} must be numbers such as 1234.5; {table.locate(low)} has {cells[low].as_py()!r}."
            f" Mend it, or {advice}"
        ) from None


def _has_decimal_commas(table: FileTable, cells: Cells) -> bool:
    """Whether there are commas, and they cannot be marking thousands."""
    with_comma = cells.filter(pc.match_substring(cells, ","))
    if len(with_comma) == 0 or pc.any(pc.match_substring(cells, ".")).as_py():
        return False
    return (
        table.decimal_comma
        or not pc.all(pc.match_substring_regex(with_comma, r"^[1-9]\d{0,2}(,\d{3})+$")).as_py()
    )
