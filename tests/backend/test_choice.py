import sys

import pytest

import gpugraph as gg
from gpugraph.backend import choose, describe
from tests.support.graphs import karate


@pytest.fixture
def _no_cupy(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)


@pytest.mark.usefixtures("_no_cupy")
def test_a_backend_that_is_named_but_missing_says_what_to_install(monkeypatch):
    with pytest.raises(gg.BackendError, match="cuda13"):
        gg.louvain(karate(), backend="cuda")
    monkeypatch.setenv("GPUGRAPH_BACKEND", "cuda")
    with pytest.raises(gg.BackendError, match="cuda13"):
        gg.louvain(karate())
    assert gg.louvain(karate(), backend="cpu").backend == "cpu"
    assert describe()["cuda"].startswith("unavailable: the cuda backend needs CuPy")


@pytest.mark.usefixtures("_no_cupy")
def test_auto_takes_the_cpu_when_there_is_no_gpu():
    assert choose("auto", 10**9).name == "cpu"


def test_cupy_without_a_driver(monkeypatch):
    cupy = pytest.importorskip("cupy")

    def fail():
        raise cupy.cuda.runtime.CUDARuntimeError(35)

    monkeypatch.setattr(cupy.cuda.runtime, "getDevice", fail)
    with pytest.raises(gg.BackendError, match=r"no working GPU \(cudaErrorInsufficientDriver"):
        choose("cuda", 0)
    assert choose("auto", 10**9).name == "cpu"
