"""The ways in which moving many nodes at once, or summing in fixed point, can go wrong."""

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import gpugraph as gg
from gpugraph.backend import cpu
from gpugraph.community import moving
from gpugraph.community.job import Job
from gpugraph.generators import lfr, ring_of_cliques
from gpugraph.metrics import ari
from tests.support.graphs import METHODS, assert_valid, random_graph


def first_level(g, seed=0, start=moving.AFRESH, bounds=None):
    job = Job(g, 1.0, None, seed, "cpu")
    level = job.level()
    found = moving.new_communities(job.backend, level.objective)
    bounds = found.labels if bounds is None else bounds
    salt, sweeps = job.salts.draw(), moving.REFINING_SWEEPS if start == moving.REFINE else moving.MOST_SWEEPS
    capped = moving.move_nodes(job.backend, level, found, start, bounds, salt, moving.SETTLED, sweeps)
    assert not capped or start == moving.REFINE
    return found.labels


def test_the_ends_of_a_lone_edge_never_just_swap():
    g = gg.Graph.from_edges([0], [5])
    assert all(labels[0] == labels[5] for labels in (first_level(g, seed) for seed in range(300)))


def test_cliques_are_not_merged_through_a_singleton():
    g, truth = ring_of_cliques(30, 5)
    assert all(ari(first_level(g, seed), truth) == 1 for seed in range(100))


def test_isolated_nodes_do_not_loosen_the_stopping_rule():
    g, truth = lfr(1000, mu=0.4)
    padded = gg.Graph.from_edges(*g.edges(), n_nodes=500_000)
    assert np.array_equal(first_level(padded)[:1000], first_level(g))
    assert ari(first_level(g), truth) > 0.95


@pytest.mark.parametrize("method", METHODS)
def test_communities_of_sparse_graphs_are_connected(method):
    for seed in range(5):
        g = gg.Graph(nx.barabasi_albert_graph(3000, 2, seed))
        assert_valid(g, method(g, seed=seed))


def test_refined_parts_are_connected_and_stay_within_their_communities():
    for seed in range(10):
        g = random_graph(400, 900, seed, weighted=seed % 2)
        communities = first_level(g, seed)
        parts = first_level(g, seed, moving.REFINE, communities)
        graph = nx.from_scipy_sparse_array(g.to_scipy())
        assert len(set(communities)) <= len(set(parts)) < 300
        for part in set(parts):
            assert len(set(communities[parts == part])) == 1
            assert nx.is_connected(graph.subgraph(np.flatnonzero(parts == part)))


@pytest.mark.parametrize("method", [gg.louvain, gg.leiden])
def test_gains_at_unit_weights_are_not_truncated(method):
    g = lfr(3000, mu=0.4).graph
    for weight in (2.0**30, 0.3):
        assert np.array_equal(method(g).labels, method(g.to_scipy() * weight).labels)


@pytest.mark.parametrize("method", METHODS)
def test_a_light_node_tells_its_light_edges_apart(method):
    heavy = sparse.block_diag([1e12 * (np.ones((4, 4)) - np.eye(4))] * 2 + [np.zeros((2, 2))]).toarray()
    heavy[8, [0, 4]] = heavy[[0, 4], 8] = 1e-12, 2e-12
    heavy[9, [0, 4]] = heavy[[0, 4], 9] = 2e-12, 1e-12
    g = gg.Graph(heavy)
    for seed in range(10):
        result = method(g, seed=seed)
        assert result.labels.tolist() == [0, 0, 0, 0, 1, 1, 1, 1, 1, 0]
        assert_valid(g, result)


@pytest.mark.parametrize("method", METHODS)
def test_weights_over_24_decades(method):
    src, dst, _ = random_graph(500, 2500).edges()
    g = gg.Graph.from_edges(src, dst, 10 ** np.random.default_rng(0).uniform(-12, 12, src.size))
    result = method(g)
    assert_valid(g, result)
    peer = nx.community.louvain_communities(graph := nx.from_scipy_sparse_array(g.to_scipy()), seed=0)
    # ECG maximises modularity on its own weights.
    assert result.modularity >= nx.community.modularity(graph, peer) - (0.02 if method is gg.ecg else 0.005)


@pytest.mark.parametrize("leaves", [50, 2000, 100_000])
def test_leaves_do_not_flock_to_a_hub_beyond_what_pays(leaves):
    # With s leaves beside the hub CPM is s - 0.09 * s * (s + 1) / 2, which is largest at s = 11.
    result = gg.leiden(nx.star_graph(leaves), objective="cpm", resolution=0.09)
    assert result.sizes[:2].tolist() == [12, 1]


def test_a_cap_that_is_met_is_reported(monkeypatch):
    monkeypatch.setattr(cpu, "COMPILED_UP_TO", -1)
    monkeypatch.setattr("gpugraph.community.multilevel.MOST_SWEEPS", 1)
    with pytest.warns(gg.ConvergenceWarning, match="cap"):
        gg.louvain(random_graph(100, 300))


def test_nodes_that_sleep_through_moves_seldom_miss_a_gain():
    """With degrees of 80, most nodes lead by many edges."""
    g = lfr(3000, mu=0.6, average_degree=80, max_degree=200, min_community=200, max_community=500).graph
    labels, w = gg.louvain(g).labels, g.to_scipy()
    members, degrees = np.eye(labels.max() + 1)[labels], w.sum(axis=1)
    others = degrees @ members - degrees[:, None] * members
    scores = w @ members - degrees[:, None] * others / degrees.sum()
    assert (scores.argmax(axis=1) != labels).mean() < 0.005
