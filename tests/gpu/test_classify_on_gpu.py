"""On a real GPU: the CPU's classes, to the methods' tolerance, and the same bits every time."""

import numpy as np
import pytest

import gpugraph as gg
from tests.support.graphs import random_graph
from tests.support.labelled import few_labels, planted


def assert_agree(method, *data, **options):
    on_cpu, on_gpu, again = (method(*data, backend=on, **options) for on in ("cpu", "cuda", "cuda"))
    assert on_gpu.backend == "cuda"
    assert np.allclose(on_gpu.probabilities, on_cpu.probabilities, rtol=0, atol=1e-4)
    assert np.array_equal(on_gpu.probabilities, again.probabilities)


@pytest.mark.parametrize("q", [2, 5, 50])
def test_planted_classes(q):
    g, truth = planted(5000, np.eye(q) * 8 * q + 1)
    labels = few_labels(truth, 0.2)
    assert_agree(gg.relational_classification, g, labels)
    assert_agree(gg.belief_propagation, g, labels)
    assert_agree(gg.belief_propagation, g, labels, linearized=True)


def test_weights_arcs_and_a_hub():
    g = random_graph(30_000, 60_000, weighted=True, directed=True, hub=20_000)
    labels = few_labels(np.arange(g.n_nodes) % 3, 0.3)
    assert_agree(gg.relational_classification, g, labels, balance=False)
    assert_agree(gg.belief_propagation, g, labels, compatibility=np.eye(3) * 0.1 + 1)


@pytest.mark.filterwarnings("ignore::gpugraph.ConvergenceWarning")
def test_iterative_classification_and_device_input(xp):
    pytest.importorskip("sklearn")
    g, truth = planted(2000, [[1, 9], [9, 1]], directed=True)
    features, labels = (
        truth[:, None] + np.random.default_rng(0).normal(size=(2000, 3)),
        few_labels(truth, 0.2),
    )
    assert_agree(gg.iterative_classification, g, features, labels)
    result = gg.belief_propagation(xp.asarray(g.to_scipy().toarray()), xp.asarray(labels), folds=2)
    assert isinstance(result.labels, xp.ndarray)
    assert result.accuracy > 0.95
