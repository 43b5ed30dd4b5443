"""A graph of points whose weights adapt to the density about each: the start of SDSGC."""

from typing import Any

import numpy as np

from gpugraph.backend import Backend, backend_of
from gpugraph.backend.language import Array
from gpugraph.graph import Graph
from gpugraph.graph.compress import compress_both_ways
from gpugraph.graph.csr import Csr
from gpugraph.graph.edges import Parts
from gpugraph.graph.neighbours import backend_for, nearest, neighbour_count
from gpugraph.graph.points import as_points, names_of, unit_of


def adaptive_graph(X: Any, n_neighbors: int, *, backend: str | None = None) -> Graph:
    """Like `knn_graph`, but each point shares a weight of 1 among its neighbours, and the nearer get more.

    A neighbour's share is in proportion to how far its squared distance falls short of that of the first
    point that is no neighbour. An edge weighs the mean of its two shares.

    Examples
    --------
    >>> adaptive_graph([[0], [1], [2], [4]], 2).to_scipy().toarray()[0].round(2).tolist()
    [0.0, 0.53, 0.22, 0.0]
    """
    points = as_points(X)
    on, k = backend_for(points, backend), neighbour_count("n_neighbors", n_neighbors, len(points))
    links, _ = adaptive_links(on, on.asarray(points) / unit_of(points), k)
    return Graph(Parts(links.moved_to(backend_of(points)), False, names_of(X)))


def adaptive_links(backend: Backend, points: Array, k: int) -> tuple[Csr, Array]:
    """The graph, and for each point the sum of its neighbours' shortfalls."""
    xp, n = backend.xp, len(points)
    ids, distances = nearest(backend, points, min(k + 1, n - 1))
    shortfalls = distances[:, -1:] ** 2 - distances[:, :k] ** 2
    sums = shortfalls.sum(axis=1, keepdims=True)
    # Where all are equally far, as duplicates are, they share alike.
    halves = (xp.where(sums > 0, shortfalls / xp.where(sums > 0, sums, 1), 1 / k) / 2).ravel()
    rows, kept = xp.repeat(xp.arange(n, dtype=np.int32), k), halves > 0
    return compress_both_ways(backend, n, rows[kept], ids[:, :k].ravel()[kept], halves[kept]), sums[:, 0]
