"""Graphs whose nodes have classes."""

import numpy as np
from scipy import sparse

import gpugraph as gg
from tests.support.graphs import data_path, real_graph


def cora():
    """The graph, the features, the standard split's labels, and the test accuracy of a result."""
    data, (g, truth) = np.load(data_path("graphs/cora.npz")), real_graph("cora")
    parts = tuple(data[f"features_{part}"] for part in ("data", "indices", "indptr"))
    labels, test = np.full(g.n_nodes, -1), data["test"]
    labels[data["train"]] = truth[data["train"]]
    features = sparse.csr_array(parts, tuple(data["features_shape"]))
    return g, features, labels, lambda result: (result.labels[test] == truth[test]).mean()


def planted(n, affinities, degree=10, seed=0, directed=False):
    """A block model, and its classes."""
    rng, chances = np.random.default_rng(seed), np.array(affinities) / np.max(affinities)
    truth = rng.integers(len(chances), size=n)
    src, dst = rng.integers(n, size=(2, int(n * degree / 2 / chances.mean())))
    kept = rng.random(src.size) < chances[truth[src], truth[dst]]
    return gg.Graph.from_edges(src[kept], dst[kept], n_nodes=n, directed=directed), truth


def few_labels(truth, share, seed=0):
    return np.where(np.random.default_rng(seed).random(truth.size) < share, truth, -1)
