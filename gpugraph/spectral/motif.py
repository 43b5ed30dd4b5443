"""Motif clustering (Benson, Gleich and Leskovec, 2016): spectral methods on a motif's adjacency matrix."""

from typing import Any

from gpugraph.community.partition import Partition
from gpugraph.errors import InputError
from gpugraph.graph import as_graph
from gpugraph.graph.components import components_of
from gpugraph.graph.motifs import motif_matrix
from gpugraph.linalg.laplacian import EFFORT
from gpugraph.options import Salts, whole_number
from gpugraph.spectral.bisection import bisect
from gpugraph.spectral.clustering import MOST_CLUSTERS, cluster

RIVAL_SHARE = 0.5


def motif_clustering(
    g: Any,
    motif: str,
    n_clusters: int | None = 2,
    *,
    induced: bool = True,
    seed: int = 0,
    backend: str | None = None,
) -> Partition:
    """Clusters that cut few instances of a motif. A node that lies in no instance is labelled -1.

    Two clusters come as a `Bisection`: the sweep cut of the motif matrix's largest component, or the cut
    between the two largest if the second has half as many nodes. Others join the side of larger volume. Its
    `conductance` is that on the motif matrix, which for three nodes is the motif conductance, and for four is
    at most a third above it. Any other count, or None for the eigengap's, is `spectral_clustering` of the
    motif matrix. `motif` and `induced` are as for `motif_adjacency`.

    >>> import gpugraph as gg
    >>> gg.motif_clustering(gg.generators.ring_of_cliques(3, 4).graph, "triangle", 3).sizes.tolist()
    [4, 4, 4]
    """
    g, salts = as_graph(g), Salts(seed)
    k = None if n_clusters is None else whole_number("n_clusters", n_clusters, 1)
    on = g.backend(backend, EFFORT)
    links = motif_matrix(on, g.arcs(on), g.directed, motif, bool(induced))
    if not links.indices.size:
        hint = "; an undirected edge counts as two opposite arcs" * (not g.directed and motif[0] in "Mb")
        raise InputError(f"the graph has no instance of {motif}{hint}")
    is_outside = on.xp.diff(links.indptr) == 0
    if k != 2:
        return cluster(g, on, links, on.xp.flatnonzero(~is_outside), k, MOST_CLUSTERS, False, "auto", salts)
    components, sizes = components_of(on, links)
    # A cut between two components is perfect, and is no fluke if the second is about as large as the first.
    is_rivalled = sizes.size > 1 and int(sizes[1]) >= RIVAL_SHARE * int(sizes[0])
    nodes = on.xp.flatnonzero(components <= int(is_rivalled))
    return bisect(g, on, links, nodes, is_outside, "conductance", True, salts)
