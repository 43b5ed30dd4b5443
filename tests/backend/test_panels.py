"""Panel kernels and the language's functions of floats, on the CPU and on the emulator."""

import numpy as np
import pytest

from gpugraph.backend import CpuBackend, to_host
from gpugraph.backend.kernel import Kernel, PanelKernel
from gpugraph.backend.language import (
    Float64s,
    Panel,
    Panel64,
    Reals,
    exp,
    fabs,
    lane,
    lanes,
    log,
    real,
    sqrt,
    team_max_float,
    team_sum_float,
    widen,
)
from gpugraph.graph.csr import Csr, row_length
from tests.support.graphs import random_graph


def _neighbour(csr: Csr, e: int, x: Panel):
    return x[csr.indices[e]]


def mix(v: int, csr: Csr, scales: Reals, x: Panel, shifts: Panel64, y: Panel64) -> None:
    total = real(0)
    for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
        total += _neighbour(csr, e, x)
    total = real(team_sum_float(total))
    if lane() == 0:
        y[v] = widen(-total * scales[v]) / 2.0 - shifts[0] * x[v]


def largest(v: int, csr: Csr, x: Float64s, y: Float64s) -> None:
    most = 0.0
    for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
        most = max(most, fabs(x[csr.indices[e]]))
    most = team_max_float(most)
    if lane() == 0:
        y[v] = sqrt(most) + log(1.0 + exp(x[v]))


MIX, LARGEST = PanelKernel(mix, row_length), Kernel(largest, row_length)


@pytest.fixture(params=["cpu", "emulated"])
def backend(request):
    return CpuBackend(0) if request.param == "cpu" else request.getfixturevalue("emulate")()


@pytest.mark.parametrize(("precision", "columns"), [(np.float32, 16), (np.float64, 3), (np.float32, 1)])
def test_each_column_is_computed_alone(backend, precision, columns):
    g, rng = random_graph(40, 90, hub=35), np.random.default_rng(0)
    scales, x = rng.random(40).astype(precision), rng.random((40, columns)).astype(precision)
    shifts, y = rng.random((1, columns)), backend.panel((40, columns), np.float64)
    MIX(backend, 40, g.arcs(backend), *map(backend.asarray, (scales, x, shifts)), y)
    expected = -scales[:, None] * ((g.to_scipy() > 0) @ x.astype(float)) / 2 - shifts * x
    assert np.allclose(to_host(y), expected, rtol=20 * np.finfo(precision).eps, atol=0)


def test_panels_of_another_width_are_refused():
    g, on = random_graph(4, 4), CpuBackend(0)
    with pytest.raises(TypeError, match="3-column float64 array as y"):
        MIX(on, 4, g.arcs(on), np.ones(4), np.ones((4, 3)), np.ones((1, 3)), np.ones((4, 2)))


def test_functions_of_floats(backend):
    g, x = random_graph(40, 90, hub=35), np.random.default_rng(0).normal(size=40)
    y = backend.xp.empty(40)
    LARGEST(backend, 40, g.arcs(backend), backend.asarray(x), y)
    most = ((g.to_scipy().toarray() > 0) * abs(x)).max(axis=1)
    assert np.allclose(to_host(y), np.sqrt(most) + np.log1p(np.exp(x)), rtol=1e-14)


def test_recorded_launches_run_only_when_replayed(backend):
    g, x = random_graph(40, 90), np.random.default_rng(0).normal(size=40)
    expected, replayed = (backend.asarray(x.copy()) for _ in range(2))

    def there_and_back(on, values):
        scratch = on.xp.empty(40)
        LARGEST(on, 40, g.arcs(backend), values, scratch)
        LARGEST(on, 40, g.arcs(backend), scratch, values)

    replay = backend.record(lambda on: there_and_back(on, replayed))
    assert np.array_equal(to_host(replayed), x)
    replay(3)
    for _ in range(3):
        there_and_back(backend, expected)
    assert np.array_equal(to_host(replayed), to_host(expected))
