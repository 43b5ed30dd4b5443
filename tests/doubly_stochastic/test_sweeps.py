"""The solvers' steps, against dense formulas and against the same sweeps in plain NumPy."""

from itertools import islice

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import gpugraph as gg
from benchmarks import stochastic_plain as plain
from benchmarks.stochastic_accuracy import labelled_points
from gpugraph.backend import CpuBackend
from gpugraph.doubly_stochastic import solvers
from gpugraph.doubly_stochastic.blocks import THETA, Blocks, largest_eigenvalue_bound
from gpugraph.doubly_stochastic.dcd import Multiplicative
from gpugraph.doubly_stochastic.dsd2f import balanced, normalised
from gpugraph.doubly_stochastic.factors import Space
from gpugraph.doubly_stochastic.lord import ProjectedGradient, spectrum_ends
from gpugraph.doubly_stochastic.starts import factor_of, random_memberships, softened
from gpugraph.linalg.laplacian import Matrix
from tests.support.stochastic import planted

CPU = CpuBackend(0)


def problem(g, k, labels=None, scale=balanced):
    """In 64 bits: the space, the matrix for us and for SciPy, and a start as a stack and as columns."""
    space, affinity = Space(CPU, g.n_nodes, k, np.float64), scale(CPU, g.links(CPU))
    a = sparse.csr_array((affinity.weights, affinity.indices, affinity.indptr))
    start = factor_of(random_memberships(space, 1) if labels is None else softened(space, labels))
    return space, affinity, a, space.stacked(start), start


def lagrangian(a, u, v, blocks):
    violation = u @ v.sum(axis=0) - 1
    fit = ((a - u @ v.T) ** 2).sum() + blocks.gamma * ((u - v) ** 2).sum()
    return (fit + blocks.eta * violation @ violation) / 2 + blocks.multipliers @ violation


def last_of(sweeps, count):
    return next(islice(sweeps, count - 1, None))


@pytest.mark.parametrize("k", [3, 19])
def test_a_steps_predicted_change_is_the_dense_difference(k):
    space, affinity, a, start, _ = problem(planted([30, 21], 0.4, 0.1, weighted=True)[0], k)
    rng, blocks, steps = np.random.default_rng(0), Blocks(space, affinity, start, 0.7, 0.05), [start, +start]
    blocks.u, blocks.multipliers = space.stacked(rng.random((51, k)) / 7), rng.normal(size=51) / 10
    blocks.assess()
    factors = [space.columns(blocks.u), space.columns(blocks.v)]
    before = lagrangian(a.toarray(), *factors, blocks)

    def change(which, step):
        return (
            lagrangian(a.toarray(), *(x + step * (i == which) for i, x in enumerate(factors)), blocks)
            - before
        )

    for which, (x, block_of) in enumerate([(blocks.u, blocks.block_u), (blocks.v, blocks.block_v)]):
        block = block_of()
        changes, lengths = blocks.try_steps(x, block, steps)
        assert changes == pytest.approx([change(which, space.columns(step)) for step in steps], abs=1e-12)
        coupling = np.zeros((k, k)) if block.coupling is None else block.coupling
        lipschitz = largest_eigenvalue_bound(block.curvature + 51 * coupling)
        assert 1 <= lipschitz / np.linalg.eigvalsh(block.curvature + 51 * coupling)[-1] < 1.01
        assert changes[1] <= -lipschitz * (1 / THETA - 0.5) * lengths[1] < 0

        step = rng.normal(size=(51, k)) / 10
        gradient, sums = (
            space.columns(blocks.slope) + np.outer(block.weights, block.direction),
            step.sum(axis=0),
        )
        bend = np.vdot(step @ block.curvature, step) + sums @ coupling @ sums
        assert np.vdot(gradient, step) + bend / 2 == pytest.approx(change(which, step), rel=1e-12)


def test_guarded_sweeps_descend_while_the_multipliers_are_fixed():
    space, affinity, a, start, _ = problem(planted([20, 15, 10], 0.5, 0.1, weighted=True)[0], 3)
    solver, a = solvers.Guarded(space, affinity, start, 0), a.toarray()
    blocks, values = solver.blocks, []
    blocks.multipliers = np.random.default_rng(0).normal(size=45) / 20
    for _ in range(400):
        values.append(lagrangian(a, space.columns(blocks.u), space.columns(blocks.v), blocks))
        solver.descend()
    assert np.diff(values).max() < 1e-14
    assert values[-1] < values[0] - 0.1


