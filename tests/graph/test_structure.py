import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import gpugraph as gg
from tests.support.graphs import graphs, karate, random_graph, to_networkx


def assert_as_networkx(g):
    simple = nx.Graph(to_networkx(g))
    simple.remove_edges_from(nx.selfloop_edges(simple))
    assert dict(enumerate(gg.core_number(g).tolist())) == nx.core_number(simple)
    ranked = sorted(nx.connected_components(simple), key=lambda nodes: (-len(nodes), min(nodes)))
    expected = {node: number for number, nodes in enumerate(ranked) for node in nodes}
    assert dict(enumerate(gg.connected_components(g).tolist())) == expected


@given(graphs())
def test_cores_and_components_match_networkx(g):
    assert_as_networkx(g)


@pytest.mark.parametrize("edges", [22_000, 100_000])
def test_on_several_threads(edges):
    gg.set_threads(7)
    assert_as_networkx(random_graph(40_000, edges))


def test_a_long_shuffled_path():
    nodes = np.random.default_rng(0).permutation(300_000)
    g = gg.Graph.from_edges(nodes[1:], nodes[:-1])
    assert set(gg.core_number(g)) == {1}
    assert set(gg.connected_components(g)) == {0}


def test_the_cores_of_karate():
    assert np.bincount(gg.core_number(karate())).tolist() == [0, 1, 11, 12, 10]
