import numpy as np
import pytest

from gpugraph.backend import CpuBackend
from gpugraph.graph import compress


@pytest.mark.parametrize(("id_bits", "key_bits"), [(31, 63), (31, 0), (2, 0)])
def test_repeats_add_up_in_the_order_given(monkeypatch, id_bits, key_bits):
    monkeypatch.setattr(compress, "_KEY_BITS", key_bits)
    monkeypatch.setattr(compress, "_ID_BITS", id_bits)
    random, expected = np.random.default_rng(0), np.zeros((20, 30))
    rows, columns = random.integers(20, size=900), random.integers(30, size=900)
    weights = 10 ** random.uniform(-9, 9, 900)
    np.add.at(expected, (rows, columns), weights)
    result = compress.compress(CpuBackend(0), 20, rows, columns, weights)
    assert result.indices.tolist() == expected.nonzero()[1].tolist()
    assert result.weights.tolist() == expected[expected > 0].tolist()
