"""On a real GPU: the same motif matrices as on the CPU."""

import numpy as np
import pytest

import gpugraph as gg
from gpugraph.graph.motifs import MOTIFS, motif_adjacency
from gpugraph.metrics.motifs import motif_conductance
from tests.support.graphs import random_graph

GRAPHS = {
    "sparse, a hub": lambda: random_graph(6000, 30_000, directed=True, hub=3000),
    "dense": lambda: random_graph(500, 60_000, directed=True),
}


@pytest.mark.parametrize("induced", [True, False])
@pytest.mark.parametrize("name", GRAPHS)
def test_the_gpu_counts_as_the_cpu_does(name, induced):
    g = GRAPHS[name]()
    for motif in MOTIFS:
        on_gpu, on_cpu = (motif_adjacency(g, motif, induced=induced, backend=on) for on in ("cuda", "cpu"))
        assert all(map(np.array_equal, on_gpu.edges(), on_cpu.edges())), motif


def test_device_input_stays_on_the_device(xp):
    g = GRAPHS["dense"]()
    there = gg.Graph(xp.asarray(g.to_scipy().toarray()))
    assert isinstance(motif_adjacency(there, "M9").edges()[2], xp.ndarray)
    assert motif_conductance(there, "bifan", xp.arange(500) < 99) == motif_conductance(g, "bifan", range(99))
