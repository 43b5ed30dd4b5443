import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpugraph as gg
from benchmarks.suite import grid
from gpugraph.linalg import chebyshev, connected, ordering
from tests.support.graphs import graphs, karate, random_graph, real_graph
from tests.support.spectra import FAMILIES, assert_lowest_pairs, family, glued


def tune_at_once(monkeypatch):
    monkeypatch.setattr(chebyshev, "TUNED_ENTRIES", 0)
    monkeypatch.setattr(chebyshev, "TUNED_DEGREE", 0)
    monkeypatch.setattr(chebyshev, "TUNED_STEPS", 1)
    monkeypatch.setattr(ordering, "BLOCK_BITS", 4)


@pytest.fixture(params=["polynomial", "tuned polynomial", "multigrid", "unnormalized"])
def normalized(request, monkeypatch):
    if "polynomial" in request.param:
        monkeypatch.setattr(connected, "SPARSE", 0)
    if request.param == "tuned polynomial":
        tune_at_once(monkeypatch)
    if request.param == "multigrid":
        monkeypatch.setattr(connected.ChebyshevFilter, "finds_tiny_values", lambda *_: True)
    return request.param != "unnormalized"


@pytest.mark.parametrize("name", FAMILIES)
def test_values_match_a_dense_solver(name, normalized):
    g = family(name)
    for k in (2, 11, 20):
        assert_lowest_pairs(g, gg.laplacian_eigenpairs(g, k, normalized=normalized), normalized)


@pytest.mark.parametrize("decades", [0, 3, 12, 30])
@pytest.mark.parametrize("seed", range(3))
def test_glued_graphs_with_weights_far_apart(seed, decades, normalized):
    g = glued(seed + decades, decades)
    assert_lowest_pairs(g, gg.laplacian_eigenpairs(g, 7, normalized=normalized, seed=seed), normalized)


@given(graphs(), st.data())
def test_small_awkward_graphs(g, data):
    assert_lowest_pairs(g, gg.laplacian_eigenpairs(g, data.draw(st.integers(1, g.n_nodes))))


def test_karate():
    assert gg.laplacian_eigenpairs(karate(), 2, normalized=False).values[1] == pytest.approx(
        0.468525, abs=1e-6
    )
    assert gg.laplacian_eigenpairs(karate(), 2).values[1] == pytest.approx(0.1323, abs=1e-4)


def test_values_far_below_the_tolerance():
    n = 50_000
    pairs = gg.laplacian_eigenpairs(gg.Graph.from_edges(np.arange(n - 1), np.arange(1, n)), 4)
    assert np.allclose(pairs.values, 2 * np.sin(np.arange(4) * np.pi / (n - 1) / 2) ** 2, rtol=1e-4, atol=0)
    assert (pairs.residuals[1:] <= 0.01 * pairs.values[1:]).all()


def test_a_large_grid_has_its_double_values():
    line = 4 * np.sin(np.arange(150) * np.pi / 300) ** 2
    values = gg.laplacian_eigenpairs(grid(150), 12, normalized=False).values
    assert np.allclose(values, np.sort(np.add.outer(line, line), axis=None)[:12], rtol=1e-6, atol=0)


def test_a_real_graph_with_dangling_parts(normalized):
    g = real_graph("email_eu_core")[0]
    assert_lowest_pairs(g, gg.laplacian_eigenpairs(g, 28, normalized=normalized), normalized)


@pytest.mark.parametrize("estimate", [0.3, 1.0, 1.4])
def test_the_filter_recovers_from_too_low_an_estimate_of_the_top(monkeypatch, estimate):
    tune_at_once(monkeypatch)
    monkeypatch.setattr(chebyshev, "highest_value", lambda *_: estimate)
    g = random_graph(600, 3000)
    assert_lowest_pairs(g, gg.laplacian_eigenpairs(g, 5))


@pytest.mark.parametrize("width", [1, 0.05])
def test_gaussian_weights_that_32_bits_cannot_hold(width, normalized):
    points = np.random.default_rng(0).uniform(0, 4, (400, 2))
    g = gg.Graph(np.exp(-((points[:, None] - points) ** 2).sum(axis=2) / width))
    assert_lowest_pairs(g, gg.laplacian_eigenpairs(g, 5, normalized=normalized), normalized)


