"""A file's bytes, and the formats that would be misread as edge lists."""

import gzip
import zlib
from pathlib import Path

from gpugraph.errors import InputError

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
        raise InputError(f"{other} files are not supported; convert it to an edge list in CSV or Parquet")
    return data
