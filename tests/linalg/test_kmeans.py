import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, make_blobs

import gpugraph as gg
from gpugraph.backend import CpuBackend
from gpugraph.linalg.kmeans import kmeans
from gpugraph.options import Salts


def labels_of(points, k, importance=None):
    return kmeans(CpuBackend(points.size), points, k, Salts(0), importance)


def inertia(points, labels):
    return sum(((points[labels == c] - points[labels == c].mean(axis=0)) ** 2).sum() for c in set(labels))


@pytest.mark.parametrize("k", [3, 10, 40])
def test_as_tight_as_ten_runs_of_scikit_learn(k):
    points = load_digits().data
    assert (
        inertia(points, labels_of(points, k))
        <= 1.02 * KMeans(k, n_init=10, random_state=0).fit(points).inertia_
    )


def test_many_points_far_from_the_origin():
    points, truth = make_blobs(20_000, 5, centers=20, cluster_std=0.2, random_state=0)
    assert gg.metrics.ari(labels_of(points + 1e9, 20), truth) == 1


def test_importance_puts_a_tiny_cluster_in_the_sample():
    truth = np.repeat([0, 1, 2], [50_000, 3, 50_000])
    points = np.eye(3)[truth] + np.random.default_rng(0).normal(0, 1e-3, (truth.size, 3))
    assert gg.metrics.ari(labels_of(points, 3, 1 / np.bincount(truth)[truth]), truth) == 1


def test_few_distinct_points():
    assert sorted(labels_of(np.eye(5), 5)) == [0, 1, 2, 3, 4]
    assert len(set(labels_of(np.repeat(np.eye(2), 4, axis=0), 3))) == 2