@pytest.mark.parametrize("bridge", [1e-6, 1e-10, 1e-13])
def test_a_tiny_value_below_large_ones(bridge, normalized):
    src, dst, ones = random_graph(300, 9000).edges()
    g = gg.Graph.from_edges(
        np.r_[src, src + 300, 0], np.r_[dst, dst + 300, 301], np.r_[ones, ones, 4 * bridge]
    )
    assert_lowest_pairs(g, gg.laplacian_eigenpairs(g, 6, normalized=normalized), normalized)


@pytest.mark.parametrize("normalized", [True, False])
@pytest.mark.parametrize("k", [2, 40])
@pytest.mark.parametrize(
    "graph",
    [
        nx.star_graph(500),
        nx.balanced_tree(3, 5),
        nx.random_labeled_tree(700, seed=0),
        nx.cycle_graph(600),
        nx.connected_watts_strogatz_graph(600, 2, 0.1, seed=0),
        nx.circular_ladder_graph(300),
    ],
)
def test_graphs_that_elimination_solves(graph, k, normalized):
    g = gg.Graph(graph)
    assert_lowest_pairs(g, gg.laplacian_eigenpairs(g, k, normalized=normalized), normalized)


def test_one_low_value_is_not_lost_among_many_equal_ones():
    graph = nx.windmill_graph(300, 4)
    nx.add_cycle(graph, [1, 2000, 2001])
    g = gg.Graph(graph)
    assert_lowest_pairs(g, gg.laplacian_eigenpairs(g, 8))


def test_a_tight_tolerance(normalized):
    g = random_graph(300, 1500, weighted=True, directed=True)
    assert_lowest_pairs(g, gg.laplacian_eigenpairs(g, 6, normalized=normalized, tol=1e-11), normalized, 1e-11)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_scale_of_the_weights_does_not_matter(scale):
    g = family("grid")
    assert_lowest_pairs(g, gg.laplacian_eigenpairs(g.to_scipy() * scale, 3))


def test_any_number_of_threads_gives_the_same_bits(normalized):
    g, results = grid(60), []
    for threads in (1, 3):
        gg.set_threads(threads)
        results.append(gg.laplacian_eigenpairs(g, 3, normalized=normalized).vectors)
    assert np.array_equal(*results)


def test_more_components_than_values():
    pairs = gg.laplacian_eigenpairs(gg.Graph.from_edges([3, 4, 0], [4, 5, 1], n_nodes=10**5), 3)
    assert pairs.values.tolist() == [0, 0, 0]
    assert [np.flatnonzero(vector).tolist() for vector in pairs.vectors.T] == [[3, 4, 5], [0, 1], [2]]


@pytest.mark.parametrize(
    ("graph", "k"),
    [
        (nx.Graph([(1, 2), (2, 3), (3, 4), (3, 5), (2, 6)]), 2),
        *[(nx.random_regular_graph(5, n, seed=n), 2) for n in (100, 102, 400)],
        (nx.gnm_random_graph(700, 3100, seed=0), 110),
        (nx.gnm_random_graph(500, 20_000, seed=0), 47),
        (nx.windmill_graph(100, 4), 10),  # three distinct values, so Lanczos breaks down
    ],
)
def test_inputs_on_which_peers_hang_or_crash(graph, k, normalized):
    g = gg.Graph(graph)
    assert_lowest_pairs(g, gg.laplacian_eigenpairs(g, k, normalized=normalized), normalized)


def test_a_missed_tolerance_raises(monkeypatch):
    with pytest.raises(gg.ConvergenceError, match="scale the weights down"):
        gg.laplacian_eigenpairs(karate().to_scipy() * 1e14, 3, normalized=False)
    monkeypatch.setattr(connected, "MOST_ROUNDS", 1)
    with pytest.raises(gg.ConvergenceError, match="of 3 eigenpairs"):
        gg.laplacian_eigenpairs(family("grid"), 3)


def test_bad_requests():
    for options in ({"k": 0}, {"k": 35}, {"k": 2, "tol": 0}):
        with pytest.raises(gg.InputError):
            gg.laplacian_eigenpairs(karate(), **options)
    with pytest.raises(gg.TooLargeError, match="ask for fewer"):
        gg.laplacian_eigenpairs(gg.Graph.from_edges([0], [1], n_nodes=10**6), 10**6)
