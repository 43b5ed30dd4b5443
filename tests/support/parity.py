import numpy as np
import pytest

from gpugraph.backend import to_host


def assert_same_partition(on_gpu, on_cpu):
    assert (on_gpu.backend, on_cpu.backend) == ("cuda", "cpu")
    assert np.array_equal(to_host(on_gpu.labels), on_cpu.labels)
    assert on_gpu.modularity == pytest.approx(on_cpu.modularity, abs=1e-12)
    if hasattr(on_cpu, "csi"):
        assert on_gpu.csi == pytest.approx(on_cpu.csi, abs=1e-12)
        assert np.array_equal(to_host(on_gpu.edge_weights), on_cpu.edge_weights)
        assert np.allclose(to_host(on_gpu.confidence), on_cpu.confidence, rtol=0, atol=1e-12)
