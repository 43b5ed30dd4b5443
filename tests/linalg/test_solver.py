from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpugraph as gg
from benchmarks.suite import grid
from gpugraph.linalg import solver
from gpugraph.linalg.laplacian import Matrix, multiply
from tests.support.graphs import random_graph, real_graph
from tests.support.spectra import FAMILIES, dense_laplacian, family, glued


def right_hand_sides(n, k=5):
    """Random columns of very different sizes, a pair of nodes, and nothing."""
    b = np.random.default_rng(0).normal(size=(n, k)) * np.logspace(-100, 100, k)
    b[:, 1:3] = 0
    b[0, 1] += 1
    b[-1, 1] -= 1
    return b


def assert_solves(g, x, b, grounded=(), rtol=1e-6):
    free = ~np.isin(np.arange(g.n_nodes), grounded)
    expected = np.zeros(b.shape)
    expected[free] = np.linalg.pinv(dense_laplacian(g)[free][:, free], 1e-13, hermitian=True) @ b[free]
    assert (
        abs(x - expected).max(axis=0) <= rtol * abs(expected).max(axis=0) + 1e-11 * abs(b).max(axis=0)
    ).all()
    assert not x[~free].any()


@pytest.mark.parametrize("grounded", [[], [5], [0, 7, 100, 150]])
@pytest.mark.parametrize("name", FAMILIES)
def test_solutions_match_the_pseudoinverse(name, grounded):
    g = family(name)
    b = right_hand_sides(g.n_nodes)
    assert_solves(g, gg.LaplacianSolver(g, grounded=grounded).solve(b, tol=1e-10), b, grounded)


@pytest.mark.parametrize("name", FAMILIES)
def test_a_single_column(name):
    g = family(name)
    b = right_hand_sides(g.n_nodes)[:, :1]
    assert_solves(g, gg.LaplacianSolver(g).solve(b, tol=1e-10), b)


@given(st.integers(1, 40), st.integers(0, 90), st.booleans(), st.data())
def test_small_random_graphs(n, m, directed, data):
    g = random_graph(n, m, m, weighted=True, directed=directed)
    grounded = data.draw(st.lists(st.integers(0, n - 1), max_size=n))
    assert_solves(
        g, gg.LaplacianSolver(g, grounded=grounded).solve(np.eye(n), tol=1e-12), np.eye(n), grounded, 1e-8
    )


@pytest.mark.parametrize("decades", [3, 7])
@pytest.mark.parametrize("seed", range(4))
def test_weights_far_apart(seed, decades):
    g = glued(seed, decades)
    b = right_hand_sides(g.n_nodes)
    assert_solves(g, gg.LaplacianSolver(g).solve(b), b, rtol=1e-3)  # the reference is no better


@pytest.mark.parametrize("weight", [1e-4, 1e-9, 1e-15])
def test_the_resistance_of_a_weak_bridge(weight):
    src, dst, ones = grid(20).edges()
    g = gg.Graph.from_edges(np.r_[src, src + 400, 0], np.r_[dst, dst + 400, 400], np.r_[ones, ones, weight])
    b = np.zeros(800)
    b[[0, 400]] = 1, -1
    assert gg.LaplacianSolver(g).solve(b) @ b == pytest.approx(1 / weight, rel=1e-7)


@pytest.mark.parametrize("name", ["grid", "power_us_west", "mesh_4elt", "road_luxembourg"])
def test_multigrid_needs_few_steps_and_meets_the_tolerance(name):
    g = grid(200) if name == "grid" else real_graph(name)[0]
    outer = gg.LaplacianSolver(g)
    b = np.random.default_rng(0).normal(size=(g.n_nodes, 4))
    b -= b.mean(axis=0)
    steps = outer._solver._method(outer._solver.preconditioner, 4).steps(0 * b, b, 1e-5 * len(b) ** 0.5)
    assert len(list(islice(steps, 99))) <= 14
    a, x = g.to_scipy(), outer.solve(b)
    assert np.linalg.norm(a.sum(axis=1)[:, None] * x - a @ x - b) <= 1e-8 * np.linalg.norm(b)
    assert "multigrid" in repr(outer)


