from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpugraph as gg
from tests.support.graphs import random_graph


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("loops", [0, 1, 0.25])
def test_the_result_is_a_doubly_stochastic_scaling(directed, loops):
    g = random_graph(30, 500, weighted=True, directed=directed)
    result = gg.sinkhorn(g, loops=loops, tol=1e-12)
    expected = g.to_scipy().toarray() + loops * np.eye(30)
    for _ in range(500):
        expected /= expected.sum(axis=0)
        expected /= expected.sum(axis=1, keepdims=True)
    found = result.to_scipy().toarray()
    assert np.allclose(found, expected, rtol=1e-10, atol=0)
    assert result.directed == directed != np.array_equal(found, found.T)


@given(st.integers(1, 5), st.integers(0, 2**25 - 1), st.booleans())
def test_it_says_so_just_when_no_scaling_exists(n, bits, symmetric):
    a = (bits >> np.arange(n * n) & 1).reshape(n, n)
    a = np.triu(a) + np.triu(a, 1).T if symmetric else a
    diagonals = [np.eye(n)[list(order)] for order in permutations(range(n)) if a[range(n), order].all()]
    if diagonals and np.array_equal(sum(diagonals) > 0, a):
        found = gg.sinkhorn(a).to_scipy()
        assert np.allclose([found.sum(axis=0), found.sum(axis=1)], 1, rtol=0, atol=1e-8)
    else:
        with pytest.raises(gg.InputError, match="no doubly stochastic scaling exists"):
            gg.sinkhorn(a)


def test_errors_name_nodes_and_loops_are_the_cure():
    path = nx.path_graph("abcd")
    with pytest.raises(gg.InputError, match="from 'b' to 'c' would have to be 0; loops="):
        gg.sinkhorn(path)
    assert gg.sinkhorn(path, loops=1).names.tolist() == list("abcd")
    with pytest.raises(gg.InputError, match="fewer neighbours"):
        gg.sinkhorn(nx.star_graph(5000))


def test_too_few_passes():
    with pytest.raises(gg.ConvergenceError, match=r"a scaling exists, but .* after 120 passes"):
        gg.sinkhorn(nx.grid_2d_graph(20, 20), max_passes=120)


def test_an_empty_graph():
    assert gg.sinkhorn(np.zeros((0, 0))).n_nodes == 0
