import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier

import gpugraph as gg
from gpugraph.backend import choose
from gpugraph.classify.summaries import SUMMARIES, Summaries
from tests.support.labelled import cora, few_labels, planted


def noisy(truth, noise=1.5):
    return np.eye(truth.max() + 1)[truth] + noise * np.random.default_rng(1).normal(
        size=(truth.size, truth.max() + 1)
    )


class Rule(ClassifierMixin, BaseEstimator):
    """Predicts class 1 where a weighted sum of the last columns is positive."""

    def __init__(self, weights=()):
        self.weights = weights

    def fit(self, rows, classes):
        return self

    def predict(self, rows):
        return (rows[:, -len(self.weights) :] @ self.weights > 0).astype(int)


def test_the_summaries_in_each_direction():
    g = gg.Graph.from_edges([0, 0, 0, 0, 3], [0, 1, 2, 3, 0], [9, 1, 2, 5, 4], directed=True)
    summaries = Summaries(g, choose("cpu", 0), list(SUMMARIES), 3)(np.array([2, 0, 0, 1], np.int32))
    outward = [[3, 5, 0], [3 / 8, 5 / 8, 0], [0, 1, 0], [1, 1, 0]]
    assert summaries[0].reshape(8, 3).tolist() == [*outward, [0, 4, 0], [0, 1, 0], [0, 1, 0], [0, 1, 0]]
    assert not summaries[1, :12].any()


def test_it_equals_a_plain_loop():
    g, truth = planted(60, [[9, 1], [1, 9]], seed=3)
    w = g.to_scipy().toarray() * (1 - np.eye(60))
    x, labels = noisy(truth, 0.7), few_labels(truth, 0.4)
    known, current = labels >= 0, labels.copy()
    first = np.hstack([x, 1.7 * g.to_scipy() @ x / g.to_scipy().sum(axis=1)[:, None]])
    current[~known] = LogisticRegression().fit(first[known], labels[known]).predict(first[~known])
    model = LogisticRegression().fit(np.hstack([x, w @ np.eye(2)[current]])[known], labels[known])
    for _ in range(20):
        expected = model.predict_proba(np.hstack([x, w @ np.eye(2)[current]])[~known])
        current[~known] = expected.argmax(axis=1)
    result = gg.iterative_classification(g, x, labels, classifier=LogisticRegression(), summaries="count")
    assert result.converged
    assert result.probabilities[~known] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.filterwarnings("ignore::gpugraph.ConvergenceWarning")
def test_neighbours_help_weak_features_where_opposites_link(directed):
    g, truth = planted(1000, [[1, 9], [9, 1]], directed=directed)
    x, labels = noisy(truth) * [1e6, 1e-3] + [0, 5000], few_labels(truth, 0.1)
    dense, thin = (gg.iterative_classification(g, form, labels) for form in (x, sparse.coo_matrix(x)))
    assert (dense.labels == truth).mean() > 0.95
    assert thin.probabilities == pytest.approx(dense.probabilities, abs=1e-4)


@pytest.mark.parametrize("classifier", [RandomForestClassifier(10), RidgeClassifier()])
@pytest.mark.filterwarnings("ignore::gpugraph.ConvergenceWarning")
def test_any_classifier_is_cloned_and_seeded(classifier):
    g, truth = planted(300, [[9, 1], [1, 9]])
    data = g, noisy(truth), few_labels(truth, 0.3)
    one, two = (gg.iterative_classification(*data, classifier=classifier) for _ in range(2))
    assert np.array_equal(one.probabilities, two.probabilities)
    assert (one.labels == truth).mean() > 0.9
    assert not hasattr(classifier, "classes_")


def test_neighbours_that_swap_labels_take_turns():
    g, features = gg.Graph.from_edges([0, 2], [1, 3]), [[0, 0], [0, 0], [0, 1], [1, 0]]
    result = gg.iterative_classification(g, features, [0, 1, -1, -1], classifier=Rule([-1, 1]))
    assert (result.converged, result.cycle) == (True, 0)
    assert result.labels[2] == result.labels[3]


def test_a_cycle_is_reported():
    ring = gg.Graph.from_edges([2, 3, 4], [3, 4, 2], directed=True)
    with pytest.warns(gg.ConvergenceWarning, match="cycle of 6 passes"):  # each differs from the next
        result = gg.iterative_classification(
            ring, np.ones((5, 2)), {0: 0, 1: 1}, classifier=Rule([1, -1, 0, 0])
        )
    assert (result.converged, result.cycle) == (False, 6)
    assert result.n_iterations < 20


def test_a_frame_is_matched_by_name():
    g, labels = (
        gg.Graph.from_edges(list("ace"), list("bdf")),
        {"a": "low", "b": "low", "c": "high", "d": "high"},
    )
    frame = pd.DataFrame({"x": [9, 9, 8, 9, 1, 0]}, index=list("fedcba"))
    assert gg.iterative_classification(g, frame, labels).labels.tolist() == ["low"] * 2 + ["high"] * 4
    for features, message in [
        (frame[1:], "no row for the node 'f'"),
        (np.ones((5, 1)), "6 nodes"),
        (frame / 0, "NaN"),
    ]:
        with pytest.raises(gg.InputError, match=message):
            gg.iterative_classification(g, features, labels)


def test_row_numbers_that_are_names_are_matched_by_name():
    g = nx.Graph([(5, 4), (3, 2), (1, 0)])
    features, labels = pd.DataFrame({"x": [0, 1, 8, 9, 9, 9]}), pd.Series([0, 0, 1, 1, -1, -1])
    assert gg.iterative_classification(g, features, labels).labels.tolist() == [1, 1, 1, 1, 0, 0]


def test_cora():
    g, features, labels, score = cora()
    assert score(gg.iterative_classification(g, features, labels)) >= 0.74
