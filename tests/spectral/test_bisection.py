import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import gpugraph as gg
from gpugraph.spectral.bisection import CUTS
from tests.support.graphs import data_path, graphs, karate, random_graph, reference_modularity
from tests.support.spectra import dense_links, family


def measures(g, side):
    links = dense_links(g)
    cut, volumes = links[side][:, ~side].sum(), np.array([links[side].sum(), links[~side].sum()])
    return (cut / volumes.min(), (cut / volumes).sum()) if cut else (0, 0)


def test_karate():
    result = gg.spectral_bisection(karate())
    assert (result.sizes.tolist(), round(result.conductance, 4)) == ([18, 16], 0.1316)
    assert result.cheeger_bounds == pytest.approx((0.1323 / 2, (2 * 0.1323) ** 0.5), abs=1e-4)
    assert result.profile.min() == pytest.approx(result.conductance)


def test_the_sign_of_the_fiedler_vector_is_networkxs():
    graph = nx.les_miserables_graph()
    result = gg.spectral_bisection(graph, cut="sign", normalized=False)
    assert set(result.names[result.labels == 1]) in nx.spectral_bisection(graph, seed=0)


@given(graphs(), st.sampled_from(CUTS), st.booleans())
def test_reported_figures_are_true(g, cut, normalized):
    assume(g.n_nodes > 1)
    result = gg.spectral_bisection(g, cut=cut, normalized=normalized)
    assert result.sizes.tolist() == np.bincount(result.labels).tolist() == sorted(result.sizes)[::-1]
    assert result.n_communities == 2
    assert (result.conductance, result.normalized_cut) == pytest.approx(
        measures(g, result.labels == 1), abs=1e-12
    )
    assert result.modularity == pytest.approx(reference_modularity(g, result.labels), abs=1e-10)
    if cut == "median":
        assert result.sizes[1] == g.n_nodes // 2
    if cut == "conductance" and normalized:
        assert result.cheeger_bounds[0] - 1e-12 <= result.conductance <= result.cheeger_bounds[1] + 1e-7


@pytest.mark.parametrize("which", [0, 1])
@pytest.mark.parametrize("seed", range(4))
def test_the_sweep_finds_the_best_threshold(seed, which):
    g = random_graph(30, 120, seed, weighted=True)
    result = gg.spectral_bisection(g, cut=CUTS[which])
    best = min(measures(g, result.vector > value)[which] for value in np.sort(result.vector)[:-1])
    assert getattr(result, CUTS[which]) == pytest.approx(best)


def test_disconnected_graphs_and_isolated_nodes():
    assert gg.spectral_bisection(family("disconnected")).conductance == 0
    result = gg.spectral_bisection(nx.disjoint_union(nx.barbell_graph(5, 0), nx.empty_graph(2)))
    assert (result.sizes.tolist(), result.conductance) == ([7, 5], pytest.approx(1 / 21))


def test_bad_requests():
    with pytest.raises(gg.InputError, match="at least 2 nodes"):
        gg.spectral_bisection([[1]])
    with pytest.raises(gg.InputError, match="cut must be"):
        gg.spectral_bisection(karate(), cut="best")


def directed(name):
    data = np.load(data_path(f"graphs/{name}.npz"))
    return gg.Graph.from_edges(*data["edges"].T, n_nodes=int(data["n"]), directed=True), data


@pytest.mark.parametrize(
    ("motif", "value", "conductance", "size"),
    [("M5", 0.4389, 0.4414, 55), ("M6", 0.0671, 0.12, 9), ("M8", 0.4383, 0.4145, 50)],
)
def test_florida_bay(motif, value, conductance, size):
    g = directed("florida_bay")[0]
    result = gg.motif_clustering(g, motif)
    assert (result.eigenvalue, result.conductance) == pytest.approx((value, conductance), abs=5e-5)
    assert result.sizes[1] == size
    assert gg.metrics.motif_conductance(g, motif, result.labels == 1) == pytest.approx(result.conductance)
    assert np.array_equal(result.labels < 0, gg.motif_adjacency(g, motif).to_scipy().sum(axis=1) == 0)


def test_florida_bays_four_clusters():
    g = directed("florida_bay")[0]
    result = gg.motif_clustering(g, "M6", 4)
    components = gg.connected_components(gg.motif_adjacency(g, "M6"))
    assert (result.n_communities, result.sizes.sum()) == (4, 62)
    assert any(np.array_equal(result.labels == c, components == 1) for c in range(4))


def test_the_bifan_neurons_of_c_elegans():
    g, data = directed("celegans_frontal")
    neurons = """IL1DL IL1VL IL2DL IL2DR IL2L IL2R IL2VL IL2VR OLQDL OLQVR RIH RIPL RIPR RMEL RMER RMEV
        URADL URADR URAVL URAVR"""
    result = gg.motif_clustering(g, "bifan")
    assert sorted(data["names"][result.labels == 1]) == neurons.split()
    assert round(result.conductance, 4) == 0.2637


def test_motifs_that_fall_apart_or_are_absent():
    result = gg.motif_clustering(nx.barbell_graph(6, 1), "triangle")
    assert (result.labels.tolist(), result.conductance) == ([0] * 6 + [1] * 6 + [-1], 0)
    with pytest.raises(gg.InputError, match=r"no instance of M1.*undirected"):
        gg.motif_clustering(karate(), "M1")
