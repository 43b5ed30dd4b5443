from functools import partial

import numpy as np
import pytest
from scipy.spatial import KDTree
from sklearn.manifold import LocallyLinearEmbedding, SpectralEmbedding

import gpugraph as gg
from tests.support.manifolds import misfit, surface

LOCAL = {name: partial(gg.locally_linear_embedding, method=name) for name in ("lle", "hessian", "ltsa")}
EVERY = {"isomap": gg.isomap, "rw_isomap": gg.rw_isomap, "eigenmaps": gg.laplacian_eigenmaps, **LOCAL}
every_method = pytest.mark.parametrize("method", EVERY.values(), ids=EVERY)


def scikit_learns(points, method, k):
    name = "standard" if method == "lle" else method
    return LocallyLinearEmbedding(n_neighbors=k, method=name, eigen_solver="dense").fit_transform(points)


@pytest.mark.parametrize(("n", "padding"), [(150, 0), (600, 0), (400, 20)])
@pytest.mark.parametrize("method", ["lle", "ltsa"])
def test_lle_and_ltsa_equal_scikit_learns(method, n, padding):
    points = np.c_[surface("s", n)[0], 0.001 * np.random.default_rng(0).normal(size=(n, padding))]
    assert misfit(LOCAL[method](points, n_neighbors=12).coordinates, scikit_learns(points, method, 12)) < 1e-5


def test_hessian_lle_follows_its_definition_and_agrees_with_scikit_learn():
    """scikit-learn keeps every direction beyond the linear ones, which makes its Hessian LLE equal LTSA."""
    points = surface("s", 600)[0]
    energy = np.zeros((600, 600))
    for patch in KDTree(points).query(points, 13)[1][:, 1:]:
        u, v = np.linalg.svd(points[patch] - points[patch].mean(axis=0))[0].T[:2]
        hessian = np.linalg.qr(np.c_[np.ones(12), u, v, u * u, u * v, v * v])[0][:, 3:]
        energy[np.ix_(patch, patch)] += hessian @ hessian.T
    ours = LOCAL["hessian"](points, n_neighbors=12).coordinates
    assert misfit(ours, np.linalg.eigh(energy)[1][:, 1:3]) < 1e-6
    assert misfit(ours, scikit_learns(points, "hessian", 12)) < 0.02


@pytest.mark.parametrize("method", ["hessian", "ltsa"])
def test_a_plane_with_a_point_that_is_nobodys_neighbour(method):
    flat = np.r_[np.random.default_rng(0).random((400, 2)), [[1.5, 0.5]]]
    ours = LOCAL[method](flat @ [[1, 2, 3], [3, -1, 0]]).coordinates
    assert misfit(ours, np.linalg.qr(flat - flat.mean(axis=0))[0]) < 1e-6


def test_eigenmaps_equal_scikit_learns():
    points = surface("s", 400)[0]
    affinities = gg.knn_graph(points, 10, heat=2).to_scipy().toarray()
    expected = SpectralEmbedding(affinity="precomputed", random_state=0).fit_transform(affinities)
    assert misfit(gg.laplacian_eigenmaps(points, heat=2).coordinates, expected) < 1e-3


@pytest.mark.parametrize("method", [gg.rw_isomap, *LOCAL.values()])
def test_equal_points_count_once(method):
    points, rows = surface("s", 300)[0], np.r_[np.arange(300), np.arange(300).repeat(15)]
    assert np.array_equal(method(points[rows]).coordinates, method(points).coordinates[rows])
    with pytest.raises(gg.InputError, match="distinct points"):
        method(points[rows[300:330]])
    with pytest.raises(gg.InputError, match="distinct points"):
        method(np.ones((30, 3)))


def test_isomap_puts_equal_points_together():
    points = surface("s", 300)[0]
    coordinates = gg.isomap(np.r_[points, points[:99]]).coordinates
    assert np.allclose(coordinates[300:], coordinates[:99], atol=1e-12)


@every_method
def test_bad_points_get_clear_errors(method):
    points = surface("s", 120)[0]
    with pytest.raises(gg.InputError, match=r"2 separate clusters.*on its own"):
        method(np.r_[points, points + 100])
    with pytest.raises(gg.InputError, match=r"n_neighbors must be below the number of points, which is 120"):
        method(points, n_neighbors=120)
    with pytest.raises(gg.InputError, match="n_components"):
        method(points, n_components=120)
    points[7, 1] = np.nan
    with pytest.raises(gg.InputError, match="row 7"):
        method(points)


def test_clusters_that_only_a_stray_point_joins():
    cluster = np.random.default_rng(0).random((150, 2))
    points = np.r_[cluster + np.array([5, 0]), -cluster - [5, 0], [[0, 0]]]
    with pytest.raises(gg.InputError, match="raise n_neighbors"):
        LOCAL["lle"](points)
    with pytest.raises(gg.InputError, match="at least 6"):
        LOCAL["hessian"](points, n_neighbors=5)
