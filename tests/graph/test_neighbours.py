import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.neighbors import kneighbors_graph

import gpugraph as gg
from gpugraph.backend import choose, dense, to_host
from gpugraph.graph import neighbours
from gpugraph.graph.neighbours import knn_graph, nearest
from tests.support.kernels import launchers_in


@pytest.fixture(params=["tree", "products"])
def method(request, monkeypatch):
    monkeypatch.setattr(neighbours, "TREE_DIMENSIONS", 10**6 if request.param == "tree" else 0)
    monkeypatch.setitem(dense.BATCH_BYTES, "cpu", 2000)


def assert_exact(points, k, queries=None):
    squares = cdist(points if queries is None else queries, points, "sqeuclidean")
    if queries is None:
        np.fill_diagonal(squares, np.inf)
    expected = np.argsort(squares, axis=1, kind="stable")[:, :k]
    ids, distances = nearest(choose("cpu", 10**6), points, k, queries)
    assert np.array_equal(ids, expected)
    assert np.allclose(distances**2, np.take_along_axis(squares, expected, 1), rtol=1e-13, atol=0)


@given(st.integers(2, 150), st.integers(1, 9), st.sampled_from([1, 2, 5, 1000]), st.randoms())
def test_ties_and_duplicates_break_by_index(method, n, d, values, random):
    rng = np.random.default_rng(random.getrandbits(32))
    points = rng.integers(values, size=(n, d)).astype(float)
    assert_exact(points, random.randrange(1, n))
    assert_exact(points, random.randrange(1, n + 1), rng.integers(-1, values + 1, size=(7, d)).astype(float))


@pytest.mark.parametrize("d", [2, 7, 300])
def test_far_from_the_origin_and_from_each_other(method, d):
    rng = np.random.default_rng(d)
    points = rng.normal(size=(300, d))
    assert_exact(points + 1e9, 5)
    for gap in (1e2, 1e4, 1e12):
        assert_exact(points + gap * rng.normal(size=(3, d))[rng.integers(3, size=300)], 5)
    assert_exact(points, 5, np.vstack([points[:9] + 0.1, np.zeros(d)]))
    with_outlier = np.vstack([points, np.full(d, 1e25)])
    assert np.array_equal(*(nearest(choose("cpu", 0), X, 5)[0][:300] for X in (points, with_outlier)))


@pytest.mark.parametrize("scale", [1e-250, 1e250])
def test_the_scale_does_not_matter(method, scale):
    points = np.random.default_rng(0).normal(size=(60, 3))
    a, b = (knn_graph(X, 4, heat=1).to_scipy().toarray() for X in (points, points * scale))
    assert np.allclose(a, b, rtol=1e-9, atol=0)


@pytest.mark.parametrize(
    ("d", "intrinsic", "metric"), [(3, 3, "euclidean"), (9, 2, "euclidean"), (30, 30, "cosine")]
)
def test_the_graph_is_the_union_of_scikit_learns(d, intrinsic, metric):
    rng = np.random.default_rng(1)
    points = rng.normal(size=(4200, intrinsic)) @ rng.normal(size=(intrinsic, d))
    expected = kneighbors_graph(points, 8, metric=metric)
    g = knn_graph(points, 8, metric=metric)
    assert (g.directed, g.weighted) == (False, False)
    assert (g.to_scipy() != expected.maximum(expected.T)).nnz == 0


def test_heat_weights_and_names():
    frame = pd.DataFrame({"x": [0, 1, 3, 3]}, index=["a", "b", "c", "d"])
    g = knn_graph(frame, 1, heat=2)
    assert g.names.tolist() == ["a", "b", "c", "d"]
    assert [column.tolist() for column in g.edges()] == [[0, 2], [1, 3], [pytest.approx(np.exp(-1)), 1]]
    assert knn_graph(np.ones((3, 2)), 2, heat=1).total_weight == 3


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[0, 1], [2, np.nan], [3, 3]], {}, "NaN or an infinite value in row 1"),
        ([[0, 1], [2, 2], [None, 3]], {}, "row 2"),
        ([[0], [1]], {"n_neighbors": 2}, "below the number of points, which is 2"),
        ([[0], [1]], {"n_neighbors": 0}, "at least 1"),
        ([0, 1, 2], {}, "a row for each point"),
        ([["a"], ["b"]], {}, "real numbers"),
        ([[1j], [2]], {}, "real numbers"),
        ([[1, 2], [3]], {}, "real numbers"),
        (sparse.eye_array(3), {}, "dense table"),
        ([[1], [0]], {"metric": "cosine"}, "row 1"),
        ([[1], [0]], {"metric": "taxi"}, "metric must be"),
        ([[1], [0]], {"heat": 0}, "heat must be"),
    ],
)
def test_bad_input(X, options, message):
    with pytest.raises((gg.InputError, TypeError), match=message):
        knn_graph(X, **{"n_neighbors": 1, **options})


def test_too_many_edges_are_refused():
    with pytest.raises(gg.TooLargeError, match="take fewer"):
        knn_graph(np.zeros((10**6, 1)), 10**6 - 1)


def test_on_the_emulated_gpu(emulate, monkeypatch):
    backend = emulate()
    monkeypatch.setitem(dense.BATCH_BYTES, "cuda", 2000)
    for d in (2, 6):
        points = np.random.default_rng(d).integers(5, size=(70, d)) + 1.0
        options = {"heat": 1, "metric": "cosine" if d == 6 else "euclidean"}
        g = knn_graph(backend.asarray(points), 3, **options)
        assert g.home is backend
        for ours, expected in zip(g.edges(), knn_graph(points, 3, **options).edges(), strict=True):
            assert np.array_equal(to_host(ours), expected)
    modules = ("graph.neighbours", "graph.points_tree", "graph.points_products")
    assert backend.emulator.launched >= launchers_in(*modules)