@pytest.mark.parametrize("grounded", [None, [0, 9]])
@given(st.integers(150, 400), st.integers(0, 60), st.integers(0, 99))
def test_elimination_solves_a_tree_with_few_cycles_in_one_step(grounded, n, n_cycles, seed):
    rng = np.random.default_rng(seed)
    src, dst = np.r_[1:n, rng.integers(n, size=n_cycles)], rng.integers(np.r_[1:n, [n] * n_cycles])
    g = gg.Graph.from_edges(src, dst, rng.lognormal(size=src.size))
    inner = gg.LaplacianSolver(g, grounded=grounded)._solver
    b = rng.normal(size=(inner.laplacian.n, 4))
    inner._means.remove(b)
    assert next(inner._method(inner._multigrid, 4).steps(0 * b, b)).max() < 1e-10


def test_a_few_columns_are_their_own_trial_of_the_diagonal(monkeypatch):
    monkeypatch.setattr(solver, "MOST_DIAGONAL_STEPS", 10**6)
    for g, is_slow in ((grid(60), True), (random_graph(3600, 30_000), False)):
        on, b = g.backend("cpu"), right_hand_sides(3600, 4)
        inner = solver.Solver(on, g.links(on), columns=4)
        x, expected = inner.solve(b, 1e-10), gg.LaplacianSolver(g).solve(b, tol=1e-10)
        assert (abs(x - expected).max(axis=0) <= 1e-7 * abs(expected).max(axis=0)).all()
        assert ("_multigrid" in vars(inner)) == is_slow


def test_multigrid_takes_over_from_a_diagonal_that_is_too_slow(monkeypatch):
    g, b = family("path"), right_hand_sides(400)
    monkeypatch.setattr(solver, "PROBE", {1: np.inf})
    outer = gg.LaplacianSolver(g)
    assert "diagonal" in repr(outer)
    assert_solves(g, outer.solve(b), b)
    monkeypatch.setattr(solver, "MOST_STEPS", 1)
    monkeypatch.setattr(solver, "MOST_DIAGONAL_STEPS", 1)
    monkeypatch.setattr(
        outer._solver,
        "_multigrid",
        solver.Multigrid(outer._solver.backend, outer._solver.laplacian, 1, False),
    )
    outer._solver._multigrid.coarsens = True
    with pytest.raises(gg.ConvergenceError, match="stalled"):
        outer.solve(b)


def test_calls_repeat_from_any_thread_and_leave_b_alone():
    outer, b = gg.LaplacianSolver(grid(60), grounded=np.arange(3600) < 60), right_hand_sides(3600, 20)
    with ThreadPoolExecutor(3) as executor:
        first, *others = executor.map(outer.solve, [b] * 3)
    assert all(np.array_equal(first, other) for other in others)
    assert np.array_equal(b, right_hand_sides(3600, 20))


def test_shapes_and_bad_input():
    outer = gg.LaplacianSolver([[0, 2], [2, 0]])
    assert outer.solve([1, -1]).tolist() == pytest.approx([0.25, -0.25])
    assert outer.solve([3, 3]).tolist() == [0, 0]
    assert outer.solve(np.ones((2, 0))).shape == (2, 0)
    assert gg.LaplacianSolver(gg.Graph.from_edges([], [])).solve([]).shape == (0,)
    for b in ([1], [1, np.nan], np.ones((2, 1, 1))):
        with pytest.raises(gg.InputError):
            outer.solve(b)
    with pytest.raises(TypeError):
        outer.solve([1j, 0])
    for grounded in ([2], [-1], [0.5], ["a"], [True]):
        with pytest.raises(gg.InputError, match="grounded"):
            gg.LaplacianSolver([[0, 2], [2, 0]], grounded=grounded)


@pytest.mark.parametrize("columns", [1, 4])
def test_a_hubs_row_is_summed_to_the_precision_of_32_bits(columns):
    n = 300_000
    star = gg.Graph.from_edges(np.zeros(n, int), np.arange(1, n + 1), np.full(n, 0.7))
    on = star.backend("cpu")
    x = np.zeros((n + 1, columns), np.float32)
    x[0] = 1
    matrix, ones = Matrix.of(star.links(on)).astype(np.float32), np.ones(n + 1, np.float32)
    multiply(on, n + 1, matrix, 0 * ones, ones, np.zeros(columns, np.float32), x, y := np.empty_like(x))
    assert y[0] == pytest.approx(0.7 * n, rel=1e-6)
