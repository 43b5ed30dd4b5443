"""Motif matrices against enumeration, from motifs that are spelled out here as arcs."""

from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings

import gpugraph as gg
from gpugraph.backend.cpu import tables
from gpugraph.graph import rearrange
from gpugraph.graph.motifs import MOTIFS, bifans, closed, motif_adjacency, wedges
from gpugraph.metrics.motifs import motif_conductance
from tests.support.graphs import data_path, graphs, random_graph, to_networkx
from tests.support.kernels import launchers_in

ARCS = {
    "M1": "ab bc ca",
    "M2": "ab bc ac ca",
    "M3": "ab ba bc cb ac",
    "M4": "ab ba bc cb ac ca",
    "M5": "ab bc ac",
    "M6": "ab ac bc cb",
    "M7": "ab ba ac bc",
    "M8": "ba bc",
    "M9": "ab bc",
    "M10": "ab cb",
    "M11": "ab ba bc",
    "M12": "ab ba cb",
    "M13": "ab ba bc cb",
    "bifan": "ac ad bc bd",
}
CLIQUES = {"edge": 2, "triangle": 3, "clique4": 4}


def instances(g, motif, induced):
    """The nodes of each instance."""
    arcs = {(u, v) for u, v in zip(*g.to_scipy().nonzero(), strict=True) if u != v}
    if motif in CLIQUES:
        return [c for c in nx.enumerate_all_cliques(nx.Graph(list(arcs))) if len(c) == CLIQUES[motif]]
    found = []
    for nodes in combinations(range(g.n_nodes), 4 if motif == "bifan" else 3):
        among = arcs.intersection(permutations(nodes, 2))
        roles = [dict(zip("abcd", order, strict=False)) for order in permutations(nodes)]
        copies = {frozenset((role[u], role[v]) for u, v in ARCS[motif].split()) for role in roles}
        found += [nodes for copy in copies if (copy == among if induced else copy <= among)]
    return found


def enumerated(g, motif, induced):
    matrix = np.zeros((g.n_nodes, g.n_nodes))
    for nodes in instances(g, motif, induced):
        matrix[np.ix_(nodes, nodes)] += 1 - np.eye(len(nodes))
    return matrix


def dense(g):
    matrix = g.to_scipy()
    assert not g.directed
    assert matrix.has_canonical_format
    assert matrix.data.all()
    return matrix.toarray()


def real_digraph(name):
    data = np.load(data_path(f"graphs/{name}.npz"))
    return gg.Graph.from_edges(*data["edges"].T, n_nodes=int(data["n"]), directed=True)


@pytest.mark.parametrize("induced", [True, False])
@pytest.mark.parametrize("motif", MOTIFS)
def test_counts_and_conductance_equal_enumeration(motif, induced):
    total = 0
    for seed, m in enumerate([35, 50, 130]):
        g = random_graph(12, m, seed, weighted=True, directed=True)
        assert np.array_equal(
            dense(motif_adjacency(g, motif, induced=induced)), enumerated(g, motif, induced)
        )
        inside = [sum(v < 5 for v in nodes) for nodes in instances(g, motif, induced)]
        cut, total = sum(0 < count < MOTIFS[motif] for count in inside), total + len(inside)
        volume = min(sum(inside), MOTIFS[motif] * len(inside) - sum(inside))
        expected = pytest.approx(cut / volume if volume else np.nan, nan_ok=True)
        assert motif_conductance(g, motif, range(5), induced=induced) == expected
    assert total > 0


@given(graphs(most_nodes=7))
@settings(max_examples=25)
def test_awkward_graphs(g):
    for motif in MOTIFS:
        for induced in (True, False):
            assert np.array_equal(
                dense(motif_adjacency(g, motif, induced=induced)), enumerated(g, motif, induced)
            )


def test_the_triad_census_of_a_larger_graph():
    g = random_graph(300, 6000, directed=True, hub=200)
    network = to_networkx(g)
    network.remove_edges_from(list(nx.selfloop_edges(network)))
    census = nx.triadic_census(network)
    codes = "030C 120C 210 300 030T 120D 120U 021D 021C 021U 111U 111D 201"
    for number, code in enumerate(codes.split(), 1):
        assert dense(motif_adjacency(g, f"M{number}")).sum() == 6 * census[code]


