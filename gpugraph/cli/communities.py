"""`gpugraph communities`."""

import inspect
import os
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gpugraph import community
from gpugraph.backend import choose
from gpugraph.cli.status import shown_status
from gpugraph.community import EcgPartition, Partition
from gpugraph.errors import InputError
from gpugraph.files import written_whole
from gpugraph.graph import Graph
from gpugraph.io import read


class Method(StrEnum):
    ecg = "ecg"
    leiden = "leiden"
    louvain = "louvain"


def communities(
    file: Annotated[
        Path, Argument(help="An edge list: CSV, TSV or spaced text, gzipped or not, or Parquet.")
    ],
    method: Annotated[Method, Option("--method", "-m", help="How to find them.")] = Method.ecg,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A .csv or .parquet file; by default standard output.")
    ] = None,
    resolution: Annotated[float, Option(help="Larger values give smaller communities.")] = 1.0,
    seed: Annotated[int, Option(help="One seed gives one result, on any backend.")] = 0,
    backend: Annotated[str | None, Option(help="auto, cpu or cuda.")] = None,
    objective: Annotated[str | None, Option(help="For leiden: modularity (the default) or cpm.")] = None,
    ensemble_size: Annotated[
        int | None, Option(help="For ecg: the number of members, by default 16.")
    ] = None,
    directed: Annotated[
        bool | None, Option("--directed/--undirected", help="By default as the file says, or undirected.")
    ] = None,
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Whether the first row names the columns.")
    ] = None,
    source: Annotated[str | None, Option(help="The column of sources: a name, or a position from 0.")] = None,
    target: Annotated[str | None, Option(help="The column of targets.")] = None,
    weight: Annotated[str | None, Option(help="The column of weights.")] = None,
    no_weight: Annotated[bool, Option("--no-weight", help="Ignore weights.")] = False,
    delimiter: Annotated[str | None, Option(help=r"One character; \t for a tab, ' ' for any spaces.")] = None,
    comments: Annotated[
        str | None, Option(help="The characters that start a comment line; '' for none.")
    ] = None,
    encoding: Annotated[str, Option(help="The text's encoding.")] = "utf-8",
    raw_names: Annotated[
        bool, Option("--raw-names", help="In CSV, put no apostrophe before names that look like formulas.")
    ] = False,
    quiet: Annotated[bool, Option("--quiet", "-q", help="Print no progress and no summary.")] = False,
) -> None:
    """Find communities, and write each node's community (and, for ECG, its confidence)."""
    find: Callable[..., Partition] = getattr(community, method)
    options = _options_of(find, objective=objective, ensemble_size=ensemble_size)
    if no_weight and weight is not None:
        raise InputError("give --weight or --no-weight, not both")
    choose(backend, 0)
    if str(output) in ("-", "/dev/stdout"):  # replacing what it is redirected to could lose that file
        output = None
    if output:
        _check_output(output, file)
    with shown_status(quiet) as status:
        status.begin("reading")
        g = read(
            file,
            directed=directed,
            header=header,
            weight=False if no_weight else weight,
            source=source,
            target=target,
            delimiter="\t" if delimiter == r"\t" else delimiter,
            comments=comments,
            encoding=encoding,
        )
        status.begin(method)
        started = time.perf_counter()
        result = find(g, resolution=resolution, seed=seed, backend=backend, **options)
        seconds = time.perf_counter() - started
    guarded = _write(result, output, raw_names)
    if not quiet:
        print(summary(g, method, result, seconds), file=sys.stderr)
    if guarded:
        print(
            f"note: {guarded:,} names would run as spreadsheet formulas and got a leading '; see --raw-names",
            file=sys.stderr,
        )


def _options_of(find: Callable[..., Partition], **options: Any) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() - inspect.signature(find).parameters.keys():
        raise InputError(f"--{name.replace('_', '-')} does not apply to --method {find.__name__}")
    return given


def _check_output(output: Path, file: Path) -> None:
    """Refuse before the work is done, not after."""
    if output.suffix.lower() in (".gz", ".json", ".tsv", ".xlsx"):
        raise InputError(f"{output}: the output is CSV, or Parquet if its name ends in .parquet")
    if output.is_dir():
        raise InputError(f"{output} is a folder; name a file in it")
    if output.is_file() and output.samefile(file):
        raise InputError(f"{output} is the input file; writing to it would lose the edges")
    if not output.resolve().parent.is_dir() and not output.exists():
        raise InputError(f"{output}: there is no such folder")
    if not os.access(output if output.exists() else output.resolve().parent, os.W_OK):
        raise InputError(f"{output} cannot be written: permission denied")


def _write(result: Partition, output: Path | None, raw_names: bool) -> int:
    from gpugraph.io.results import write_csv, write_parquet

    columns = result.columns()
    if output and output.suffix.lower() == ".parquet":
        with written_whole(output) as file:
            write_parquet(columns, file)
        return 0
    if "confidence" in columns:
        columns["confidence"] = columns["confidence"].round(4)
    with written_whole(output) if output else nullcontext(sys.stdout.buffer) as file:
        guarded = write_csv(columns, file, guard_formulas=not raw_names)
        file.flush()
    return guarded


def summary(g: Graph, method: str, result: Partition, seconds: float) -> str:
    sizes = ", ".join(f"{size:,}" for size in result.sizes[:8].tolist()) + ", ..." * (
        result.n_communities > 8
    )
    lines = [
        f"graph        {g.description}",
        f"communities  {result.n_communities:,}" + f", of {sizes} nodes" * bool(sizes),
        f"modularity   {result.modularity:.4f}",
    ]
    if isinstance(result, EcgPartition):
        unsure = int((result.confidence < 0.5).sum())
        lines.append(f"agreement    CSI {result.csi:.2f}; nodes with confidence below 0.5: {unsure:,}")
    return "\n".join([*lines, f"method       {method} on {result.backend}, {seconds:.2f} s"])
