import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_moons

import gpugraph as gg
from gpugraph.backend import CpuBackend
from gpugraph.doubly_stochastic.sdsgc import _start
from gpugraph.metrics import ari
from tests.support.stochastic import assert_soft_partition

SHAPES = {
    "moons": make_moons(200, noise=0.08, random_state=0),
    "touching blobs": make_blobs(150, centers=[[0, 0], [5, 0], [0, 5]], random_state=0),
}


@pytest.mark.parametrize("name", SHAPES)
def test_the_clusters_are_the_components_of_a_doubly_stochastic_graph(name):
    points, truth = SHAPES[name]
    result = gg.sdsgc(points, k := truth.max() + 1)
    assert_soft_partition(result, k)
    w = result.graph.to_scipy()
    assert (abs(w - w.T).max(), w.trace()) == (0, 0)
    assert abs(w.sum(axis=0) - 1).max() <= 1e-3
    assert ari(result, connected_components(w)[1]) == 1
    assert ari(result, truth) > 0.9
    assert ari(result, gg.sdsgc(points * 1e150 + 1e152, k)) == 1


def test_the_start_is_the_closed_form():
    points = SHAPES["moons"][0]
    squares = cdist(points, points, "sqeuclidean")
    ranked = np.sort(squares, axis=1)
    shares = np.maximum(ranked[:, 16:17] - squares, 0) * (1 - np.eye(200))
    gammas = shares.sum(axis=1, keepdims=True) / 2
    costs, weights = _start(CpuBackend(0), points, 15)
    assert np.allclose(costs, squares / gammas.mean())
    assert np.allclose(weights, (shares / gammas + (shares / gammas).T) / 4)
    assert np.allclose(gg.adaptive_graph(points * 1e200, 15).to_scipy().toarray(), weights)


def test_the_first_sweep_is_the_papers():
    points = SHAPES["touching blobs"][0]
    costs, weights = _start(CpuBackend(0), points, 15)
    vectors = np.linalg.eigh(np.diag(weights.sum(axis=0)) - weights)[1][:, :3]
    rows = (weights - (costs + cdist(vectors, vectors, "sqeuclidean")) / 2) / 2 - 1e9 * np.eye(150)
    thresholds = ((np.sort(rows)[:, ::-1].cumsum(axis=1) - 1) / np.arange(1, 151)).max(axis=1)
    rows = np.maximum(rows - thresholds[:, None], 0)
    weights = (rows + rows.T) / 2
    assert gg.sdsgc(points, 3).objective[0] == pytest.approx(((costs + weights) * weights).sum())


def test_duplicates_one_cluster_and_names():
    frame = pd.DataFrame({"x": [0.0] * 20 + [1.0] * 19}, index=[f"p{i}" for i in range(39)])
    result = gg.sdsgc(frame, 2)
    assert (result.labels.tolist(), result.names[-1]) == ([0] * 20 + [1] * 19, "p38")
    assert gg.sdsgc(SHAPES["touching blobs"][0], 1).sizes.tolist() == [150]
    assert gg.sdsgc([[0], [1]], 1).sizes.tolist() == [2]


def test_what_it_cannot_do():
    with pytest.raises(gg.ConvergenceError, match=r"3 components for 2 clusters.* try more n_neighbors"):
        gg.sdsgc(np.arange(30)[:, None] % 3 * 1000 + np.arange(30)[:, None], 2, n_neighbors=4)
    with pytest.raises(gg.TooLargeError, match="at most 10,000 points"):
        gg.sdsgc(np.zeros((10_001, 1)), 2)
    with pytest.raises(gg.InputError, match="at most 2, since a cluster takes two points"):
        gg.sdsgc(np.eye(5), 3)
    with pytest.raises(TypeError, match="a row for each point"):
        gg.sdsgc(gg.Graph(np.ones((5, 5))), 2)
