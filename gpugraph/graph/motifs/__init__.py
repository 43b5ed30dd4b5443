"""Motif adjacency matrices (Benson, Gleich and Leskovec, Science 353, 2016)."""

from typing import Any

from gpugraph.backend import Backend
from gpugraph.graph.csr import Csr, with_weights
from gpugraph.graph.graph import Graph, as_graph
from gpugraph.graph.motifs.bifans import bifan_matrix
from gpugraph.graph.motifs.closed import count_cliques, count_triangles
from gpugraph.graph.motifs.shapes import MOTIFS, NONE, TRIADS
from gpugraph.graph.motifs.skeleton import matrix_of, skeleton_of, zero_counts
from gpugraph.graph.motifs.wedges import wedge_matrix
from gpugraph.options import one_of

__all__ = ["EFFORT", "MOTIFS", "motif_adjacency", "motif_matrix"]

#: The least work on an arc, relative to Louvain's.
EFFORT = 4
_BYTES_PER_ARC = 100


def motif_adjacency(g: Any, motif: str, *, induced: bool = True, backend: str | None = None) -> Graph:
    """The undirected graph in which two nodes are joined by the number of instances that hold both.

    Weights and loops are ignored, and an undirected edge is a pair of opposite arcs.

    Parameters
    ----------
    motif
        "M1" to "M7" are the directed triangles, "M8" to "M13" the directed paths of two links, and "bifan"
        is two sources that both point to two sinks. "edge", "triangle" and "clique4" ignore direction.
    induced
        Whether an instance's nodes may have no other arcs among them. False counts functional instances.

    Examples
    --------
    >>> g = Graph.from_edges([0, 1, 2, 2], [1, 2, 0, 3], directed=True)
    >>> motif_adjacency(g, "M1").to_scipy().toarray()[2].tolist()
    [1.0, 1.0, 0.0, 0.0]
    """
    g = as_graph(g)
    on = g.backend(backend, EFFORT)
    matrix = motif_matrix(on, g.arcs(on), g.directed, motif, bool(induced))
    return Graph(g._parts._replace(csr=matrix.moved_to(g.home), directed=False))


def motif_matrix(backend: Backend, arcs: Csr, directed: bool, motif: str, induced: bool) -> Csr:
    """`motif_adjacency` on a backend's arrays."""
    job = f"the {one_of('motif', motif, tuple(MOTIFS))} matrix"
    if arcs.indices.size == 0:
        return with_weights(backend, arcs.indptr, arcs.indices, None)
    backend.require_memory(_BYTES_PER_ARC * arcs.indices.size, job, "use a larger machine")
    links = skeleton_of(backend, arcs, directed)
    if motif == "bifan":
        return bifan_matrix(backend, links, induced)
    if motif in TRIADS and TRIADS[motif][2] == NONE:
        return wedge_matrix(backend, links, TRIADS[motif][:2], induced, job)
    if motif == "edge":
        counts = zero_counts(backend, links) + 1
    elif motif == "clique4":
        counts = count_cliques(backend, links)
    else:
        counts = count_triangles(backend, links, motif, induced)
    return matrix_of(backend, links, counts)
