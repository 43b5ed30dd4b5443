import pickle
from collections import Counter

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import gpugraph as gg
from gpugraph import Graph
from gpugraph.backend import CpuBackend
from tests.support.graphs import graphs, random_graph, to_networkx


def named_edges(g):
    names = g.names.tolist()
    return {
        (names[u], names[v]): w for u, v, w in zip(*(column.tolist() for column in g.edges()), strict=True)
    }


@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(0, 3)), max_size=14),
    st.booleans(),
    st.booleans(),
)
def test_edge_lists_follow_the_rules(rows, directed, weighted):
    arcs = Counter()
    for u, v, w in rows:
        arcs[u, v] += w if weighted else 1
    arcs = +arcs
    is_mirrored = all(arcs[v, u] == w for (u, v), w in arcs.items())
    expected = arcs if directed else Counter()
    for (u, v), w in () if directed else arcs.items():
        expected[min(u, v), max(u, v)] += 0 if is_mirrored and u > v else w
    src, dst, weights = ([row[i] for row in rows] for i in range(3))
    g = Graph.from_edges(src, dst, weights if weighted else None, 6, directed)
    assert named_edges(g) == expected
    assert (g.n_nodes, g.n_edges, g.total_weight, g.directed) == (
        6,
        len(expected),
        expected.total(),
        directed,
    )


def test_repeats_add_up_alike_in_both_directions():
    matrix = random_graph(5, 400, weighted=True).to_scipy()
    assert (matrix != matrix.T).nnz == 0


@given(graphs(), st.sampled_from(["csr", "csc", "coo", "lil", "dok", "dia", "dense"]))
def test_matrices_come_back_unchanged(g, form):
    matrix = g.to_scipy()
    again = Graph(matrix.toarray() if form == "dense" else sparse.csr_matrix(matrix).asformat(form))
    assert (again.to_scipy() != matrix).nnz == 0
    assert again.directed == ((matrix != matrix.T).nnz > 0)


def test_a_matrix_can_be_told_its_direction():
    assert named_edges(Graph([[5, 1], [2, 0]], directed=False)) == {(0, 0): 5, (0, 1): 3}
    assert named_edges(Graph([[0, 2], [2, 0]], directed=True, weight=False)) == {(0, 1): 1, (1, 0): 1}


def test_untidy_sparse_matrices():
    matrix = sparse.csr_array(([1, 2, 0, 3], [1, 1, 0, 0], [0, 3, 4]), shape=(2, 2))
    assert named_edges(Graph(matrix)) == {(0, 1): 3}
    assert matrix.data.tolist() == [1, 2, 0, 3]


@given(graphs())
def test_networkx_and_igraph(g):
    src, dst, weights = g.edges()
    theirs = igraph.Graph(
        g.n_nodes, np.column_stack([src, dst]).tolist(), g.directed, edge_attrs={"weight": weights}
    )
    for other in (Graph(to_networkx(g)), Graph(theirs), pickle.loads(pickle.dumps(g)), Graph(g)):
        assert (named_edges(other), other.directed, other.n_nodes) == (named_edges(g), g.directed, g.n_nodes)


def test_graph_objects_keep_names_attributes_and_parallel_edges():
    graph = nx.MultiGraph([((0, 1), "b"), ("b", (0, 1)), ("b", 7, {"weight": 4, "w": 9})])
    graph.add_node("alone")
    assert Graph(graph).names.tolist() == [(0, 1), "b", 7, "alone"]
    assert named_edges(Graph(graph)) == {((0, 1), "b"): 2, ("b", 7): 4}
    assert Graph(graph, weight="w").total_weight == 11
    assert Graph(graph, weight=False).total_weight == 3
    assert Graph(graph, directed=True).n_edges == 4
    assert named_edges(Graph(igraph.Graph.TupleList([("x", "y"), ("y", "x")]))) == {("x", "y"): 2}


@pytest.mark.parametrize("frame", [pd.DataFrame, pa.table])
def test_data_frames(frame):
    columns = {"Id": [1, 2], "Target": ["007", "NA"], "Source": ["7", "007"], "calls": [2.5, 4]}
    assert named_edges(Graph(frame(columns), directed=True)) == {("7", "007"): 2.5, ("007", "NA"): 4}
    with pytest.raises(gg.InputError, match=r"'calls', 'texts'.*weight="):
        Graph(frame(columns | {"texts": [1, 1]}))
    assert Graph(frame(columns | {"texts": [1, 1]}), weight="texts").total_weight == 2
    assert Graph(frame({"a": [30, 10], "b": [10, 20]})).names.tolist() == [10, 20, 30]


