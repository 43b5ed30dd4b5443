"""Graphs for tests, and checks of results that use none of the code under test."""

import os
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import gpugraph as gg

METHODS = [gg.louvain, gg.leiden, gg.ecg]


def data_path(name):
    if not os.environ.get("GPUGRAPH_DATA"):
        pytest.skip("GPUGRAPH_DATA is not set")
    return Path(os.environ["GPUGRAPH_DATA"], name)


def real_graph(name):
    """A graph of the data folder, undirected and unweighted, and its labels."""
    data = np.load(data_path(f"graphs/{name}.npz"))
    edges = np.unique(np.sort(data["edges"], axis=1), axis=0)
    return gg.Graph.from_edges(*edges.T, n_nodes=int(data["n"])), data.get("labels")


def karate():
    return gg.Graph(nx.karate_club_graph(), weight=False)


def random_graph(n, m, seed=0, *, weighted=False, directed=False, hub=0):
    """Random edges, loops and repeats among them; node 0 also links to `hub` others."""
    rng = np.random.default_rng(seed)
    src = np.concatenate([rng.integers(n, size=m), np.zeros(hub, int)])
    dst = np.concatenate([rng.integers(n, size=m), np.arange(1, hub + 1)])
    return gg.Graph.from_edges(src, dst, rng.lognormal(size=src.size) if weighted else None, n, directed)


@st.composite
def graphs(draw, most_nodes=24):
    """Small awkward graphs: loops, repeats, isolated nodes, any direction, weights over 24 decades."""
    n = draw(st.integers(1, most_nodes))
    node = st.integers(0, n - 1)
    weight = draw(st.sampled_from([st.just(1.0), st.integers(1, 4), st.floats(-12, 12).map(lambda x: 10**x)]))
    edges = draw(st.lists(st.tuples(node, node, weight), max_size=4 * n))
    src, dst, weights = ([edge[i] for edge in edges] for i in range(3))
    return gg.Graph.from_edges(src, dst, weights, n, draw(st.booleans()))


def to_networkx(g):
    return nx.from_scipy_sparse_array(g.to_scipy(), create_using=nx.DiGraph if g.directed else nx.Graph)


def to_igraph(g):
    import igraph

    src, dst, _ = g.edges()
    return igraph.Graph(n=g.n_nodes, edges=np.column_stack([src, dst]), directed=g.directed)


def reference_modularity(g, labels, resolution=1.0):
    a = g.to_scipy()
    a = a if g.directed else a + sparse.diags_array(a.diagonal())
    if a.nnz == 0:
        return 0.0
    members = sparse.csr_array((np.ones(len(labels)), (np.arange(len(labels)), labels)))
    blocks = members.T @ (a / a.sum()) @ members
    return blocks.trace() - resolution * blocks.sum(axis=0) @ blocks.sum(axis=1)


def assert_valid(g, result, resolution=1.0):
    """One label a node, numbered by size; connected communities; a true modularity."""
    labels = result.labels
    assert labels.shape == (g.n_nodes,)
    numbers, firsts, sizes = np.unique(labels, return_index=True, return_counts=True)
    assert numbers.tolist() == list(range(result.n_communities))
    ranks = list(zip(-sizes, firsts, strict=True))
    assert ranks == sorted(ranks)
    a = g.to_scipy().tocoo()
    inside = labels[a.row] == labels[a.col]
    within = sparse.coo_array((np.ones(inside.sum()), (a.row[inside], a.col[inside])), shape=a.shape)
    assert connected_components(within, directed=False)[0] == result.n_communities
    assert result.modularity == pytest.approx(
        reference_modularity(g, labels, resolution), abs=1e-10, rel=1e-10
    )
