"""Spectral bisection (Fiedler, 1973; Shi and Malik, 2000), with Cheeger's bounds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.language import Array
from gpugraph.community.partition import Partition
from gpugraph.errors import InputError
from gpugraph.graph import Graph, as_graph
from gpugraph.graph.components import components_of
from gpugraph.graph.csr import Csr
from gpugraph.graph.labels import renumber
from gpugraph.graph.subgraph import induced
from gpugraph.linalg.eigenpairs import TOLERANCE, fix_signs, lowest_pairs
from gpugraph.linalg.laplacian import EFFORT, volumes_of, walk_degrees
from gpugraph.options import Salts, one_of
from gpugraph.spectral.sweep import cut_of, sweep

CUTS = ("conductance", "normalized_cut", "sign", "median")


@dataclass(frozen=True, eq=False, repr=False)
class Bisection(Partition):
    """Two sides, of which 1 is the one with fewer nodes.

    Attributes
    ----------
    conductance, normalized_cut
        The weight across the cut over the lesser volume, and over each volume in turn, summed.
    cheeger_bounds
        The least conductance of any cut lies between these. So does the default cut's.
    eigenvalue, vector
        The eigenpair that was cut; the vector is 0 for a node that took no part.
    profile
        The conductance of each cut between the lowest entries of the vector and the rest.
    """

    conductance: float
    normalized_cut: float
    cheeger_bounds: tuple[float, float]
    eigenvalue: float
    vector: Array
    profile: Array

    def __repr__(self) -> str:
        sides = " and ".join(f"{size:,}" for size in self.sizes.tolist())
        return f"Bisection({sides} nodes, conductance {self.conductance:.4g}, on {self.backend})"


def spectral_bisection(
    g: Any, *, cut: str = "conductance", normalized: bool = True, seed: int = 0, backend: str | None = None
) -> Bisection:
    """Split a graph in two along its second eigenvector. Opposite arcs are added together.

    A disconnected graph is cut between its largest component and the others. Isolated nodes take no part,
    and join the side of larger volume; the median counts them. The cut of least conductance is often a small,
    dangling part; `spectral_clustering(g, 2)` looks past those.

    Parameters
    ----------
    g
        A `Graph`, or anything that `Graph` takes.
    cut
        "conductance" or "normalized_cut" keeps the best of all thresholds by that measure. "sign" cuts
        at 0, and "median" into halves.
    normalized
        The vector solves L f = value * D f if true, and is the Fiedler vector of L if false.
    seed, backend
        As for `laplacian_eigenpairs`.

    Examples
    --------
    >>> spectral_bisection(Graph.from_edges([0, 1, 2, 2, 3, 4, 5], [1, 2, 0, 3, 4, 5, 3]))
    Bisection(3 and 3 nodes, conductance 0.1429, on cpu)
    """
    g, cut = as_graph(g), one_of("cut", cut, CUTS)
    if g.n_nodes < 2:
        raise InputError(f"a bisection needs at least 2 nodes; the graph has {g.n_nodes}")
    on = g.backend(backend, EFFORT)
    links = g.links(on)
    nodes = on.xp.flatnonzero(on.xp.diff(links.indptr))
    nodes = nodes if nodes.size >= 2 else on.xp.arange(g.n_nodes)
    return bisect(g, on, links, nodes, None, cut, normalized, Salts(seed))


def bisect(
    g: Graph,
    on: Backend,
    links: Csr,
    nodes: Array,
    unlabelled: Array,
    cut: str,
    normalized: bool,
    salts: Salts,
) -> Bisection:
    """Cut `nodes`, whole components of `links`. Others join the heavier side, unless `unlabelled`."""
    xp, n, volumes = on.xp, g.n_nodes, volumes_of(on, links)
    part, vector = induced(on, links, nodes), xp.zeros(n)
    value, residual, vector[nodes] = second_pair(on, part, normalized, salts)
    order = vector[nodes].argsort(kind="stable")
    cuts = sweep(on, part, volumes[nodes], order)
    in_rest = xp.zeros(n, bool)
    if cut == "median":
        in_rest[vector.argsort(kind="stable")[n // 2 :]] = True
    else:
        count = (vector < 0).sum() if cut == "sign" else getattr(cuts, cut)(on).argmin() + 1
        count = min(max(int(count), 1), nodes.size - 1)
        in_rest.fill(bool(cuts.rest[count - 1] >= cuts.first[count - 1]))
        in_rest[nodes[order[:count]]], in_rest[nodes[order[count:]]] = False, True
    made, labels = cut_of(on, links, volumes, in_rest), in_rest.astype(np.int32)
    if unlabelled is not None:
        labels[unlabelled] = -1
    most, least = (1, 1) if normalized or not value else (volumes[nodes].max(), volumes[nodes].min())
    return Bisection.of(
        g,
        on,
        *renumber(labels, 2)[:2],
        conductance=float(made.conductance(on)),
        normalized_cut=float(made.normalized_cut(on)),
        cheeger_bounds=(
            max(value - residual, 0) / float(most) / 2,
            (2 * (value + residual) / float(least)) ** 0.5,
        ),
        eigenvalue=value,
        vector=g.home.asarray(vector),
        profile=g.home.asarray(cuts.conductance(on)),
    )


def second_pair(on: Backend, links: Csr, normalized: bool, salts: Salts) -> tuple[float, float, Array]:
    """The second eigenvalue, its residual, and a vector for it that is orthogonal to the constants."""
    xp, n = on.xp, links.n_rows
    mass = walk_degrees(on, links) if normalized else xp.ones(n)
    components, sizes = components_of(on, links)
    if sizes.size > 1:
        inside, outside = mass[components == 0].sum(), mass[components > 0].sum()
        contrast = xp.where(components == 0, -xp.sqrt(outside / inside), xp.sqrt(inside / outside))
        return 0.0, 0.0, contrast / xp.sqrt(inside + outside)
    # Unnormalised residuals grow with the weights, which a cut must not depend on.
    tol = TOLERANCE * (1 if normalized else float(links.weights.max()))
    values, vectors, residuals = lowest_pairs(on, links, mass if normalized else None, 2, tol, salts)
    fix_signs(on, vectors)
    return float(values[1]), float(residuals[1]), vectors[:, 1]
