"""The CUDA path on an emulator, against the CPU. Nothing here runs on a GPU."""

import numpy as np
import pytest

import gpugraph as gg
from gpugraph.doubly_stochastic import solvers
from gpugraph.doubly_stochastic.dsd2f import normalised
from gpugraph.doubly_stochastic.fitting import Fitting
from tests.support.graphs import random_graph
from tests.support.kernels import launchers_in
from tests.support.stochastic import assert_same_fit, fit

LABELS = np.arange(13) % 3


def graph():
    """With a hub, and a last node that is isolated."""
    return gg.Graph.from_edges(*random_graph(12, 16, weighted=True, hub=11).edges(), n_nodes=13)


@pytest.mark.filterwarnings("ignore::gpugraph.ConvergenceWarning")
def test_every_method_agrees_with_the_cpu(emulate):
    device, g = emulate(), graph()
    there = gg.Graph(device.asarray(g.to_scipy().toarray()))
    for name in ("auto", "guarded", "dcd", "lord"):
        options = {"initial": LABELS, "max_sweeps": 2, "tol": 0.01}
        on_gpu = fit(name, there, 3, **options)
        assert_same_fit(on_gpu, fit(name, g, 3, **options), 1e-4)
        assert hasattr(on_gpu.factor, "get")
        assert on_gpu.columns()["confidence"][-1] == 0
    on_gpu, on_cpu = (gg.sinkhorn(g, loops=2, tol=0.01, backend=name).to_scipy() for name in ("cuda", "cpu"))
    assert abs(on_gpu - on_cpu).max() < 1e-12
    points = np.array([[0, 1, 2, 3.5, 10, 11, 12.5]]).T
    on_gpu, on_cpu = (gg.sdsgc(points, 2, n_neighbors=2, tol=0.1, backend=name) for name in ("cuda", "cpu"))
    assert_same_fit(on_gpu, on_cpu, 1e-9)
    assert device.emulator.launched >= launchers_in("doubly_stochastic")


@pytest.mark.parametrize("kind", [solvers.Fast, solvers.Guarded])
def test_a_sweep_talks_to_the_host_once_at_its_end(emulate, monkeypatch, kind):
    from tests.support.stand_in import DeviceArray

    device = emulate()
    fitting = Fitting(graph(), 2, "random", 1, 1e-3, 1, 0, "cuda")
    solver = kind(fitting.space, normalised(device, fitting.links).astype(np.float32), fitting.start(), 1e-3)
    for reading in ("__bool__", "__float__", "__index__", "__int__"):
        monkeypatch.setattr(DeviceArray, reading, None, raising=False)
    DeviceArray.transfers.clear()
    solver.sweep()
    assert DeviceArray.transfers == [("down", 5 if kind is solvers.Fast else 4)]
