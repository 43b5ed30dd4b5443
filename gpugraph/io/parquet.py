"""Tables in Parquet."""

import pyarrow as pa

from gpugraph.errors import InputError
from gpugraph.graph.edges import row_number
from gpugraph.io.cells import FileTable

MAGIC = b"PAR1"
_INDEX = "__index_level_"


def read_parquet(data: bytes, keep_index: bool) -> FileTable:
    from pyarrow.parquet import ParquetFile

    try:
        table = ParquetFile(pa.BufferReader(data)).read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"the Parquet data is damaged ({error})") from None
    # pandas stores an unnamed index last. It goes first and without a name, as in pandas's CSV files.
    pairs = list(zip(table.column_names, table.columns, strict=True))
    named = [("", cells) for name, cells in pairs if keep_index and name.startswith(_INDEX)]
    named += [pair for pair in pairs if not pair[0].startswith(_INDEX)]
    columns = [
        cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells
        for _, cells in named
    ]
    return FileTable([name for name, _ in named], columns, row_number, is_typed=True)
