"""On a real GPU: true eigenpairs and solutions that repeat exactly, and the CPU's clusters."""

import numpy as np
import pytest

import gpugraph as gg
from benchmarks.suite import grid
from tests.support.spectra import FAMILIES, assert_lowest_pairs, family, glued

LARGE = {
    "grid": lambda: grid(400),
    "lfr": lambda: gg.generators.lfr(50_000, min_community=3000, max_community=8000).graph,
    "rmat": lambda: gg.generators.rmat(15).graph,
}


@pytest.mark.parametrize("normalized", [True, False])
@pytest.mark.parametrize("name", [*FAMILIES, "glued"])
def test_eigenpairs(name, normalized):
    g = glued(0, 12) if name == "glued" else family(name)
    assert_lowest_pairs(g, gg.laplacian_eigenpairs(g, 11, normalized=normalized, backend="cuda"), normalized)


@pytest.mark.parametrize("name", LARGE)
def test_large_graphs_repeat_and_agree_with_the_cpu(xp, name):
    host = LARGE[name]()
    g = gg.Graph.from_edges(*map(xp.asarray, host.edges()), n_nodes=host.n_nodes)
    first, second = (gg.laplacian_eigenpairs(g, 11) for _ in range(2))
    assert bool((first.vectors == second.vectors).all())
    assert np.allclose(first.values.get(), gg.laplacian_eigenpairs(host, 11, backend="cpu").values, rtol=1e-4)
    b = np.random.default_rng(0).normal(size=(g.n_nodes, 12))
    first, second = (gg.LaplacianSolver(g, grounded=[0]).solve(xp.asarray(b)) for _ in range(2))
    expected = gg.LaplacianSolver(host, grounded=[0], backend="cpu").solve(b)
    assert bool((first == second).all())
    assert abs(first.get() - expected).max() <= 1e-5 * abs(expected).max()


@pytest.mark.parametrize("options", [{}, {"recursive": True}, {"regularization": 1}])
def test_clusters(options):
    g = LARGE["lfr"]()
    ours, expected = (gg.spectral_clustering(g, backend=name, **options).labels for name in ("cuda", "cpu"))
    assert gg.metrics.ari(ours, expected) > 0.99