def test_a_square_frame_is_an_adjacency_matrix():
    frame = nx.to_pandas_adjacency(nx.Graph([("a", "b"), ("b", "c")]))
    assert named_edges(Graph(frame.iloc[::-1])) == {("a", "b"): 1, ("b", "c"): 1}
    assert Graph(pd.DataFrame([[1, 2], [2, 3]])).n_nodes == 3


@pytest.mark.parametrize(
    ("src", "dst", "names"),
    [
        ([0], [3], [0, 1, 2, 3]),
        ([0.0], [2.0], [0, 1, 2]),
        ([10**15], [5], [5, 10**15]),
        (np.array([2**63 + 1], np.uint64), np.array([1]), [2**63 + 1, 1]),
        ([2**63 + 1, 1], [2**63 + 2, 2**70], [2**63 + 1, 2**63 + 2, 1, 2**70]),
        (["7", 7], ["007", "NA"], ["7", "007", 7, "NA"]),
        (np.array([120], np.int8), np.array([100], np.int8), [100, 120]),
    ],
)
def test_ids_are_positions_or_names(src, dst, names):
    assert Graph.from_edges(src, dst).names.tolist() == names


def test_a_graph_shares_nothing_with_its_input():
    matrix = sparse.csr_array([[0, 2.0], [2.0, 0]])
    g = Graph(matrix)
    matrix.data[:] = 9
    g.to_scipy().data[:] = 9
    g.edges()[2][:] = 9
    assert named_edges(g) == {(0, 1): 2}


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: Graph.from_edges([0, 1], [1, 2], [1, np.nan]), ValueError, "row 1.*nan"),
        (lambda: Graph.from_edges([0, 1], [1, 2], [np.inf, 1]), ValueError, "row 0.*inf"),
        (lambda: Graph.from_edges([0, 1], [1, 2], [1, -2]), ValueError, "row 1.*-2"),
        (lambda: Graph.from_edges([0, 1], [1, 2], [1, None]), ValueError, "row 1.*None"),
        (lambda: Graph.from_edges([0], [1], [1j]), (TypeError, ValueError), "numbers"),
        (lambda: Graph.from_edges([0, 0], [1, 1], [1e308, 1e308]), ValueError, "scale them down"),
        (lambda: Graph.from_edges([0, 1], [1]), ValueError, "one length"),
        (lambda: Graph.from_edges([0, -1], [1, 2]), ValueError, "negative; row 1"),
        (lambda: Graph.from_edges([0], [5], n_nodes=5), ValueError, "below n_nodes=5"),
        (lambda: Graph.from_edges([0], [1], n_nodes=2**31), ValueError, "at most"),
        (lambda: Graph.from_edges(["a"], ["b"], n_nodes=2), ValueError, "integer node ids"),
        (lambda: Graph.from_edges(["a", None], ["b", "c"]), ValueError, "missing in row 1"),
        (lambda: Graph.from_edges(np.eye(2), np.eye(2)), ValueError, "one-dimensional"),
        (lambda: Graph(np.ones((5, 2))), ValueError, "square.*from_edges"),
        (lambda: Graph([[0, 1], [np.nan, 0]]), ValueError, "row 1, column 0"),
        (lambda: Graph(sparse.csr_array([[0, -1], [1, 0]])), ValueError, "row 0, column 1"),
        (lambda: Graph(sparse.csr_array(([1], [7], [0, 1, 1]), shape=(2, 2))), ValueError, "malformed"),
        (lambda: Graph(nx.Graph([("a", "b", {"weight": -1})])), ValueError, r"edge \('a', 'b'\)"),
        (lambda: Graph(nx.path_graph(2), weight="typo"), ValueError, "'typo'"),
        (
            lambda: Graph(pd.DataFrame({"a": pd.array([1, None]), "b": [2, 3]})),
            ValueError,
            "missing in row 1",
        ),
        (
            lambda: Graph(pd.DataFrame({"a": [1], "b": [2], "distance": [3]})),
            ValueError,
            "larger means closer",
        ),
        (lambda: Graph("edges.csv"), TypeError, "gpugraph.read"),
    ],
)
def test_bad_input_gets_a_clear_error(build, error, message):
    with pytest.raises(error, match=message):
        build()


def test_a_graph_beyond_memory_is_refused(monkeypatch):
    monkeypatch.setattr(CpuBackend, "free_memory", lambda self: 2**30)
    with pytest.raises(gg.TooLargeError, match=r"44\.7 GiB"):
        Graph.from_edges([0], [1], n_nodes=2 * 10**9)


@given(graphs())
def test_edges_are_the_matrixs_entries_and_the_callers_own(g):
    matrix = g.to_scipy().toarray()
    listed = matrix if g.directed else np.triu(matrix)
    for _ in range(2):
        edges = g.edges()
        assert all(map(np.array_equal, edges, (*listed.nonzero(), listed[listed > 0])))
        for column in edges:
            column[:] = 0
