import random
from itertools import pairwise
from statistics import mean

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpugraph as gg
from gpugraph.generators import lfr, ring_of_cliques
from gpugraph.metrics import ari
from tests.support.graphs import graphs, karate, real_graph, to_igraph, to_networkx


def test_football_as_in_the_paper():
    g, truth = real_graph("football")
    assert mean(ari(gg.ecg(g, seed=seed), truth) for seed in range(30)) >= 0.875


@pytest.mark.parametrize("links", [1, 2, 3])
def test_the_ring_of_cliques_as_in_the_paper(links):
    found = [
        gg.ecg(ring_of_cliques(48, 5, links=links, seed=seed).graph, seed=seed).n_communities
        for seed in range(100)
    ]
    assert found.count(48) >= 95


@pytest.mark.parametrize("mu", [0.3, 0.6])
def test_accuracy_stability_and_csi_match_partition_igraphs(mu):
    pytest.importorskip("partition_igraph")
    g, truth = lfr(2000, mu=mu)
    random.seed(0)
    np.random.seed(0)
    theirs = [to_igraph(g).community_ecg() for _ in range(4)]
    ours = [gg.ecg(g, seed=seed) for seed in range(4)]
    assert mean(ari(run, truth) for run in ours) > mean(ari(run.membership, truth) for run in theirs) - 0.01
    assert (
        mean(ari(*pair) for pair in pairwise(ours))
        > mean(ari(a.membership, b.membership) for a, b in pairwise(theirs)) - 0.01
    )
    assert mean(run.csi for run in ours) == pytest.approx(mean(run.CSI for run in theirs), abs=0.02)


@given(g=graphs(), size=st.sampled_from([1, 3, 16, 21]), least=st.sampled_from([0.05, 0.6]))
def test_weights_and_csi_follow_the_paper(g, size, least):
    result = gg.ecg(g, ensemble_size=size, min_weight=least)
    src, dst, _ = g.edges()
    votes = (result.edge_weights - least) / (1 - least) * size
    assert votes == pytest.approx(votes.round().clip(0, size), abs=1e-9)
    simple = nx.Graph(to_networkx(g))
    simple.remove_edges_from(nx.selfloop_edges(simple))
    in_core = np.isin(np.arange(g.n_nodes), list(nx.k_core(simple, 2)))
    assert (result.edge_weights[~(in_core[src] & in_core[dst])] == least).all()
    if g.n_edges:
        assert result.csi == pytest.approx(
            1 - 2 * np.minimum(result.edge_weights, 1 - result.edge_weights).mean()
        )
    assert ((result.confidence >= 0) & (result.confidence <= 1)).all()


def test_clear_cliques_get_unanimous_votes():
    g, truth = ring_of_cliques(4, 5)
    src, dst, _ = g.edges()
    result = gg.ecg(g, ensemble_size=40)
    assert result.edge_weights == pytest.approx(np.where(truth[src] == truth[dst], 1, 0.05))
    assert result.confidence.tolist() == [1] * 20


def test_a_tree_scores_nine_tenths():
    assert gg.ecg(nx.balanced_tree(3, 4)).csi == pytest.approx(0.9)


def test_a_node_between_two_cliques_is_in_doubt():
    result = gg.ecg(nx.barbell_graph(6, 1), ensemble_size=400)
    assert result.confidence[result.names == 6] == pytest.approx(1 / 3, abs=0.07)
    assert result.confidence[result.names != 6].min() > 0.85


def test_confidence_singles_out_wrong_labels():
    from sklearn.metrics import roc_auc_score

    g, truth = lfr(5000, mu=0.6, max_degree=100, max_community=500)
    result = gg.ecg(g)
    majority = np.array(
        [np.bincount(truth[result.labels == c]).argmax() for c in range(result.n_communities)]
    )
    assert roc_auc_score(majority[result.labels] == truth, result.confidence) > 0.8


def test_input_weights_count_in_the_last_step():
    # A path has no 2-core, so W is the same on every edge, and only the input weights can place the cuts.
    weights = np.where(np.arange(11) % 4 == 3, 0.01, 1) + 50 * (np.arange(11) == 0)
    g = gg.Graph.from_edges(range(11), range(1, 12), weights)
    assert np.array_equal(gg.ecg(g).labels, gg.louvain(g).labels)
    assert not np.array_equal(gg.ecg(g, final_weights="votes").labels, gg.louvain(g).labels)


def test_leiden_as_the_last_step():
    g, truth = lfr(1000, mu=0.4)
    assert ari(gg.ecg(g, final="leiden"), truth) == 1


@pytest.mark.parametrize(
    "options",
    [
        {"ensemble_size": 0},
        {"ensemble_size": 2**16},
        {"min_weight": 0},
        {"min_weight": 1},
        {"final": "x"},
        {"final_weights": 1},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(gg.InputError, match=next(iter(options))):
        gg.ecg(karate(), **options)