def test_cliques_among_more_than_64_neighbours():
    a = (dense(random_graph(150, 15_000)) > 0) * (1 - np.eye(150))
    expected = a * np.array([(a * row @ a * (a * row)).sum(axis=1) / 2 for row in a])
    assert np.array_equal(dense(motif_adjacency(a, "clique4")), expected)


@pytest.mark.parametrize("motif", ["M5", "M9", "M10", "bifan", "clique4"])
def test_hashed_tables_batches_and_threads_change_nothing(monkeypatch, motif):
    g = random_graph(400, 9000, directed=True, hub=300)
    gg.set_threads(1)
    expected = dense(motif_adjacency(g, motif))
    gg.set_threads(2)
    monkeypatch.setattr(tables, "DIRECT_UP_TO", 1)
    for module in (bifans, closed, wedges):
        monkeypatch.setattr(module, "STEPS_PER_LAUNCH", 5000)
    assert np.array_equal(dense(motif_adjacency(g, motif)), expected)


@pytest.mark.parametrize(
    ("name", "motif", "count", "components"),
    [
        ("florida_bay", "M5", 7909, [127, 1]),
        ("florida_bay", "M6", 91, [50, 12, *[1] * 66]),
        ("florida_bay", "M8", 18737, [128]),
        ("celegans_frontal", "bifan", 541, [112, *[1] * 19]),
    ],
)
def test_the_published_counts(name, motif, count, components):
    w = motif_adjacency(real_digraph(name), motif)
    assert w.total_weight == count * MOTIFS[motif] * (MOTIFS[motif] - 1) / 2
    assert np.bincount(gg.connected_components(w)).tolist() == components


def test_names_are_kept_and_used():
    g = gg.Graph.from_edges(list("aabccd"), list("bccdee"))
    assert motif_adjacency(g, "triangle").names.tolist() == list("abcde")
    mask = np.array([1, 1, 0, 0, 0], bool)
    assert {motif_conductance(g, "triangle", nodes) for nodes in ({"a", "b"}, mask, mask.tolist())} == {0.5}
    for nodes, message in [(["a", "z"], "no node 'z'"), (mask[1:], "needs 5 booleans")]:
        with pytest.raises(gg.InputError, match=message):
            motif_conductance(g, "triangle", nodes)
    with pytest.raises(gg.InputError, match="motif must be one of M1,"):
        motif_adjacency(g, "M14")


def test_a_hub_is_refused_only_where_it_fills_the_matrix():
    star = gg.Graph.from_edges(np.zeros(10**6, int), np.arange(1, 10**6 + 1), directed=True)
    with pytest.raises(gg.TooLargeError, match=r"M8 matrix, with 999,99.,000,000 entries"):
        motif_adjacency(star, "M8")
    assert [motif_adjacency(star, motif).n_edges for motif in ("M5", "M10", "bifan")] == [0, 0, 0]


@pytest.mark.parametrize("induced", [True, False])
def test_an_emulated_gpu_counts_the_same(emulate, monkeypatch, induced):
    backend = emulate(seed=induced)
    monkeypatch.setattr(rearrange, "ENTRIES_PER_SORT", 100)
    monkeypatch.setattr("gpugraph.backend.cuda.teams.WIDTH_PER_LANE", 1)
    arcs = random_graph(26, 260, directed=True)
    cases = [(arcs, motif) for motif in ("M5", "M9", "bifan", "clique4")] + [(random_graph(20, 70), "M13")]
    for g, motif in cases:
        on_gpu = motif_adjacency(g, motif, induced=induced, backend="cuda")
        assert np.array_equal(dense(on_gpu), dense(motif_adjacency(g, motif, induced=induced, backend="cpu")))
    assert backend.emulator.launched >= launchers_in("graph.motifs", "graph.rearrange")
    sparse = random_graph(30, 50, directed=True)
    on_cpu, on_gpu = (motif_conductance(sparse, "M8", range(9), backend=name) for name in ("cpu", "cuda"))
    assert on_gpu == on_cpu
