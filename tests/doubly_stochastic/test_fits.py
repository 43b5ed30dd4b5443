"""What `dsd2f`, `dcd` and `lord` promise."""

import warnings

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpugraph as gg
from benchmarks import stochastic_accuracy as accuracy
from gpugraph.backend import CpuBackend
from gpugraph.metrics import ari
from tests.support.graphs import data_path, graphs, random_graph, real_graph
from tests.support.stochastic import FITS, assert_soft_partition, cliques, fit, planted

every_fit = pytest.mark.parametrize("name", FITS)


@every_fit
def test_a_poor_start_is_mended(name):
    g, truth = planted([60, 60, 60], 0.3, 0.02)
    start = np.where(np.arange(180) % 4, truth, (truth + 1) % 3)
    result = fit(name, g, 3, initial=start)
    assert_soft_partition(result, 3)
    assert (result.converged, ari(result, truth)) == (True, 1)
    assert result.modularity == pytest.approx(gg.metrics.modularity(g, truth))


@pytest.mark.parametrize("name", ["auto", "fast", "guarded"])
def test_disjoint_cliques_give_their_indicators(name):
    result = fit(name, cliques(9, 6, 4), 3, tol=1e-11)
    assert np.allclose(result.factor, np.repeat(np.eye(3) / np.sqrt([9, 6, 4]), [9, 6, 4], axis=0), atol=1e-9)


@every_fit
@pytest.mark.parametrize("scale", [1000, 1e-200, 1e200])
def test_the_weights_scale_changes_nothing(name, scale):
    g, truth = planted([20, 12], 0.6, 0.1, weighted=True)
    first, second = (fit(name, g.to_scipy() * unit, 2, initial=truth, tol=1e-5) for unit in (1, scale))
    assert np.allclose(first.factor, second.factor, rtol=0, atol=1e-4 if name == "guarded" else 1e-10)


@pytest.mark.parametrize("name", ["auto", "guarded"])
@pytest.mark.parametrize(
    "g",
    [nx.star_graph(30), nx.path_graph(40), nx.balanced_tree(3, 3), random_graph(60, 50, weighted=True)],
    ids=["star", "path", "tree", "weighted, with isolated nodes"],
)
def test_awkward_graphs_converge(name, g):
    result = fit(name, g, 3)
    assert_soft_partition(result, 3)
    assert result.converged


@pytest.mark.parametrize("k", [2, 10])
@pytest.mark.parametrize(
    "name", ["karate", "florida_bay", "polblogs", "cora", "power_us_west", "as_internet"]
)
def test_the_default_converges_on_real_graphs(name, k):
    assert gg.dsd2f(real_graph(name)[0], k).converged


def test_mean_ari_is_no_lower_than_scikit_learns():
    data_path("points")
    scores = [
        [ari(method(data, 0), data.truth) for method in (accuracy.METHODS["dsd2f"], accuracy.scikit_learn)]
        for data in accuracy.data_sets()
    ]
    ours, theirs = np.mean(scores, axis=0)
    assert (len(scores), ours >= theirs) == (10, True)


def test_the_last_objective_is_that_of_the_factor():
    g, _ = planted([20, 15, 10], 0.6, 0.05, weighted=True)
    a = g.to_scipy().toarray()
    result = gg.dsd2f(g, 3)
    target = a / np.sqrt(np.outer(a.sum(axis=0), a.sum(axis=0)))
    assert result.objective[-1] == pytest.approx(
        ((target - result.factor @ result.factor.T) ** 2).sum() / 2, 1e-5
    )
    result = gg.lord(g, 3)
    target = a * 45 / a.sum()
    assert result.objective[-1] == pytest.approx(
        ((target - result.factor @ result.factor.T) ** 2).sum() / 2, 1e-5
    )
    result = gg.dcd(g, 3)
    model, target = result.factor @ result.factor.T, a[a > 0] / a[a > 0].mean()
    divergence = target @ np.log(target / model[a > 0]) - target.sum() + model.sum()
    assert result.objective[-1] == pytest.approx(divergence, 1e-5)
    assert np.diff(gg.dcd(g, 3, tol=1e-5).objective[:-1]).max() < 1e-9


@pytest.mark.parametrize("tau", [None, 0.3])
def test_lord_imposes_its_priors(tau):
    g, truth = planted([40, 20], 0.5, 0.05)
    for priors, totals in [(None, [40, 20]), ([1, 3], [45, 15]), (np.array([0.5, 0.5]), [30, 30])]:
        result = gg.lord(g, 2, priors=priors, tau=tau, initial=truth)
        assert result.memberships.sum(axis=0) == pytest.approx(totals, rel=1e-3)


def test_b_lords_memberships_harden_with_tau():
    g, _ = planted([30, 30], 0.4, 0.15)
    soft, hard = (gg.lord(g, 2, tau=tau).memberships.max(axis=1).mean() for tau in (0.2, 0.9))
    assert soft < 0.9 < 0.99 < hard


