import numpy as np
import pytest

import gpugraph as gg
from tests.support.graphs import random_graph
from tests.support.manifolds import surface, unexplained
from tests.support.walk_parity import MANIFOLDS, WALKS, assert_same_values

#: With more nodes, a table has over 2**31 entries.
LARGE = 47_000


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("name", WALKS)
def test_walks_agree_with_the_cpu(name, directed):
    assert_same_values(WALKS[name], random_graph(2500, 12_000, weighted=True, directed=directed, hub=2000))


@pytest.mark.parametrize("name", MANIFOLDS)
def test_embeddings_agree_with_the_cpu(name):
    assert_same_values(MANIFOLDS[name], surface("s", 1500)[0], 1e-4)


@pytest.mark.parametrize("d", [3, 40])
def test_neighbours_equal_those_of_the_cpu(xp, d):
    points = np.random.default_rng(0).integers(20, size=(20_000, d)) + 1e6
    g = gg.knn_graph(xp.asarray(points), 10)
    assert g.home.name == "cuda"
    assert (g.to_scipy() != gg.knn_graph(points, 10, backend="cpu").to_scipy()).nnz == 0


def test_a_pseudoinverse_of_more_than_2_to_the_31_entries(xp):
    src, dst = np.random.default_rng(0).integers(LARGE, size=(2, 20 * LARGE))
    g = gg.Graph.from_edges(xp.asarray(src), xp.asarray(dst), n_nodes=LARGE)
    try:
        pinv = gg.laplacian_pinv(g)
    except gg.TooLargeError as error:
        pytest.skip(str(error))
    w, rows = g.to_scipy(), [0, LARGE // 2, LARGE - 1]
    x = pinv[xp.asarray(rows)].get().T
    currents = w.sum(axis=1)[:, None] * x - w @ x
    currents[rows, range(3)] -= 1
    assert abs(currents + 1 / LARGE).max() < 1e-10


def test_an_isomap_of_more_than_2_to_the_31_paths(xp):
    points, truth = surface("roll", LARGE)
    try:
        found = gg.isomap(xp.asarray(points))
    except gg.TooLargeError as error:
        pytest.skip(str(error))
    assert unexplained(found.coordinates.get()[::-1], truth[::-1]) < 1e-3
    assert found.residual_variance < 1e-3
