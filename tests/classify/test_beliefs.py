from itertools import product

import numpy as np
import pytest
from scipy.special import softmax

import gpugraph as gg
from gpugraph.classify import messages
from tests.support.graphs import random_graph
from tests.support.labelled import few_labels, planted

ALIKE = [[0.8, 0.2], [0.2, 0.8]]


def symmetric(q, rng):
    matrix = rng.random((q, q)) + 0.05
    return matrix + matrix.T


def enumerated(g, priors, compatibility):
    n, q = priors.shape
    states = np.array(list(product(range(q), repeat=n)))
    weights = priors[np.arange(n), states].prod(axis=1)
    for u, v, w in zip(*g.edges(), strict=True):
        weights *= compatibility[states[:, u], states[:, v]] ** w if u != v else 1
    return np.array([np.bincount(column, weights, q) for column in states.T]) / weights.sum()


def plain_loop(g, priors, compatibility, passes=60):
    """The textbook's updates, a message at a time, in logarithms."""
    a = g.to_scipy().todok()
    sent = {(u, v): np.zeros(len(compatibility)) for u, v in a.keys() if u != v}  # noqa: SIM118
    for _ in range(passes):
        fields = np.log(priors)
        for (_, v), message in sent.items():
            fields[v] += message
        heard = dict(sent)
        for u, v in sent:
            terms = a[u, v] * np.log(compatibility) + (fields[u] - heard[v, u])[:, None]
            sent[u, v] = np.log(np.exp(terms - terms.max()).sum(axis=0))
    return softmax(fields, axis=1)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_trees_equal_enumeration(seed, weighted):
    rng, n, q = np.random.default_rng(seed), 8, 2 + seed % 3
    parents = [rng.integers(child) for child in range(1, n)]
    g = gg.Graph.from_edges([*parents, 3], [*range(1, n), 3], rng.lognormal(size=n) if weighted else None)
    priors, compatibility = rng.random((n, q)), symmetric(q, rng)
    priors[2, 0] = compatibility[1, 1] = 0
    result = gg.belief_propagation(g, {5: 0}, priors=priors, compatibility=compatibility)
    priors[5] = np.eye(q)[0]
    assert result.converged
    assert result.probabilities == pytest.approx(enumerated(g, priors, compatibility), abs=1e-12)


@pytest.mark.parametrize(("q", "table_size"), [(3, 1 << 21), (3, 100), (50, 1 << 21)])
def test_graphs_with_cycles_equal_a_plain_loop(monkeypatch, q, table_size):
    monkeypatch.setattr(messages, "TABLE_SIZE", table_size)
    rng, g = np.random.default_rng(0), random_graph(15, 25, weighted=True)
    priors, compatibility = rng.random((15, q)), symmetric(q, rng) + 1
    result = gg.belief_propagation(g, None, priors=priors, compatibility=compatibility, tol=1e-10)
    assert result.probabilities == pytest.approx(plain_loop(g, priors, compatibility), abs=1e-9)


@pytest.mark.parametrize("extra", [[], [1]], ids=["a tree", "a cycle"])
def test_a_hub_of_degree_100000_with_zero_priors(extra):
    leaves = np.arange(1, 100_001)
    g = gg.Graph.from_edges(np.r_[0 * leaves, extra], np.r_[leaves, [2] * len(extra)])
    priors = np.eye(3)[np.r_[0, leaves % 2]]
    priors[0], priors[-2] = [1, 1, 0], [1, 1, 0]  # which leaves one more vote for class 0
    result = gg.belief_propagation(g, None, priors=priors, compatibility=np.eye(3) * 3 + 1)
    assert result.probabilities[0] == pytest.approx([0.8, 0.2, 0], abs=1e-4)
    assert np.allclose(result.probabilities.sum(axis=1), 1)


def test_contradictory_certainties_give_no_nan():
    result = gg.belief_propagation(np.ones((4, 4)), [0, 1, 1, -1], compatibility=np.eye(2))
    assert result.probabilities[3] == pytest.approx([0, 1])


@pytest.mark.parametrize("linearized", [False, True])
@pytest.mark.parametrize(
    "affinities", [[[1, 9], [9, 1]], [[1, 9, 1], [9, 1, 1], [1, 1, 9]], [[9, 1], [1, 9]]]
)
def test_planted_classes_and_their_compatibility_are_found(affinities, linearized):
    g, truth = planted(2000, affinities)
    result = gg.belief_propagation(g, few_labels(truth, 0.1), linearized=linearized)
    assert (result.labels == truth).mean() > (0.85 if linearized else 0.98)
    assert np.array_equal(result.compatibility > 0.5, np.array(affinities) > 1)


def test_an_estimate_does_not_depend_on_the_scale_of_the_weights():
    g, truth = planted(300, [[1, 9], [9, 1]])
    light, heavy = (gg.belief_propagation(g.to_scipy() * k, few_labels(truth, 0.2)) for k in (1e-9, 1e9))
    assert light.probabilities == pytest.approx(heavy.probabilities, abs=1e-9)


def test_the_linear_form_solves_its_equation():
    rng, g = np.random.default_rng(0), random_graph(15, 25, weighted=True)
    w, priors = g.to_scipy().toarray() * (1 - np.eye(15)), softmax(rng.normal(size=(15, 3)) / 4, axis=1)
    coupling = 0.005 * np.array([[-1, 2, -1], [2, -1, -1], [-1, -1, 2]])
    system = np.eye(45) - np.kron(w, coupling) + np.kron(np.diag((w**2).sum(axis=1)), coupling @ coupling)
    expected = np.linalg.solve(system, (priors - 1 / 3).ravel()).reshape(15, 3) + 1 / 3
    result = gg.belief_propagation(g, None, priors=priors, compatibility=coupling + 1 / 3, linearized=True)
    assert result.probabilities == pytest.approx(expected, abs=1e-6)


def test_faint_news_is_followed_along_a_path_but_not_invented():
    def classes(n):
        return gg.belief_propagation(np.eye(n, k=1) + np.eye(n, k=-1), {0: 0, n - 1: 1}, compatibility=ALIKE)

    assert classes(100).labels.tolist() == [0] * 50 + [1] * 50
    assert classes(300).labels[[30, 100, 200, 270]].tolist() == [0, -1, -1, 1]


def test_stopping_early_warns():
    g, truth = planted(200, [[9, 1], [1, 9]])
    with pytest.warns(gg.ConvergenceWarning, match="after 2 passes"):
        assert not gg.belief_propagation(g, few_labels(truth, 0.2), max_iterations=2).converged


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"compatibility": [[1, 2], [3, 1]]}, "symmetric"),
        ({"compatibility": [[1, -1], [-1, 1]]}, "not negative"),
        ({"compatibility": np.ones((3, 3))}, "2 by 2"),
        ({"priors": [[1, 1], [0, 0], [1, 1]]}, "all 0"),
        ({"priors": np.ones((2, 2))}, "3 by 2"),
        ({"compatibility": ALIKE}, "scale the weights down"),
        ({"damping": 1}, "damping"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(gg.InputError, match=message):
        gg.belief_propagation(np.ones((3, 3)) * 1000, ["a", "b", None], **options)
