"""The solvers and the spectral methods on the emulator, which is not a GPU."""

import numpy as np
import pytest

import gpugraph as gg
from gpugraph.linalg import chebyshev, connected, laplacian, multigrid, ordering, panels
from tests.support.graphs import random_graph
from tests.support.kernels import launchers_in
from tests.support.spectra import dense_laplacian


def test_every_kernel_gives_the_cpus_answer(emulate, monkeypatch):
    from tests.support.stand_in import DeviceArray

    monkeypatch.setattr(connected, "DENSE_UP_TO", 0)
    monkeypatch.setattr(multigrid, "DENSE_UP_TO", 2)
    monkeypatch.setattr(laplacian, "ENTRIES_PER_UNIT", 1)
    monkeypatch.setattr(panels, "WIDTHS", (2,))
    monkeypatch.setattr("gpugraph.linalg.subspace.LEAST_SPARE", 2)
    monkeypatch.setattr("gpugraph.backend.cuda.teams.WIDTH_PER_LANE", 3)
    monkeypatch.setattr(chebyshev, "TUNED_ENTRIES", 0)
    monkeypatch.setattr(chebyshev, "TUNED_DEGREE", 0)
    monkeypatch.setattr(chebyshev, "TUNED_STEPS", 0.1)
    monkeypatch.setattr(ordering, "BLOCK_BITS", 0)
    backend, host = emulate(), random_graph(28, 60, weighted=True, hub=27)
    backend.emulator.switch_chance = 0.02
    g = gg.Graph.from_edges(*map(backend.asarray, host.edges()))
    for normalized in (True, False):
        pairs = gg.laplacian_eigenpairs(g, 2, normalized=normalized, tol=0.01)
        assert isinstance(pairs.vectors, DeviceArray)
        assert np.allclose(
            pairs.values.get(), np.linalg.eigvalsh(dense_laplacian(host, normalized))[:2], rtol=0.01
        )

    monkeypatch.setattr("gpugraph.linalg.solver.PROBE", {1: 0})
    for name in ("DENSE_WORK", "MOST_LINKS"):  # or elimination would leave nothing to aggregate
        monkeypatch.setattr(multigrid, name, 0)
    b = np.arange(28.0)
    x = gg.LaplacianSolver(g, grounded=[3]).solve(backend.asarray(b), tol=1e-4)
    assert np.allclose(x.get(), gg.LaplacianSolver(host, grounded=[3], backend="cpu").solve(b), rtol=1e-3)

    for_modularity = {("_weigh_chunk", False), ("_add_multiples", False)}
    assert (
        backend.emulator.launched >= launchers_in("linalg") - launchers_in("linalg.kmeans") - for_modularity
    )


def test_a_team_sums_a_long_row(emulate, monkeypatch):
    monkeypatch.setattr(laplacian, "ENTRIES_PER_UNIT", 1)
    monkeypatch.setattr(laplacian, "LONG_ROW", 8)
    backend, g = emulate(), random_graph(40, 90, weighted=True, hub=35)
    x = np.random.default_rng(0).random((40, 2), np.float32)
    matrix = laplacian.Matrix.of(g.links(backend)).astype(np.float32)
    zeros, y = backend.xp.zeros(40, np.float32), backend.panel(x.shape, np.float32)
    laplacian.multiply(backend, 40, matrix, zeros, zeros, zeros[:2], backend.asarray(x), y)
    assert np.allclose(y.get(), dense_laplacian(g) @ x, atol=1e-4)


@pytest.mark.parametrize(
    "method",
    [
        lambda g, **on: gg.spectral_clustering(g, 3, regularization=1, **on),
        lambda g, **on: gg.spectral_clustering(g, **on),
        lambda g, **on: gg.spectral_clustering(g, 3, recursive=True, **on),
        lambda g, **on: gg.spectral_bisection(g, cut="normalized_cut", **on),
        lambda g, **on: gg.spectral_bisection(g, cut="median", normalized=False, **on),
        lambda g, **on: gg.motif_clustering(g, "edge", **on),
    ],
)
def test_clusters_are_the_cpus(emulate, method):
    backend = emulate()
    src, dst, _ = gg.generators.ring_of_cliques(3, 5).graph.edges()
    g = gg.Graph.from_edges(src, dst, np.random.default_rng(0).uniform(1, 2, src.size), 16)
    ours, expected = method(g, backend="cuda"), method(g, backend="cpu")
    assert (ours.backend, ours.labels.tolist()) == ("cuda", expected.labels.tolist())
    assert backend.emulator.launched >= launchers_in("spectral") or backend.emulator.launched >= launchers_in(
        "linalg.kmeans"
    )


def test_the_embedding_is_the_cpus(emulate):
    emulate()
    g = random_graph(12, 15, weighted=True)
    ours, expected = (gg.spectral_embedding(g, 4, backend=name).coordinates for name in ("cuda", "cpu"))
    assert np.allclose(ours, expected)
