"""Measures of each community: its cut, its density and its triangles. Opposite arcs are added together."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gpugraph.backend import Backend, to_host
from gpugraph.backend.language import Array
from gpugraph.graph import Graph, as_graph
from gpugraph.graph.csr import Csr, entries
from gpugraph.graph.labels import encode_for, numbered_for
from gpugraph.graph.motifs import EFFORT, motif_matrix
from gpugraph.graph.rearrange import keep_entries
from gpugraph.metrics.quality import weigh_rows
from gpugraph.table import Tabular


@dataclass(frozen=True, eq=False, repr=False)
class CommunityTable(Tabular):
    """A row for each community, in NumPy arrays.

    Attributes
    ----------
    community, size
        Its label, and the number of its nodes.
    internal_degree, external_degree
        Its members' weight to members and to others, summed. An edge inside counts twice, and so does a loop.
    conductance
        The external degree over the lesser of its volume and that of the rest; see `conductance`.
    strong, weak
        Whether every member has more weight inside than outside, and whether the members have together.
    scaled_density
        Its density times its size: 2 for a tree, the size for a clique, NaN for one node.
    transitivity
        The mean, over its members, of the share of their pairs of neighbours inside it that are linked.
        This and the density ignore weights and loops.
    """

    community: Array
    size: Array
    internal_degree: Array
    external_degree: Array
    conductance: Array
    strong: Array
    weak: Array
    scaled_density: Array
    transitivity: Array

    def columns(self) -> dict[str, Array]:
        return dict(vars(self))

    def __repr__(self) -> str:
        kinds = f"{int(self.strong.sum()):,} strong, {int((self.weak & ~self.strong).sum()):,} only weak"
        return f"CommunityTable({self.size.size:,} communities, {kinds})"


def conductance(g: Any, labels: Any, *, backend: str | None = None) -> float:
    """The largest, over the communities, of the weight that leaves one over the lesser volume of the sides.

    A loop counts once in a volume, as in `spectral_bisection`. A side without edges scores 0.

    >>> conductance(Graph.from_edges([0, 1, 2], [1, 2, 3]), ["a", "a", "b", "b"])
    0.3333333333333333
    """
    return float(_conductances(*_cuts_for(g, labels, backend)).max(initial=0))


def normalized_cut(g: Any, labels: Any, *, backend: str | None = None) -> float:
    """The sum, over the communities, of the weight that leaves one over its volume."""
    return float(_ratio(*_cuts_for(g, labels, backend)).sum())


def community_table(g: Any, labels: Any, *, backend: str | None = None) -> CommunityTable:
    """The size, degrees, strength, density and transitivity of each community. It counts the inner triangles.

    >>> table = community_table(Graph.from_edges([0, 0, 1, 2, 3], [1, 2, 2, 3, 4]), list("aaabb"))
    >>> table.scaled_density.tolist(), table.strong.tolist()
    ([3.0, 2.0], [True, False])
    """
    g = as_graph(g)
    on = g.backend(backend, EFFORT)
    codes, names = numbered_for(g, "labels", labels)
    codes, groups, links = on.asarray(codes), to_host(codes), g.links(on)
    inside, strengths = map(to_host, weigh_rows(on, links, codes, 2))
    cuts, volumes = _cuts(on, links, codes)
    sizes, internal = np.bincount(groups), np.bincount(groups, inside)
    degrees, triangles = _inner_degrees_and_triangles(on, links, codes)
    return CommunityTable(
        to_host(names),
        sizes,
        internal,
        cuts,
        _conductances(cuts, volumes),
        np.bincount(groups, inside <= strengths - inside) == 0,
        internal > cuts,
        np.bincount(groups, degrees) / np.where(sizes > 1, sizes - 1, np.nan),
        np.bincount(groups, _ratio(triangles, degrees * (degrees - 1) / 2)) / sizes,
    )


def _inner_degrees_and_triangles(backend: Backend, links: Csr, codes: Array) -> tuple[Array, Array]:
    rows, columns, _ = entries(backend, links)
    inner = keep_entries(backend, links, (codes[rows] == codes[columns]) & (rows != columns))
    triangles = motif_matrix(backend, inner, directed=False, motif="triangle", induced=False)
    _, twice = weigh_rows(backend, triangles, codes, 1)
    return np.diff(to_host(inner.indptr)), to_host(twice) / 2


def _cuts_for(g: Any, labels: Any, backend: str | None) -> tuple[Array, Array]:
    graph: Graph = as_graph(g)
    on = graph.backend(backend)
    return _cuts(on, graph.links(on), encode_for(graph, "labels", labels, on))


def _cuts(backend: Backend, links: Csr, codes: Array) -> tuple[Array, Array]:
    """The weight that leaves each community, and its volume. The host adds them up, in a fixed order."""
    rows, columns, _ = entries(backend, links)
    # Subtracting the weight inside would lose a light cut beside heavy edges.
    _, leaving = weigh_rows(backend, keep_entries(backend, links, codes[rows] != codes[columns]), codes, 1)
    _, strengths = weigh_rows(backend, links, codes, 1)
    groups = to_host(codes)
    return np.bincount(groups, to_host(leaving)), np.bincount(groups, to_host(strengths))


def _conductances(cuts: Array, volumes: Array) -> Array:
    if volumes.size == 0:
        return volumes
    # Only the largest can outweigh the rest.
    lesser, largest = volumes.copy(), volumes.argmax()
    lesser[largest] = min(volumes[largest], np.delete(volumes, largest).sum())
    return _ratio(cuts, lesser)


def _ratio(parts: Array, wholes: Array) -> Array:
    return parts / np.where(wholes > 0, wholes, 1)
