"""The files that commands read, as groups of options."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gpugraph.errors import InputError
from gpugraph.graph import Graph
from gpugraph.io import read


@dataclass
class EdgeFile:
    """An edge list, and how to read it."""

    file: Annotated[Path, Argument(help="An edge list: CSV, TSV or spaced text, gzipped or not, or Parquet.")]
    directed: Annotated[
        bool | None, Option("--directed/--undirected", help="By default as the file says, or undirected.")
    ] = None
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Whether the first row names the columns.")
    ] = None
    source: Annotated[str | None, Option(help="The column of sources: a name, or a position from 0.")] = None
    target: Annotated[str | None, Option(help="The column of targets.")] = None
    weight: Annotated[str | None, Option(help="The column of weights.")] = None
    no_weight: Annotated[bool, Option("--no-weight", help="Ignore weights.")] = False
    delimiter: Annotated[str | None, Option(help=r"One character; \t for a tab, ' ' for any spaces.")] = None
    comments: Annotated[str | None, Option(help="The characters that start a comment line; '' for none.")] = (
        None
    )
    encoding: Annotated[str, Option(help="The text's encoding.")] = "utf-8"

    def __post_init__(self) -> None:
        if self.no_weight and self.weight is not None:
            raise InputError("give --weight or --no-weight, not both")
        if self.delimiter == r"\t":
            self.delimiter = "\t"

    def read(self) -> Graph:
        return read(
            self.file,
            directed=self.directed,
            header=self.header,
            weight=False if self.no_weight else self.weight,
            source=self.source,
            target=self.target,
            delimiter=self.delimiter,
            comments=self.comments,
            encoding=self.encoding,
        )
