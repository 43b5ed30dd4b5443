"""Graphs and checks for doubly stochastic clustering."""

import numpy as np
import pytest
from scipy import sparse

import gpugraph as gg
from gpugraph.backend import to_host

#: Each method, and each solver of DSD2F.
FITS = {
    "auto": (gg.dsd2f, {}),
    "fast": (gg.dsd2f, {"solver": "fast"}),
    "guarded": (gg.dsd2f, {"solver": "guarded"}),
    "dcd": (gg.dcd, {}),
    "lord": (gg.lord, {}),
    "b-lord": (gg.lord, {"tau": 0.5}),
}


def fit(name, g, k, **more):
    method, options = FITS[name]
    return method(g, k, **options, **more)


def planted(sizes, inside, across, seed=0, weighted=False):
    rng, labels = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    chances = np.where(labels[:, None] == labels, inside, across)
    upper = np.triu(rng.random(chances.shape) < chances, 1) * (rng.lognormal(size=chances.shape) ** weighted)
    return gg.Graph(upper + upper.T), labels


def cliques(*sizes):
    return sparse.block_diag([1 - np.eye(size) for size in sizes]).tocsr()


def assert_soft_partition(result, k):
    """Memberships, factor and labels agree, and FF' is doubly stochastic on the nodes that took part."""
    labels, w, f = result.labels, result.memberships, result.factor
    kept = labels >= 0
    assert w.shape == f.shape == (labels.size, k)
    assert min(w.min(), f.min()) >= 0
    assert np.allclose(w.sum(axis=1), 1, rtol=0, atol=1e-12)
    assert np.allclose(f @ f.sum(axis=0), kept, rtol=0, atol=1e-10)
    assert np.allclose(w[kept], f[kept] * f.sum(axis=0), rtol=0, atol=1e-10)
    assert np.allclose(f[kept, labels[kept]], f[kept].max(axis=1), rtol=1e-12, atol=0)
    assert np.bincount(labels[kept]).tolist() == result.sizes.tolist() == sorted(result.sizes, reverse=True)
    assert np.isfinite(result.objective).all()


def assert_same_fit(on_gpu, on_cpu, tolerance):
    assert (on_gpu.backend, on_cpu.backend) == ("cuda", "cpu")
    assert np.allclose(to_host(on_gpu.memberships), on_cpu.memberships, rtol=0, atol=tolerance)
    assert on_gpu.objective == pytest.approx(on_cpu.objective, rel=tolerance)
