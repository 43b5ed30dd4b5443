"""Dense references for Laplacians, and graphs that are awkward for their solvers."""

import networkx as nx
import numpy as np
from scipy import sparse

import gpugraph as gg

#: All are too large for the dense path, and most have repeated eigenvalues.
FAMILIES = {
    "path": lambda: nx.path_graph(400),
    "cycle": lambda: nx.cycle_graph(400),
    "grid": lambda: nx.grid_2d_graph(20, 20),
    "star": lambda: nx.star_graph(300),
    "clique": lambda: nx.complete_graph(200),
    "bipartite": lambda: nx.complete_bipartite_graph(7, 300),
    "hypercube": lambda: nx.hypercube_graph(8),
    "tree": lambda: nx.balanced_tree(3, 5),
    "barbell": lambda: nx.barbell_graph(40, 200),
    "cliques": lambda: nx.ring_of_cliques(50, 6),
    "hubs": lambda: nx.barabasi_albert_graph(400, 2, seed=0),
    "disconnected": lambda: nx.disjoint_union_all(
        [nx.path_graph(3), nx.cycle_graph(250), nx.empty_graph(1), nx.cycle_graph(250)]
    ),
}


def family(name):
    return gg.Graph(nx.to_scipy_sparse_array(FAMILIES[name]()))


def glued(seed, decades):
    """Two families joined by a few random edges, with weights spread over so many decades."""
    rng = np.random.default_rng(seed)
    parts = [sparse.triu(family(name).to_scipy()) for name in rng.choice(list(FAMILIES), 2)]
    both = sparse.block_diag(parts, format="coo")
    src, dst = np.hstack([[both.row, both.col], rng.integers(both.shape[0], size=(2, rng.integers(4)))])
    return gg.Graph.from_edges(src, dst, 10 ** rng.uniform(-decades, 0, src.size), both.shape[0])


def dense_links(g):
    a = g.to_scipy().toarray()
    return a + a.T - np.diag(a.diagonal()) if g.directed else a


def dense_laplacian(g, normalized=False):
    links = dense_links(g)
    degrees = links.sum(axis=1)
    np.fill_diagonal(links, 0)
    scales = np.where(degrees > 0, degrees, 1) ** -0.5 if normalized else np.ones(g.n_nodes)
    return scales[:, None] * (np.diag(links.sum(axis=1)) - links) * scales


def assert_lowest_pairs(g, pairs, normalized=True, tol=1e-6):
    matrix, k = dense_laplacian(g, normalized), pairs.values.size
    expected = np.linalg.eigvalsh(matrix)
    rounding = 1e-13 * max(expected[-1], normalized)
    residuals = np.linalg.norm(matrix @ pairs.vectors - pairs.vectors * pairs.values, axis=0)
    assert (residuals <= np.minimum(tol, 0.01 * pairs.values) + rounding).all()
    assert np.allclose(residuals, pairs.residuals, rtol=1e-6, atol=rounding)
    assert (abs(pairs.values - expected[:k]) <= np.minimum(tol, 0.01 * expected[:k]) + rounding).all()
    assert np.allclose(pairs.vectors.T @ pairs.vectors, np.eye(k), rtol=0, atol=1e-10)
    assert (pairs.vectors.max(axis=0) >= -pairs.vectors.min(axis=0)).all()
