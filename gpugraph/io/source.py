"""From a path to a table, and the formats that would be misread as one."""

import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gpugraph.errors import InputError
from gpugraph.io.cells import FileTable
from gpugraph.io.delimited import HeaderTest, read_delimited
from gpugraph.io.parquet import MAGIC, read_parquet

_OTHER_SUFFIXES = {
    ".gexf": "GEXF",
    ".gml": "GML",
    ".graph": "METIS",
    ".graphml": "GraphML",
    ".json": "JSON",
    ".metis": "METIS",
    ".net": "Pajek",
    ".sif": "SIF",
}
_OTHER_STARTS = {
    b"%%MatrixMarket": "Matrix Market",
    b"% bip": "two-mode KONECT",
    b"<?xml": "XML",
    b"PK\x03\x04": "zip, Excel or .npz",
}


def read_bytes(path: Path) -> bytes:
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.decompress(data)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"the gzip data is damaged ({error})") from None
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    other = next(
        (name for start, name in _OTHER_STARTS.items() if data.startswith(start)), _OTHER_SUFFIXES.get(suffix)
    )
    if other:
        raise InputError(f"{other} files are not supported; convert it to a table in CSV or Parquet")
    return data


@contextmanager
def errors_naming(path: str | os.PathLike[str]) -> Iterator[Path]:
    try:
        yield Path(path)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_table(
    path: Path,
    data: bytes,
    header: bool | HeaderTest,
    delimiter: str | None,
    comments: str | None,
    encoding: str,
    keep_index: bool = False,
) -> FileTable:
    """The columns in a file's `data`. `keep_index` is for the row names that pandas stores in Parquet."""
    if not (data.startswith(MAGIC) and (data.endswith(MAGIC) or path.suffix.lower() == ".parquet")):
        return read_delimited(data, encoding, header, delimiter, comments)
    if not callable(header) or (delimiter, comments) != (None, None):
        raise InputError("header, delimiter and comments do not apply to Parquet")
    return read_parquet(data, keep_index)
