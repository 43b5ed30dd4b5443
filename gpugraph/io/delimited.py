"""Tables in delimited text."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from gpugraph.errors import InputError
from gpugraph.graph.columns import named_ends
from gpugraph.io import dialect
from gpugraph.io.arrow import Cells, from_numpy, from_strings, to_numpy
from gpugraph.io.cells import FileTable

#: The first words of SNAP's and of KONECT's directed files.
_SAYS_DIRECTED = re.compile(r"#\s*Directed graph|%\s*asym\b", re.IGNORECASE)
#: Says whether a first row is a header, given the columns, which include it.
HeaderTest = Callable[[Sequence[str], list[Cells]], bool]


def read_delimited(
    data: bytes, encoding: str, header: bool | HeaderTest, delimiter: str | None, comments: str | None
) -> FileTable:
    text = dialect.unwrap_attributes(_decode(data, encoding))
    if delimiter is None:
        delimiter = dialect.find_delimiter(text, dialect.MARKERS if comments is None else comments)
    elif len(delimiter) != 1 or delimiter in '"\r\n' or not delimiter.isascii():
        raise InputError(f"delimiter must be one ASCII character; got {delimiter!r}")
    text, remarks = dialect.blank_comments(text, delimiter, comments)
    if header is not False:
        text = _blank_title(text, delimiter)
    filled = {
        i: cells for i, cells in enumerate(_parse(text, delimiter)) if pc.max(pc.binary_length(cells)).as_py()
    }
    columns = list(filled.values())
    first = [cells[0].as_py() for cells in columns]
    skipped = header(first, columns) if callable(header) else bool(header)

    def locate(row: int) -> str:
        return f"line {next(islice(dialect.rows(dialect.lines(text), delimiter), row + skipped, None))[0]}"

    return FileTable(
        [first[0].lstrip("#% "), *first[1:]] if skipped else list(filled),
        [cells[int(skipped) :] for cells in columns],
        locate,
        is_typed=False,
        says_directed=any(map(_SAYS_DIRECTED.match, remarks)),
        decimal_comma=delimiter == ";",
    )


def _decode(data: bytes, encoding: str) -> str:
    """The text, with every line ended by a line feed."""
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"there is no text encoding called {encoding!r}") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"line {line} is not {encoding} text; name the encoding with encoding= (--encoding)"
        ) from None
    if "\0" in text:
        raise InputError(f"it is not {encoding} text; name the encoding with encoding= (--encoding)")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text if text.endswith("\n") else text + "\n"


def _blank_title(text: str, delimiter: str) -> str:
    """Empty the lines above a well-known header, if none of them could be an edge."""
    for number, cells in islice(dialect.rows(dialect.lines(text), delimiter), 10):
        if named_ends(cells):
            return text if number == 1 else "\n" * (number - 1) + text.split("\n", number - 1)[-1]
        if sum(map(bool, cells)) > 1:
            break
    return text


def _parse(text: str, delimiter: str) -> list[Cells]:
    """The columns, trimmed, without the rows that are empty."""
    top = next(dialect.rows(dialect.lines(text), delimiter), None)
    if top is None:
        raise InputError("it has no rows")
    first_line, width = top[0], len(top[1])
    if '"' not in text or _is_tidily_quoted(text, delimiter):
        with suppress(pa.ArrowInvalid):
            return _parse_with_arrow(text, delimiter, width)
    # What Arrow refuses is read a row at a time, which is lenient where that is safe and knows its line.
    columns: list[list[str]] = [[] for _ in range(width)]
    for line, cells in dialect.rows(dialect.lines(text), delimiter):
        if any(cells[width:]) or (len(cells) < width and (delimiter == dialect.SPACES or len(cells) < 2)):
            raise InputError(
                f"line {line} has {len(cells)} columns and line {first_line} has {width},"
                f" parted by {delimiter!r}; mend it, or name the delimiter with delimiter= (--delimiter)"
            )
        for column, cell in zip(columns, cells + [""] * width, strict=False):
            column.append(cell)
    return [from_strings(column) for column in columns]


def _is_tidily_quoted(text: str, delimiter: str) -> bool:
    """Whether every quote belongs to a cell that is quoted whole, which both parsers read alike."""
    edge = f"[^{re.escape(delimiter)}\n]"
    return delimiter != dialect.SPACES and '"' not in re.sub(
        f'"(?<!{edge}")[^"]*(?:""[^"]*)*"(?!{edge})', "", text
    )


def _parse_with_arrow(text: str, delimiter: str, width: int) -> list[Cells]:
    if delimiter == dialect.SPACES:
        text = text.replace("\t", " ")
        while "  " in text:
            text = text.replace("  ", " ")
        text = text.replace(" \n", "\n").replace("\n ", "\n").removeprefix(" ")
    names = [str(position) for position in range(width)]
    table = csv.read_csv(
        pa.BufferReader(text.encode()),
        csv.ReadOptions(column_names=names, block_size=1 << 22),
        csv.ParseOptions(delimiter=delimiter, newlines_in_values='"' in text),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    columns = [pc.utf8_trim_whitespace(cells) for cells in table.columns]
    if pc.min(pc.binary_length(columns[0])).as_py() == 0:
        filled = np.flatnonzero(sum(to_numpy(pc.binary_length(cells)) for cells in columns))
        columns = [cells.take(from_numpy(filled)) for cells in columns]
    return columns
