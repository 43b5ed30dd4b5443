"""On a real GPU: the same results as on the CPU."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings

import gpugraph as gg
from benchmarks.suite import planted
from gpugraph.generators import lfr, ring_of_cliques, rmat
from tests.support.graphs import METHODS, graphs, random_graph
from tests.support.parity import assert_same_partition

GRAPHS = {
    "empty": lambda: gg.Graph.from_edges([], []),
    "edgeless": lambda: gg.Graph.from_edges([], [], n_nodes=5),
    "ring": lambda: ring_of_cliques(48, 5, links=3).graph,
    "path": lambda: gg.Graph.from_edges(np.arange(2000), np.arange(1, 2001)),
    "lfr": lambda: lfr(50_000, mu=0.5, max_degree=400).graph,
    "faint": lambda: planted(30_000, 12),
    "rmat": lambda: rmat(15).graph,
    "directed, weighted, a hub": lambda: random_graph(
        60_000, 200_000, weighted=True, directed=True, hub=50_000
    ),
    "dense": lambda: random_graph(2000, 2_000_000, weighted=True),
}


@pytest.fixture(scope="module", params=GRAPHS)
def g(request):
    return GRAPHS[request.param]()


@pytest.mark.parametrize("method", METHODS)
def test_the_gpu_gives_the_cpus_partition_every_time(g, method):
    expected = method(g, seed=3, backend="cpu")
    for _ in range(2):
        assert_same_partition(method(g, seed=3, backend="cuda"), expected)


def test_cpm_and_starting_labels(g):
    options = {"objective": "cpm", "resolution": 0.05, "initial": np.arange(g.n_nodes) // 3}
    assert_same_partition(gg.leiden(g, backend="cuda", **options), gg.leiden(g, backend="cpu", **options))


@pytest.mark.parametrize("function", [gg.core_number, gg.connected_components])
def test_structure(g, function):
    assert np.array_equal(function(g, backend="cuda"), function(g, backend="cpu"))


@settings(max_examples=25)
@given(graphs())
def test_awkward_graphs(graph):
    assert_same_partition(gg.leiden(graph, backend="cuda"), gg.leiden(graph, backend="cpu"))


@pytest.mark.parametrize("form", ["edges", "csr", "coo", "dense"])
def test_cupy_input_gives_cupy_results(xp, form):
    from cupyx.scipy import sparse

    host = random_graph(500, 3000, weighted=True)
    matrix = sparse.csr_matrix(
        tuple(map(xp.asarray, (host.to_scipy().data, host.to_scipy().indices, host.to_scipy().indptr))),
        (500, 500),
    )
    makers = {
        "edges": lambda: gg.Graph.from_edges(*map(xp.asarray, host.edges()), n_nodes=500),
        "csr": lambda: matrix,
        "coo": matrix.tocoo,
        "dense": matrix.toarray,
    }
    result = gg.ecg(makers[form]())
    assert all(
        isinstance(array, xp.ndarray) for array in (result.labels, result.confidence, result.edge_weights)
    )
    assert_same_partition(result, gg.ecg(host, backend="cpu"))


def test_calls_from_several_threads():
    graph = lfr(20_000).graph
    with ThreadPoolExecutor(3) as executor:
        for seed, result in enumerate(
            executor.map(lambda seed: gg.louvain(graph, seed=seed, backend="cuda"), range(6))
        ):
            assert_same_partition(result, gg.louvain(graph, seed=seed, backend="cpu"))
