"""`gpugraph cluster`."""

import inspect
from enum import StrEnum
from typing import Annotated, Any

import numpy as np
from typer import Option

import gpugraph
from gpugraph.backend import to_host
from gpugraph.cli.common import Seed, flag, options_of, with_groups
from gpugraph.cli.inputs import GraphOrPoints
from gpugraph.cli.run import Run, count_and_sizes, summary_of
from gpugraph.community import Partition
from gpugraph.doubly_stochastic import SoftPartition
from gpugraph.errors import InputError
from gpugraph.spectral import Bisection, SpectralPartition


class Method(StrEnum):
    spectral = "spectral"
    recursive = "recursive"
    bisection = "bisection"
    motif = "motif"
    dsd2f = "dsd2f"
    dcd = "dcd"
    lord = "lord"
    sdsgc = "sdsgc"


_FUNCTIONS = {
    "spectral": "spectral_clustering",
    "recursive": "spectral_clustering",
    "bisection": "spectral_bisection",
    "motif": "motif_clustering",
}


@with_groups
def cluster(
    run: Run,
    data: GraphOrPoints,
    method: Annotated[Method, Option("--method", "-m", help="How to find them.")] = Method.spectral,
    n_clusters: Annotated[
        int | None,
        Option("--n-clusters", "-k", help="How many. Spectral and recursive can choose; motif: 2."),
    ] = None,
    max_clusters: Annotated[int | None, Option(help="The most that they choose, by default 20.")] = None,
    regularization: Annotated[
        float | None, Option(help="For spectral and recursive: mean degrees to add; by default chosen.")
    ] = None,
    cut: Annotated[
        str | None, Option(help="For bisection: conductance (the default), normalized_cut, sign or median.")
    ] = None,
    motif: Annotated[str | None, Option(help="For motif: M1 to M13, bifan, triangle or clique4.")] = None,
    solver: Annotated[str | None, Option(help="For dsd2f: auto (the default), fast or guarded.")] = None,
    tau: Annotated[float | None, Option(help="For lord: from 0 to 1, which makes it B-LoRD.")] = None,
    initial: Annotated[
        str | None, Option(help="For dsd2f, dcd and lord: spectral (the default) or random.")
    ] = None,
    n_starts: Annotated[int | None, Option(help="For those: how many starts, by default 1.")] = None,
    tol: Annotated[float | None, Option(help="For those: the step at which the sweeps end.")] = None,
    max_sweeps: Annotated[int | None, Option(help="For those: by default 3000.")] = None,
    memberships: Annotated[
        bool, Option("--memberships", help="For those: add a column for each cluster.")
    ] = False,
    seed: Seed = 0,
) -> None:
    """Split a graph or a table of points into clusters, and write each node's cluster."""
    find = getattr(gpugraph, _FUNCTIONS.get(method, method))
    options = options_of(
        find,
        method,
        n_clusters=n_clusters,
        max_clusters=max_clusters,
        recursive=True if method is Method.recursive else None,
        regularization=regularization,
        cut=cut,
        motif=motif,
        solver=solver,
        tau=tau,
        initial=initial,
        n_starts=n_starts,
        tol=tol,
        max_sweeps=max_sweeps,
        n_neighbors=data.neighbors if method is Method.sdsgc else None,
        seed=seed,
    )
    for name, parameter in list(inspect.signature(find).parameters.items())[1:]:
        if parameter.default is parameter.empty and name not in options:
            raise InputError(f"--method {method} needs {flag(name)}")
    if memberships and method in _FUNCTIONS:
        raise InputError(f"--memberships does not apply to --method {method}")
    with run.working(data.file):
        if method is Method.sdsgc:
            names, points = data.read_points()
            result = run.compute(method, find, points, **options)
            g = result.graph
        else:
            names, g = None, data.graph(run)
            result = run.compute(method, find, g, **options)
    columns = result.columns() | ({} if names is None else {"node": names})
    if memberships:
        shares = np.ascontiguousarray(to_host(result.memberships).T)
        columns |= {f"membership_{label}": column for label, column in enumerate(shares)}
    summary = summary_of(method, result.backend, run.seconds, graph=g.description, **_facts(result))
    run.finish(columns, summary, rounded=tuple(columns)[2:])


def _facts(result: Partition) -> dict[str, Any]:
    facts = {"clusters": count_and_sizes(result.sizes), "modularity": f"{result.modularity:.4f}"}
    if left_out := result.labels.size - int(result.sizes.sum()):
        facts["left out"] = f"{left_out:,} nodes, labelled -1"
    if isinstance(result, Bisection):
        facts["conductance"] = f"{result.conductance:.4g}"
    if isinstance(result, SpectralPartition) and result.gaps.size > 1:
        gaps = sorted(enumerate(result.gaps.tolist()[1:], 2), key=lambda gap: -gap[1])
        facts["widest gaps"] = ", ".join(f"{gap:.3g} at {count} clusters" for count, gap in gaps[:3])
    if isinstance(result, SoftPartition):
        facts["sweeps"] = f"{result.n_sweeps:,}, " + ("converged" if result.converged else "not converged")
    return facts
