"""These tests need a real GPU, and are skipped where there is none."""

import pytest

import gpugraph as gg
from gpugraph.backend import choose


@pytest.fixture(scope="session", autouse=True)
def xp():
    try:
        return choose("cuda", 0).xp
    except gg.BackendError as error:
        pytest.skip(str(error))
