"""On a real GPU: doubly stochastic clustering agrees with the CPU, and repeats exactly."""

import numpy as np
import pytest

import gpugraph as gg
from tests.support.graphs import random_graph
from tests.support.stochastic import FITS, assert_same_fit, assert_soft_partition, fit, planted


@pytest.mark.filterwarnings("ignore::gpugraph.ConvergenceWarning")
@pytest.mark.parametrize(("k", "tol", "tolerance"), [(3, 1e-9, 1e-7), (20, 1e-4, 5e-3)])
@pytest.mark.parametrize("name", ["auto", "guarded", "dcd", "lord"])
def test_sweeps_agree_with_the_cpu(name, k, tol, tolerance):
    g = random_graph(9000, 40_000, weighted=True, hub=8000)
    options = {"initial": np.arange(9000) % k, "tol": tol, "max_sweeps": 5}
    first, second, on_cpu = (fit(name, g, k, backend=on, **options) for on in ("cuda", "cuda", "cpu"))
    assert np.array_equal(first.memberships, second.memberships)
    assert np.allclose(first.objective, on_cpu.objective, rtol=tolerance)
    assert np.allclose(*(np.sort(result.memberships) for result in (first, on_cpu)), rtol=0, atol=tolerance)


@pytest.mark.parametrize("name", FITS)
def test_planted_clusters_are_found(xp, name):
    g, truth = planted([500, 400, 300], 0.1, 0.005)
    result = fit(name, g, 3, backend="cuda")
    assert_soft_partition(result, 3)
    assert np.array_equal(result.labels, truth)
    assert isinstance(fit(name, xp.asarray(g.to_scipy().toarray()), 3).memberships, xp.ndarray)


@pytest.mark.parametrize("directed", [False, True])
def test_sinkhorn(directed):
    g = random_graph(3000, 90_000, weighted=True, directed=directed, hub=2000)
    on_gpu, on_cpu = (gg.sinkhorn(g, loops=1, backend=on).to_scipy() for on in ("cuda", "cpu"))
    assert abs(on_gpu - on_cpu).max() < 1e-7


def test_sdsgc():
    points = np.random.default_rng(0).normal(size=(600, 2)) + 5 * (np.arange(600) % 3)[:, None]
    assert_same_fit(*(gg.sdsgc(points, 3, backend=on) for on in ("cuda", "cpu")), 1e-4)