@pytest.mark.parametrize("multipliers", ["kkt", "classical"])
def test_the_kkt_conditions_hold_at_a_tight_tolerance(multipliers):
    g, labels = planted([20, 15, 10], 0.6, 0.05)
    space, affinity, a, start, _ = problem(g, 3, labels)
    solver = solvers.Guarded(space, affinity, start, 1e-11, multipliers=multipliers)
    assert any(solver.sweep().is_settled for _ in range(5000))
    u, v, multipliers = (
        space.columns(solver.blocks.u),
        space.columns(solver.blocks.v),
        solver.blocks.multipliers,
    )
    error = u @ v.T - a + multipliers[:, None]
    assert abs(np.minimum(u, error @ v + u - v)).max() < 1e-9
    assert abs(np.minimum(v, error.T @ u + v - u)).max() < 1e-9
    assert abs(u @ v.sum(axis=0) - 1).max() < 1e-9


@pytest.mark.parametrize("k", [3, 19])
@pytest.mark.parametrize("method", ["fast", "guarded", "dcd", "lord"])
def test_sweeps_equal_plain_numpy(method, k):
    space, affinity, a, stack, start = problem(planted([150, 90, 61], 0.2, 0.02, weighted=True)[0], k)
    sums = np.sqrt(np.arange(1, k + 1) * 301 / (k * (k + 1) / 2))
    kind, ours, theirs = {
        "fast": (solvers.Fast, (0, 0.1), (0.1,)),
        "guarded": (solvers.Guarded, (0,), ()),
        "dcd": (Multiplicative, (0,), ()),
        "lord": (ProjectedGradient, (0, sums, (-1, 1)), (sums, 1, 0)),
    }[method]
    solver = kind(space, affinity, stack, *ours)
    history = [solver.sweep().objective for _ in range(8)]
    expected = list(islice(getattr(plain, method)(a, start, *theirs), 8))
    # Our fallback takes a bound for the largest eigenvalue, so it is a little shorter.
    tolerance = 1e-3 if method == "guarded" else 1e-9
    assert history == pytest.approx([sweep[1] for sweep in expected], rel=tolerance)
    assert np.allclose(space.columns(solver.factor()), expected[-1][0], rtol=0, atol=tolerance)


def test_guarded_sweeps_do_not_stall_where_the_published_test_does():
    g = gg.knn_graph(labelled_points("wine")[0], 10)
    labels = gg.spectral_clustering(g, 3).labels
    _, _, a, _, start = problem(g, 3, labels)
    assert last_of(plain.guarded(a, start, gamma=10, strict=False), 500)[2] > 5e-3
    result = gg.dsd2f(g, 3, solver="guarded", gamma=10, initial=labels, max_sweeps=500)
    assert result.converged
    assert result.residual <= 1e-3


def test_guarded_sweeps_restart_where_the_closed_form_multipliers_diverge():
    g, labels = gg.Graph(nx.star_graph(100)), np.minimum(np.arange(101), 3)
    _, _, a, _, start = problem(g, 4, labels)
    assert any(sweep[2] > 1 for sweep in islice(plain.guarded(a, start, gamma=0.1, eta=0.2), 50))
    options = {"solver": "guarded", "gamma": 0.1, "eta": 0.2, "initial": labels}
    restarted, classical = gg.dsd2f(g, 4, **options), gg.dsd2f(g, 4, multipliers="classical", **options)
    assert restarted.converged
    assert restarted.n_sweeps > classical.n_sweeps
    assert np.array_equal(restarted.memberships, classical.memberships)


def test_fast_sweeps_that_circle_hand_over_to_guarded_ones():
    g = nx.disjoint_union(nx.barabasi_albert_graph(400, 2, seed=0), nx.star_graph(3))
    labels = gg.connected_components(g)
    with pytest.warns(gg.ConvergenceWarning, match="had not settled after 400 sweeps"):
        assert not gg.dsd2f(g, 2, solver="fast", gamma=0.3, initial=labels, max_sweeps=400).converged
    result = gg.dsd2f(g, 2, initial=labels, max_sweeps=400)
    assert result.converged
    assert result.residual <= 1e-3


@pytest.mark.parametrize("graph", [nx.karate_club_graph(), nx.path_graph(2), nx.grid_2d_graph(12, 12)])
def test_the_ends_of_the_spectrum(graph):
    g = gg.Graph(graph)
    expected = np.linalg.eigvalsh(g.to_scipy().toarray())[[0, -1]]
    assert spectrum_ends(CPU, Matrix.of(g.links(CPU))) == pytest.approx(expected, rel=0.01)


def test_the_fast_solvers_matrix_is_the_normalised_adjacency():
    g = gg.Graph(nx.karate_club_graph())
    laplacian = nx.normalized_laplacian_matrix(nx.karate_club_graph()).toarray()
    assert np.allclose(problem(g, 2, scale=normalised)[2].toarray(), np.eye(34) - laplacian)