@every_fit
def test_isolated_nodes_are_left_out(name):
    g = nx.disjoint_union_all([nx.empty_graph(2), nx.complete_graph(5), nx.complete_graph(6)])
    result = fit(name, g, 2)
    assert_soft_partition(result, 2)
    assert result.labels.tolist() == [-1] * 2 + [1] * 5 + [0] * 6
    assert result.to_frame().confidence.round(1).tolist() == [0] * 2 + [1] * 11


@every_fit
def test_more_components_than_clusters_keeps_each_whole(name):
    result = fit(name, cliques(*[6] * 5), 2)
    assert_soft_partition(result, 2)
    assert (result.n_communities, np.ptp(result.labels.reshape(5, 6), axis=1).max()) == (2, 0)


@every_fit
def test_one_cluster(name):
    result = fit(name, nx.karate_club_graph(), 1)
    assert (result.converged, result.labels.any()) == (True, False)
    assert np.allclose(result.factor, 34**-0.5)


def test_unknown_labels_are_filled_in_where_a_label_is_in_reach():
    start = dict.fromkeys(range(14), -1) | {0: 7, 5: 3}
    assert gg.dsd2f(cliques(5, 6, 3), 2, initial=start).labels.tolist() == [1] * 5 + [0] * 6 + [-1] * 3


def test_a_start_can_be_a_result_or_names():
    g = nx.karate_club_graph()
    by_name = gg.dsd2f(g, 2, initial=nx.get_node_attributes(g, "club"))
    assert ari(by_name, gg.dsd2f(g, 2, initial=by_name)) == 1


def test_more_starts_find_a_lower_objective():
    g, truth = gg.generators.ring_of_cliques(6, 8)
    stuck = np.repeat(range(6), [16, 8, 8, 8, 4, 4])
    one, several = (gg.dcd(g, 6, initial=stuck, n_starts=count) for count in (1, 12))
    assert several.objective[-1] < one.objective[-1]
    assert ari(one, truth) < ari(several, truth) == 1


@pytest.mark.parametrize("name", ["auto", "guarded", "dcd", "lord"])
def test_one_seed_gives_one_result_on_any_number_of_threads(name):
    g, results = random_graph(3000, 20_000), []
    for threads, seed in [(1, 1), (3, 1), (3, 2)]:
        gg.set_threads(threads)
        with pytest.warns(gg.ConvergenceWarning):
            results.append(fit(name, g, 4, initial="random", seed=seed, max_sweeps=3).memberships.tobytes())
    assert results[0] == results[1] != results[2]


@settings(max_examples=150)
@given(graphs(), st.integers(1, 4), st.sampled_from(list(FITS)), st.sampled_from(["spectral", "random"]))
def test_any_graph_gets_a_valid_result_or_a_clear_error(g, k, name, initial):
    a = g.to_scipy()
    has_edge = (a + a.T).sum(axis=0) > 0
    if k > has_edge.sum():
        with pytest.raises(gg.InputError, match=f"n_clusters must be at most {has_edge.sum()}"):
            fit(name, g, k, initial=initial)
        return
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", gg.ConvergenceWarning)
        result = fit(name, g, k, initial=initial, max_sweeps=20)
    assert_soft_partition(result, k)
    assert np.array_equal(result.labels >= 0, has_edge)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        (gg.dsd2f, {"n_clusters": 35}, "at most 34, the number of nodes"),
        (gg.dcd, {"n_clusters": 0}, "n_clusters must be"),
        (gg.dsd2f, {"solver": "slow"}, "auto, fast, guarded"),
        (gg.dsd2f, {"gamma": 1}, "gamma does not apply to solver='auto'"),
        (gg.dsd2f, {"solver": "fast", "multipliers": "kkt"}, "multipliers does not apply"),
        (gg.dsd2f, {"initial": "louvain"}, "spectral, random"),
        (gg.dsd2f, {"initial": [0, 1]}, "each of the 34 nodes"),
        (gg.dsd2f, {"initial": np.arange(34) % 3}, "3 different labels, and n_clusters is 2"),
        (gg.lord, {"priors": [1, 0]}, "2 positive numbers"),
        (gg.lord, {"priors": [1, 1, 1]}, "2 positive numbers"),
        (gg.lord, {"tau": 2}, "tau must be from 0 to 1"),
    ],
)
def test_bad_options(method, options, message):
    with pytest.raises(gg.InputError, match=message):
        method(nx.karate_club_graph(), **{"n_clusters": 2, **options})


def test_a_fit_too_large_is_refused(monkeypatch):
    monkeypatch.setattr(CpuBackend, "free_memory", lambda self: 2**26)
    with pytest.raises(gg.TooLargeError, match="fitting 2,000 clusters"):
        gg.dsd2f(random_graph(4000, 9000), 2000)
