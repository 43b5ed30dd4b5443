"""The CUDA path of the walk and manifold methods on an emulator, against the CPU. This is not a GPU."""

import pytest

import gpugraph as gg
from gpugraph.backend import dense as batches
from gpugraph.manifold import random_walk, scaling
from gpugraph.walks import absorbing, dense, elimination, network
from tests.support.graphs import random_graph
from tests.support.kernels import launchers_in
from tests.support.manifolds import surface
from tests.support.walk_parity import MANIFOLDS, WALKS, assert_same_values


@pytest.fixture
def backend(emulate):
    return emulate()


def test_walks(backend, monkeypatch):
    backend.emulator.switch_chance = 0.05
    monkeypatch.setitem(batches.BATCH_BYTES, "cuda", 4000)
    for module, name, value in [
        (dense, "LEAF", 7),
        (dense, "THINNEST_STRIP", 2),
        (elimination, "ROUND_COST", 4000),
        (elimination, "ENTRY_COST", 0),
        (elimination, "NODES_PER_NEIGHBOUR", 3),
        (network, "MOST_DENSE_NODES", 0),
        (absorbing, "SMALL_CORE", 0),
    ]:
        monkeypatch.setattr(module, name, value)
    g, arcs = (random_graph(24, 60, weighted=True, directed=directed, hub=9) for directed in (False, True))
    for call in WALKS.values():
        assert_same_values(call, g)
    for name in ("hitting", "targets"):
        assert_same_values(WALKS[name], arcs)
    uneven = gg.Graph.from_edges([0, 1, 2, 3, 4], [1, 2, 3, 4, 5], [1, 1e-9, 1e5, 1, 2])
    for name in ("commute", "targets"):
        assert_same_values(WALKS[name], uneven)
    assert backend.emulator.launched >= launchers_in("walks")


def test_manifolds(backend, monkeypatch):
    backend.emulator.switch_chance = 0.02
    monkeypatch.setattr(scaling, "MOST_BLOCKS", 3)
    monkeypatch.setattr(random_walk, "PLAUSIBLE", 12)
    monkeypatch.setattr(random_walk, "patch_size", lambda k: 64)
    monkeypatch.setattr(dense, "LEAF", 7)
    for name, call in MANIFOLDS.items():
        assert_same_values(call, surface("s", 66 if name == "patches" else 36)[0], 1e-6)
    assert backend.emulator.launched >= launchers_in("manifold", "graph.paths")
