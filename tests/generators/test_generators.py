from contextlib import suppress

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpugraph as gg
from gpugraph.generators import lfr, ring_of_cliques, rmat
from tests.support.graphs import to_networkx


def assert_simple(g):
    assert (g.n_loops, g.weighted, g.directed) == (0, False, False)


@pytest.mark.parametrize("mu", [0, 0.1, 0.35, 0.8, 1])
def test_lfr_has_the_asked_mixing_degrees_and_sizes(mu):
    g, labels = generated = lfr(
        20_000, mu=mu, average_degree=12, max_degree=60, min_community=30, max_community=200
    )
    assert_simple(g)
    matrix = g.to_scipy().tocoo()
    degrees = np.bincount(matrix.row)
    leaving = np.bincount(matrix.row, labels[matrix.row] != labels[matrix.col])
    assert generated.mixing == pytest.approx(leaving.sum() / degrees.sum()) == pytest.approx(mu, abs=0.005)
    assert np.quantile(abs(leaving - mu * degrees), 0.99) < 1
    assert degrees.mean() == pytest.approx(12, rel=0.02)
    assert degrees.max() == 60
    sizes = np.bincount(labels)
    assert 30 <= sizes[-1] <= sizes[0] <= 200
    assert (np.diff(sizes) <= 0).all()


@pytest.mark.parametrize(("degree_exponent", "community_exponent"), [(2, 1), (3, 2)])
def test_lfr_follows_its_power_laws(degree_exponent, community_exponent):
    g, labels = lfr(
        200_000,
        mu=0.5,
        average_degree=8,
        max_degree=40,
        min_community=20,
        max_community=80,
        degree_exponent=degree_exponent,
        community_exponent=community_exponent,
    )
    for values, span, exponent in (
        (np.diff(g.to_scipy().indptr), np.arange(8, 36), degree_exponent),
        (np.bincount(labels), np.arange(21, 80), community_exponent),
    ):
        slope = np.polyfit(np.log(span), np.log(np.bincount(values)[span]), 1)[0]
        assert slope == pytest.approx(-exponent, abs=0.2)


@given(
    st.integers(4, 150),
    st.floats(0, 1),
    st.floats(1, 25),
    st.none() | st.integers(2, 60),
    st.none() | st.integers(2, 60),
)
def test_lfr_gives_a_simple_graph_or_a_reason(n, mu, degree, smallest, largest):
    with suppress(gg.InputError):
        g, labels = lfr(n, mu=mu, average_degree=degree, min_community=smallest, max_community=largest)
        assert_simple(g)
        assert g.n_nodes == labels.size == n
        assert (smallest or 1) <= np.bincount(labels).min() <= np.bincount(labels).max() <= (largest or n)


@pytest.mark.parametrize(
    "make",
    [
        lambda seed: lfr(5000, seed=seed),
        lambda seed: rmat(12, seed=seed),
        lambda seed: ring_of_cliques(9, 4, seed=seed),
    ],
)
def test_the_seed_alone_decides(make):
    def edges(seed, threads):
        gg.set_threads(threads)
        return np.column_stack(make(seed).graph.edges()).tobytes()

    assert edges(1, 1) == edges(1, 7) != edges(2, 7)


def test_rmat_picks_quadrants_with_their_probabilities():
    g, labels = rmat(20, edge_factor=1, a=0.4, b=0.3, c=0.2, directed=True, permute=False)
    src, dst, _ = g.edges()
    assert labels is None
    for bit in (0, 7, 19):
        quadrants = 2 * (src >> bit & 1) + (dst >> bit & 1)
        assert np.bincount(quadrants) / src.size == pytest.approx([0.4, 0.3, 0.2, 0.1], abs=0.003)


def test_rmat_is_simple_and_permuting_only_renames():
    plain, permuted = (rmat(10, permute=permute).graph for permute in (False, True))
    assert_simple(permuted)
    degrees = [np.diff(g.to_scipy().indptr).tolist() for g in (plain, permuted)]
    assert degrees[0] != degrees[1]
    assert sorted(degrees[0]) == sorted(degrees[1])


@pytest.mark.parametrize("links", [0, 1, 3, 5, 20, 25])
def test_a_ring_of_cliques_has_the_known_modularity(links):
    g, labels = ring_of_cliques(7, 5, links=links)
    assert_simple(g)
    assert g.n_edges == 7 * (10 + links)
    assert gg.metrics.modularity(g, labels) == pytest.approx(10 / (10 + links) - 1 / 7)
    if links:
        groups = [set(np.flatnonzero(labels == c).tolist()) for c in range(7)]
        assert nx.is_isomorphic(nx.quotient_graph(to_networkx(g), groups), nx.cycle_graph(7))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: lfr(1000, mu=1.5), "mu must be"),
        (lambda: lfr(1000, max_degree=10), "max_degree must be"),
        (lambda: lfr(1000, max_community=30), "must exceed the largest internal degree"),
        (lambda: lfr(1000, average_degree=1.5, max_degree=500), "average_degree must be at least"),
        (lambda: lfr(1000, min_community=600, max_community=700), "add up to 1000"),
        (lambda: lfr(2 * 10**9, average_degree=1000), "GiB"),
        (lambda: rmat(5, a=0.9), "at most 1"),
        (lambda: ring_of_cliques(2, 5), "n_cliques must be"),
        (lambda: ring_of_cliques(3, 2, links=5), "links must be"),
    ],
)
def test_impossible_parameters_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()
