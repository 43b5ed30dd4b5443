"""`gpugraph communities`."""

from enum import StrEnum
from typing import Annotated

from typer import Option

from gpugraph import community
from gpugraph.cli.common import options_of, with_groups
from gpugraph.cli.inputs import EdgeFile
from gpugraph.cli.run import Run, count_and_sizes, summary_of
from gpugraph.community import EcgPartition, Partition
from gpugraph.graph import Graph


class Method(StrEnum):
    ecg = "ecg"
    leiden = "leiden"
    louvain = "louvain"


@with_groups
def communities(
    run: Run,
    edges: EdgeFile,
    method: Annotated[Method, Option("--method", "-m", help="How to find them.")] = Method.ecg,
    resolution: Annotated[float, Option(help="Larger values give smaller communities.")] = 1.0,
    seed: Annotated[int, Option(help="One seed gives one result, on any backend.")] = 0,
    objective: Annotated[str | None, Option(help="For leiden: modularity (the default) or cpm.")] = None,
    ensemble_size: Annotated[
        int | None, Option(help="For ecg: the number of members, by default 16.")
    ] = None,
) -> None:
    """Find communities, and write each node's community (and, for ECG, its confidence)."""
    find = getattr(community, method)
    options = options_of(find, method, objective=objective, ensemble_size=ensemble_size)
    with run.working(edges.file):
        g = edges.read()
        result = run.compute(method, find, g, resolution=resolution, seed=seed, **options)
    run.finish(result.columns(), summary(g, method, result, run.seconds), rounded=("confidence",))


def summary(g: Graph, method: str, result: Partition, seconds: float) -> str:
    facts = {
        "graph": g.description,
        "communities": count_and_sizes(result.sizes),
        "modularity": f"{result.modularity:.4f}",
    }
    if isinstance(result, EcgPartition):
        unsure = int((result.confidence < 0.5).sum())
        facts["agreement"] = f"CSI {result.csi:.2f}; nodes with confidence below 0.5: {unsure:,}"
    return summary_of(method, result.backend, seconds, **facts)
