"""Edge lists in Parquet."""

import pyarrow as pa

from gpugraph.errors import InputError
from gpugraph.graph.edges import row_number
from gpugraph.io.edge_table import EdgeTable

MAGIC = b"PAR1"


def read_parquet(data: bytes) -> EdgeTable:
    from pyarrow.parquet import ParquetFile

    try:
        table = ParquetFile(pa.BufferReader(data)).read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"the Parquet data is damaged ({error})") from None
    named = [
        pair
        for pair in zip(table.column_names, table.columns, strict=True)
        if not pair[0].startswith("__index_level_")
    ]
    columns = [
        cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells
        for _, cells in named
    ]
    return EdgeTable([name for name, _ in named], columns, row_number, is_typed=True)
