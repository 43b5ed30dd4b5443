"""Tables of results, as CSV or Parquet. None and NaN are written as empty cells."""

import re
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from gpugraph.backend.language import Array
from gpugraph.io.arrow import from_numpy, from_strings

#: Text that a spreadsheet would run as a formula. A signed number is harmless.
_FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?\Z)\s*[=+\-@]|[\t\r]")


def write_csv(columns: Mapping[str, Array], file: BinaryIO, *, guard_formulas: bool = True) -> int:
    """Write a header and the rows. Returns how many cells got an apostrophe so that they stay text."""
    cells, guarded, quoting = {}, 0, "none"
    for name, values in columns.items():
        if values.dtype.kind == "O":
            values = [None if value is None else str(value) for value in values]
            for row, text in enumerate(values if guard_formulas else ()):
                if text and _FORMULA.match(text):
                    values[row], guarded = "'" + text, guarded + 1
            # A spreadsheet may also part cells at a semicolon or a tab.
            quoting = "needed" if re.search('[,;\t"\r\n]', "".join(filter(None, values))) else quoting
        cells[name] = values
    file.write(",".join(columns).encode() + b"\n")
    csv.write_csv(_table(cells), file, csv.WriteOptions(include_header=False, quoting_style=quoting))
    return guarded


def write_parquet(columns: Mapping[str, Array], file: BinaryIO) -> None:
    from pyarrow import parquet

    parquet.write_table(_table(columns), file)


def _table(columns: Mapping[str, Any]) -> Any:
    def convert(values: Any) -> Any:
        if isinstance(values, list) or values.dtype.kind == "O":
            cells, gaps = (
                from_strings(list(map(str, values))),
                np.array([value is None for value in values], bool),
            )
        else:
            cells, gaps = from_numpy(values), values != values
        if not gaps.any():
            return cells
        return pc.if_else(
            from_numpy(gaps.view(np.uint8)).cast(pa.bool_()), pa.nulls(gaps.size, cells.type), cells
        )

    return pa.Table.from_arrays([convert(values) for values in columns.values()], list(columns))
