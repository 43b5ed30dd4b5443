"""The survey's graphs, which no method was designed around, each in the forms that the peers take."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import gpugraph as gg
from benchmarks import contenders
from benchmarks.suite import planted, without_loops

CLASSES = 4


def _hub(n):
    """Its neighbours also lie in triangles."""
    others = np.arange(1, n + 1)
    mates = np.minimum(others + 1 - 3 * (others % 3 == 0), n)
    return without_loops(n + 1, np.r_[0 * others, others], np.r_[others, mates])


def _pieces(count):
    """Rings of 3 to 8 nodes."""
    sizes = np.random.default_rng(0).integers(3, 9, count)
    nodes, ends = np.arange(sizes.sum()), sizes.cumsum()
    following = nodes + 1
    following[ends - 1] -= sizes
    return without_loops(nodes.size, nodes, following)


def _dense(n):
    points = points_of(n)
    weights = np.exp(-((points[:, None] - points) ** 2).sum(axis=2) / 8)
    return gg.Graph(weights - np.eye(n))


def points_of(n, dimensions=8):
    """A bent sheet with lumps."""
    rng = np.random.default_rng(n)
    flat = rng.normal(size=(n, 2)) + rng.normal(size=(12, 2))[rng.integers(12, size=n)]
    return 3 * np.sin(flat @ rng.normal(size=(2, dimensions)) / 3) + 0.05 * rng.normal(size=(n, dimensions))


SHAPES = {
    "tiny": lambda: planted(100, 8),
    "small": lambda: planted(3000, 8),
    "weighted": lambda: planted(30_000, 12, weighted=True),
    "directed": lambda: planted(30_000, 12, weighted=True, directed=True),
    "hub": lambda: _hub(1_000_000),
    "path": lambda: without_loops(200_000, np.arange(199_999), np.arange(1, 200_000)),
    "pieces": lambda: _pieces(100_000),
    "dense": lambda: _dense(1200),
    "knn": lambda: gg.knn_graph(points_of(30_000), 12),
    "large": lambda: planted(1_000_000, 20),
    "huge": lambda: planted(5_000_000, 40),
}


class Shape:
    """Each form is made when first used, outside the timing."""

    def __init__(self, g):
        self.g, self.n = g, g.n_nodes
        #: For methods on points, these shapes lend their sizes.
        self.has_points = not g.weighted and self.n <= 200_000
        #: igraph and infomap take hundreds of bytes an edge while they load a graph.
        self.fits_every_peer = g.n_edges <= 2e7

    @cached_property
    def edges(self):
        src, dst, weights = self.g.edges()
        order = np.random.default_rng(0).permutation(src.size)
        return src[order], dst[order], weights[order] if self.g.weighted else None

    @cached_property
    def arcs(self):
        return self.g.to_scipy()

    @cached_property
    def links(self):
        return sparse.csr_array(self.arcs + self.arcs.T) if self.g.directed else self.arcs

    @cached_property
    def is_connected(self):
        return connected_components(self.links, directed=False)[0] == 1

    @cached_property
    def igraph(self):
        import igraph

        src, dst, weights = self.g.edges()
        attributes = {"weight": weights.tolist()} if self.g.weighted else {}
        return igraph.Graph(self.n, np.column_stack([src, dst]), self.g.directed, edge_attrs=attributes)

    @property
    def weights(self):
        return "weight" if self.g.weighted else None

    @cached_property
    def networkit(self):
        """Built on one thread, since OpenMP hangs in the child of a process that has used it."""
        nk = contenders.load_networkit()
        nk.setNumberOfThreads(1)
        src, dst, weights = self.g.edges()
        ends = src.astype(np.uint64), dst.astype(np.uint64)
        return nk.GraphFromCoo((weights, ends), n=self.n, weighted=self.g.weighted, directed=self.g.directed)

    @cached_property
    def networkx(self):
        import networkx as nx

        return nx.from_scipy_sparse_array(self.arcs, create_using=nx.DiGraph if self.g.directed else nx.Graph)

    @cached_property
    def partitions(self):
        return gg.louvain(self.g).labels, gg.louvain(self.g, resolution=3, seed=1).labels

    def modularity(self, result):
        """Of anybody's result."""
        if hasattr(result, "getPartition"):
            result = result.getPartition().getVector()
        return gg.metrics.modularity(self.g, getattr(result, "membership", result))

    @cached_property
    def known(self):
        """A class for 2% of the nodes, and at least 12."""
        labels, some = (
            np.full(self.n, -1),
            np.random.default_rng(0).permutation(self.n)[: max(12, self.n // 50)],
        )
        labels[some] = self.partitions[0][some] % CLASSES
        labels[some[:CLASSES]] = np.arange(CLASSES)
        return labels

    @cached_property
    def pairs(self):
        return np.column_stack(self.edges[:2])[:8]

    @cached_property
    def points(self):
        return points_of(self.n)
