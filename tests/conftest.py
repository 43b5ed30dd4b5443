import pytest
from hypothesis import HealthCheck, settings

import gpugraph as gg
from gpugraph.backend import cuda

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _default_settings(monkeypatch):
    monkeypatch.delenv("GPUGRAPH_BACKEND", raising=False)
    monkeypatch.delenv("GPUGRAPH_THREADS", raising=False)
    yield
    gg.set_threads(None)


@pytest.fixture
def always_guarded(monkeypatch):
    """The guard against flooding, on graphs far too small to need it."""
    for name, value in {"GUARDED_FROM": 0, "SHAPED_FROM": 0, "LARGE_SHARE": 2, "STRICTNESS": 2}.items():
        monkeypatch.setattr(f"gpugraph.community.flooding.{name}", value)
    monkeypatch.setattr("gpugraph.community.multilevel.FREE_SWEEPS", 1)


@pytest.fixture
def emulate(monkeypatch):
    """A function that puts an emulated GPU behind `backend="cuda"`, and returns its backend.

    By default a warp has 4 lanes and a block 8, so that tiny graphs reach every kind of team.
    """
    pytest.importorskip("cupy")
    pytest.importorskip("greenlet")
    from tests.support.emulator import Emulator
    from tests.support.stand_in import SPARSE, DeviceArray, StandIn

    def install(seed=0, small_teams=True, **device):
        if small_teams:
            for name, value in {"WARP_BITS": 2, "WARP": 4, "BLOCK": 8, "HUB_BLOCK": 16}.items():
                monkeypatch.setattr(cuda.teams, name, value)
        monkeypatch.setattr(cuda, "BLOCKS_PER_MULTIPROCESSOR", 2)
        emulator = Emulator(seed)
        backend = cuda.CudaBackend(StandIn(**device), emulator.compile_launcher)
        backend.emulator, backend.sparse = emulator, SPARSE
        monkeypatch.setattr(cuda, "current_device", lambda: backend)
        DeviceArray.transfers.clear()
        return backend

    return install
