"""Quality beside igraph, and the failures that users report of other libraries."""

import random
from statistics import mean

import networkx as nx
import numpy as np
import pytest

import gpugraph as gg
from benchmarks.suite import planted
from gpugraph.generators import lfr, ring_of_cliques
from gpugraph.metrics import ari
from tests.support.graphs import METHODS, assert_valid, karate, random_graph, real_graph, to_igraph


@pytest.fixture(autouse=True)
def _seed_igraph():
    random.seed(0)


@pytest.mark.parametrize("name", ["football", "email_eu_core", "cora", "power_us_west", "mesh_4elt"])
def test_modularity_matches_igraphs_on_real_graphs(name):
    g, _ = real_graph(name)
    peer = to_igraph(g)
    for ours, theirs in (
        (gg.louvain, peer.community_multilevel),
        (gg.leiden, lambda: peer.community_leiden("modularity")),
    ):
        results = [ours(g, seed=seed) for seed in range(10)]
        assert_valid(g, results[0])
        assert (
            mean(result.modularity for result in results)
            > mean(theirs().modularity for _ in range(10)) - 0.002
        )


@pytest.mark.parametrize("method", METHODS)
def test_the_first_community_to_take_shape_does_not_flood_the_rest(method):
    """87 faint groups, of which those with hubs take shape first. igraph's Leiden reaches 0.684."""
    result = method(planted(30_000, 12))
    assert result.modularity > 0.68
    assert result.sizes[0] < 2000


@pytest.mark.parametrize("method", [gg.louvain, gg.leiden])
def test_a_flood_that_is_already_large_is_stopped(method):
    """By the fourth sweep the first of 16 faint groups has about a twelfth of the mass."""
    rng, n, m = np.random.default_rng(0), 20_000, 200_000
    src = (rng.random(m) ** 1.5 * n).astype(int)
    dst = np.where(
        rng.random(m) < 0.7, rng.integers(n // 16, size=m) * 16 + src % 16, rng.integers(n, size=m)
    )
    g = gg.Graph.from_edges(src, dst, n_nodes=n)
    planted_modularity = gg.metrics.modularity(g, np.arange(n) % 16)
    assert min(method(g, seed=seed).modularity for seed in range(3)) > planted_modularity - 0.002


def test_the_guard_against_flooding_leaves_a_few_large_communities_to_form():
    g, truth = lfr(30_000, mu=0.45, min_community=2000, max_community=8000, seed=3)
    reached = mean(gg.leiden(g, seed=seed).modularity for seed in range(3))
    assert reached > gg.metrics.modularity(g, truth) - 0.015


def test_leiden_finds_the_optimum_of_karate():
    best = max((gg.leiden(karate(), seed=seed) for seed in range(3)), key=lambda result: result.modularity)
    assert best.modularity == pytest.approx(0.4197896121)
    assert best.sizes.tolist() == [12, 11, 6, 5]


@pytest.mark.parametrize("resolution", [0.05, 0.3, 1, 3, 10, 40])
def test_a_resolution_means_what_it_does_in_igraph(resolution):
    """Neither one cluster a node nor one in all, on a graph of nearest neighbours."""
    from sklearn.neighbors import kneighbors_graph

    g = gg.Graph(kneighbors_graph(np.random.default_rng(0).normal(size=(3000, 3)), 10), directed=False)
    peer = to_igraph(g).community_leiden("modularity", weights=g.edges()[2], resolution=resolution)
    result = gg.leiden(g, resolution=resolution)
    assert result.n_communities == pytest.approx(len(peer), rel=0.15, abs=1)
    assert result.modularity > gg.metrics.modularity(g, peer.membership, resolution=resolution) - 0.005


@pytest.mark.parametrize("resolution", [0.02, 0.2, 0.6])
def test_cpm_matches_igraphs(resolution):
    g = lfr(1000, mu=0.3).graph
    src, dst, _ = g.edges()

    def cpm(labels):
        sizes = np.bincount(labels)
        return (labels[src] == labels[dst]).sum() - resolution * (sizes * (sizes - 1) / 2).sum()

    peer = np.array(to_igraph(g).community_leiden("CPM", resolution=resolution).membership)
    result = gg.leiden(g, objective="cpm", resolution=resolution)
    assert_valid(g, result)
    assert cpm(result.labels) > 0.98 * cpm(peer)


@pytest.mark.parametrize(("directed", "threshold"), [(False, 3), (True, 1.5)])
def test_cpm_resolution_is_a_density_in_units_of_weight(directed, threshold):
    g = gg.Graph.from_edges([0], [1], [3], directed=directed)
    counts = [
        gg.leiden(g, objective="cpm", resolution=threshold * factor).n_communities for factor in (0.99, 1.01)
    ]
    assert counts == [1, 2]


@pytest.mark.parametrize("method", METHODS)
def test_groups_that_only_direction_reveals(method):
    """Leicht and Newman's example: every pair is linked, and arcs between the two groups all go one way."""
    rng, truth = np.random.default_rng(0), np.arange(60) // 30
    low, high = np.triu_indices(60, 1)
    is_turned = (truth[low] == truth[high]) & (rng.random(low.size) < 0.5)
    g = gg.Graph.from_edges(np.where(is_turned, high, low), np.where(is_turned, low, high), directed=True)
    assert ari(method(g), truth) == 1
    assert method(gg.Graph(g.to_scipy(), directed=False)).n_communities == 1


@pytest.mark.parametrize("method", METHODS)
def test_dense_weighted_graphs_do_not_collapse(method):
    rng, truth = np.random.default_rng(0), np.arange(400) % 5
    weights = np.triu(rng.random((400, 400)) + 0.3 * (truth[:, None] == truth), 1)
    result = method(g := gg.Graph(weights + weights.T))
    assert_valid(g, result)
    assert ari(result, truth) == 1


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("noise", [1e-16, 1e-14, 1e-8])
def test_near_ties_end(method, noise):
    for graph in (
        nx.cycle_graph(64),
        nx.hypercube_graph(6),
        nx.complete_graph(40),
        nx.grid_graph((8, 8), periodic=True),
    ):
        src, dst, _ = gg.Graph(graph).edges()
        g = gg.Graph.from_edges(src, dst, 0.1 * (1 + noise * np.random.default_rng(0).normal(size=src.size)))
        assert_valid(g, method(g))


def test_iterating_until_stable_goes_beyond_the_first_change():
    g = random_graph(3000, 9000)
    one, two, stable = (gg.leiden(g, n_iterations=count).modularity for count in (1, 2, None))
    assert max(one, two) + 0.005 < stable
    cpm = gg.leiden(ring_of_cliques(20, 5).graph, objective="cpm", resolution=0.5, n_iterations=None)
    assert cpm.n_communities == 20


@pytest.mark.parametrize(
    ("options", "message"), [({"objective": "CPM"}, "modularity, cpm"), ({"n_iterations": 0}, "at least 1")]
)
def test_bad_leiden_options(options, message):
    with pytest.raises(gg.InputError, match=message):
        gg.leiden(karate(), **options)
