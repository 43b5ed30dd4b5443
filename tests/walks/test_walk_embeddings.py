import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import gpugraph as gg
from tests.support.graphs import karate, random_graph


def test_the_sketch_is_unbiased_and_within_its_standard_error():
    g = random_graph(300, 900, weighted=True)
    exact, pairs = gg.resistance_distance(g), np.random.default_rng(0).integers(300, size=(2000, 2))
    exact = exact[tuple(pairs.T)]
    sketches = [gg.resistance_sketch(g, 50, seed=seed) for seed in range(8)]
    estimates = np.array([sketch.resistance(pairs) for sketch in sketches])
    usable = (exact > 0) & (exact < np.inf)
    assert (estimates[:, ~usable] == exact[~usable]).all()
    errors = estimates[:, usable] / exact[usable] - 1
    assert abs(errors.mean()) < 0.01
    assert sketches[0].standard_error == 0.2
    assert 0.15 < errors.std() < 0.2


def test_the_sketch_repeats_and_names_components():
    g = gg.Graph.from_edges(["a", "c", "d"], ["b", "d", "e"], [4, 1, 1])
    sketch = gg.resistance_sketch(g, 3)
    assert sketch.resistance([("a", "b"), ("a", "c")]).tolist() == [pytest.approx(0.25), np.inf]
    assert list(sketch.columns()) == ["node", "x1", "x2", "x3", "component"]
    assert np.array_equal(sketch.coordinates, gg.resistance_sketch(g, 3).coordinates)


def test_the_embedding_gives_commute_times_in_full_and_less_when_cut_short():
    g = karate()
    exact = squareform(gg.commute_time(g))
    assert np.allclose(pdist(gg.commute_time_embedding(g, 33).coordinates, "sqeuclidean"), exact, 1e-8, 0)
    short = gg.commute_time_embedding(g, 3)
    assert short.eigenvalues[0] == pytest.approx(0.468525, abs=1e-6)
    assert (pdist(short.coordinates, "sqeuclidean") < exact).all()
    with pytest.raises(gg.InputError, match="2 components"):
        gg.commute_time_embedding(gg.Graph.from_edges([0, 2], [1, 3]))
