import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given
from scipy.sparse.csgraph import connected_components

import gpugraph as gg
from tests.support.graphs import graphs
from tests.support.labelled import cora, few_labels


def test_the_nine_node_example():
    edges = [divmod(pair, 10) for pair in (12, 13, 14, 23, 34, 45, 46, 56, 57, 58, 67, 68, 78, 79)]
    result = gg.relational_classification(nx.Graph(edges), {1: 0, 2: 0, 6: 1, 7: 1}, balance=False)
    assert result.probabilities[:, 1] * 112 == pytest.approx([0, 0, 19, 57, 97, 112, 112, 107, 112], abs=1e-5)
    assert result.labels.tolist() == [0, 0, 0, 1, 1, 1, 1, 1, 1]


@pytest.mark.parametrize("n", [100, 10_000])
@pytest.mark.parametrize("balance", [True, False])
def test_a_path_splits_in_the_middle(n, balance):
    path = gg.Graph.from_edges(np.arange(n - 1), np.arange(1, n))
    result = gg.relational_classification(path, {0: 0, n - 1: 1}, balance=balance)
    assert result.labels.tolist() == [0] * (n // 2) + [1] * (n // 2)


@given(graphs())
def test_the_limit_equals_a_dense_solve(g):
    w = g.to_scipy().toarray()
    assume(g.n_nodes > 3 and (not w.any() or w.max() < 1e3 * w[w > 0].min()))
    w = w + w.T if g.directed else w
    np.fill_diagonal(w, 0)
    components = connected_components(w > 0)[1]
    reached = np.isin(components, components[:3])
    free = np.flatnonzero(reached)[3:]
    expected = np.linalg.solve((np.diag(w.sum(axis=1)) - w)[np.ix_(free, free)], w[free, :3])
    for balance in (True, False):
        result = gg.relational_classification(g, {0: 0, 1: 1, 2: 2}, balance=balance)
        assert np.array_equal(result.labels, np.where(reached, result.probabilities.argmax(axis=1), -1))
        assert np.allclose(result.probabilities.sum(axis=1), 1)
        assert (result.probabilities[free][expected < 1e-12] < 1e-6).all()
    assert result.probabilities[free] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("rare_class", [False, True])
def test_few_labels_do_not_collapse_into_one_class(rare_class):
    planted = gg.generators.lfr(3000, mu=0.3, min_community=300, max_community=900)
    truth = (planted.labels == planted.labels.max()).astype(int) if rare_class else planted.labels
    labels = few_labels(truth, 0.02)
    balanced, raw = (gg.relational_classification(planted.graph, labels, balance=b) for b in (True, False))
    assert gg.metrics.ari(raw.labels, truth) < 0.4
    assert (balanced.labels == truth).mean() > 0.85
    assert gg.metrics.ari(balanced.labels, truth) > 0.55


def test_balancing_heeds_the_edges_of_a_lone_unlabelled_node():
    for weights, label in (([3, 1], 0), ([1, 3], 1)):
        g = gg.Graph.from_edges([0, 1], [2, 2], weights)
        assert gg.relational_classification(g, [0, 1, -1]).labels[2] == label


def test_cora():
    g, _, labels, score = cora()
    assert score(gg.relational_classification(g, labels)) >= 0.70
