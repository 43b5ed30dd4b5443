import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csgraph, csr_array
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import Isomap

import gpugraph as gg
from gpugraph.backend import choose
from gpugraph.graph import paths
from gpugraph.graph.neighbours import join, nearest, with_lengths
from gpugraph.manifold import scaling
from tests.support.manifolds import misfit, surface, unexplained


@given(st.integers(2, 200), st.integers(1, 5), st.sampled_from([2, 6, 10**6]), st.integers(0, 99))
def test_shortest_paths_equal_dijkstras(n, d, values, seed):
    """A chain through the points keeps them connected. Few values give edges of length 0."""
    backend, points = choose("cpu", 0), np.random.default_rng(seed).integers(values, size=(n, d)) * 1.0
    chosen = nearest(backend, points, min(3, n - 1))[0]
    following = np.roll(np.arange(n), 1)
    chosen[:, -1] = np.where((chosen == following[:, None]).any(axis=1), chosen[:, -1], following)
    links = with_lengths(backend, points, join(backend, chosen))
    routes, unit, order = paths.survey(backend, links)
    expected = csgraph.dijkstra(csr_array((links.weights, links.indices, links.indptr)))[np.ix_(order, order)]
    table = paths.between_all(backend, routes)[:, :n]
    assert np.array_equal(table, table.T)
    assert np.array_equal(table, paths.from_each(backend, routes, np.arange(n, dtype=np.int32)))
    assert abs((paths.FAR - table) * unit - expected).max() <= 1e-7 * expected.max()


@pytest.mark.parametrize(("n", "extra", "d"), [(60, 0, 2), (700, 0, 2), (700, 0, 5), (500, 12, 3)])
def test_isomap_equals_scikit_learns(n, extra, d, monkeypatch):
    monkeypatch.setattr(scaling, "MOST_BLOCKS", 6)
    points = np.c_[surface("roll", n + 40, 0.1)[0], 9 * np.random.default_rng(0).normal(size=(n + 40, extra))]
    old, new = points[:n], points[n:]
    peer = Isomap(n_neighbors=9, n_components=d, eigen_solver="dense").fit(old)
    ours = gg.isomap(old, n_neighbors=9, n_components=d)
    both = np.r_[ours.coordinates, ours.transform(new)]
    assert misfit(both, np.r_[peer.embedding_, peer.transform(new)]) < 1e-5
    assert np.allclose(ours.eigenvalues, peer.kernel_pca_.eigenvalues_, rtol=1e-6)
    rho = np.corrcoef(squareform(peer.dist_matrix_, checks=False), pdist(ours.coordinates))[0, 1]
    assert ours.residual_variance == pytest.approx(1 - rho**2, abs=1e-7)


def test_landmarks():
    points, truth = surface("roll", 1500)
    ours = gg.isomap(points, n_landmarks=40)
    assert unexplained(ours.coordinates, truth) < 0.002
    assert np.allclose(pickle.loads(pickle.dumps(ours)).transform(points), ours.coordinates, atol=1e-5)
    marks, is_mark = ours.landmarks, np.isin(np.arange(1500), ours.landmarks)
    counted = ~is_mark | (np.arange(1500) > marks[:, None])
    geodesics = csgraph.dijkstra(
        gg.knn_graph(points, 10).to_scipy() * squareform(pdist(points)), indices=marks
    )
    rho = np.corrcoef(geodesics[counted], squareform(pdist(ours.coordinates))[marks][counted])[0, 1]
    assert marks.size == 40
    assert ours.residual_variance == pytest.approx(1 - rho**2, abs=1e-8)


def test_repeated_eigenvalues_and_missing_dimensions():
    angles = np.arange(400) * np.pi / 200
    ring = gg.isomap(np.c_[np.cos(angles), np.sin(angles)], n_neighbors=2)
    assert np.ptp(np.linalg.norm(ring.coordinates, axis=1)) < 1e-5
    line = gg.isomap(np.arange(300.0)[:, None] ** 1.1 * [3, 4], n_components=3)
    assert np.allclose(pdist(line.coordinates), 5 * pdist(np.arange(300.0)[:, None] ** 1.1), atol=1e-2)
    assert line.residual_variance < 1e-9
    same = gg.isomap(np.ones((200, 3)))
    assert (same.coordinates.any(), same.residual_variance) == (False, 0)


@pytest.mark.parametrize("method", [gg.isomap, gg.rw_isomap])
def test_threads_scale_and_names(method):
    points = surface("s", 900)[0]
    gg.set_threads(1)
    alone = method(points)
    gg.set_threads(3)
    frame = pd.DataFrame(points * 2.0**-300, index=[f"p{i}" for i in range(900)])
    shared = method(frame)
    assert np.array_equal(shared.coordinates * 2.0**300, alone.coordinates)
    assert shared.to_frame().node.tolist() == frame.index.tolist()


def test_bad_input():
    points = surface("s", 50)[0]
    with pytest.raises(gg.InputError, match="3 columns"):
        gg.isomap(points).transform(points[:, :2])
    with pytest.raises(gg.InputError, match="n_landmarks"):
        gg.isomap(points, n_landmarks=2)
    with pytest.raises(gg.TooLargeError, match="n_landmarks"):
        gg.isomap(np.zeros((10**6, 1)))
