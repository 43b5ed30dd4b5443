"""Files. PyArrow is imported only when one is read or written."""

import os
from pathlib import Path

from gpugraph.errors import InputError
from gpugraph.graph import Graph
from gpugraph.graph.columns import Column

__all__ = ["read"]


def read(
    path: str | os.PathLike[str],
    *,
    directed: bool | None = None,
    header: bool | None = None,
    weight: Column | bool | None = None,
    source: Column | None = None,
    target: Column | None = None,
    delimiter: str | None = None,
    comments: str | None = None,
    encoding: str = "utf-8",
) -> Graph:
    """The graph in an edge list: delimited text, which may be gzipped, or Parquet.

    Whatever is left at None is recognised if the file leaves no doubt; if it does, the error names the
    option to set. Repeated rows add up, and a list with every edge in both directions at equal weight is
    one undirected graph. Names stay as written: they are integers if all are written as plain integers,
    and strings otherwise.

    Parameters
    ----------
    directed
        By default undirected, unless the file says otherwise.
    header
        Whether the first row names the columns.
    weight, source, target
        Columns, by name or by position from 0. `weight=False` ignores weights.
    delimiter
        One character; " " stands for any run of spaces and tabs.
    comments
        The characters that start a comment line, by default # and %; "" for none.
    encoding
        The text's encoding. A byte-order mark is dropped.
    """
    from gpugraph.io.delimited import read_delimited
    from gpugraph.io.edge_table import build_graph
    from gpugraph.io.parquet import MAGIC, read_parquet
    from gpugraph.io.source import read_bytes

    try:
        data = read_bytes(Path(path))
        if data.startswith(MAGIC) and (data.endswith(MAGIC) or Path(path).suffix.lower() == ".parquet"):
            if (header, delimiter, comments) != (None, None, None):
                raise InputError("header, delimiter and comments do not apply to Parquet")
            table = read_parquet(data)
        else:
            table = read_delimited(data, encoding, header, delimiter, comments)
        del data
        return build_graph(table, directed, source, target, weight)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
