"""`knn_graph` beside scikit-learn's `kneighbors_graph` on all cores."""

from statistics import geometric_mean

import numpy as np

import gpugraph as gg
from benchmarks import suite
from benchmarks.duel import duel, let_scikit_learn_use_threads, wanted

K = 15


def ours(points):
    return lambda seed: gg.knn_graph(points, K, backend="cpu"), lambda g: {"edges": g.n_edges}


def scikit_learn(points):
    """Its graph is left one-sided, which saves it the time of the union."""
    from sklearn.neighbors import kneighbors_graph

    let_scikit_learn_use_threads()
    return lambda seed: kneighbors_graph(points, K, n_jobs=-1), lambda a: {"edges": (a + a.T).nnz // 2}


def tables():
    rng = np.random.default_rng(0)
    yield "normal_1k_3", rng.normal(size=(1000, 3))
    yield "uniform_200k_2", rng.random((200_000, 2))
    yield "blobs_40k_6", suite.blobs(40_000)
    yield "normal_10k_12", rng.normal(size=(10_000, 12))
    yield "normal_20k_50", rng.normal(size=(20_000, 50))
    yield "sheet_30k_50", np.sin(rng.normal(size=(30_000, 2)) @ rng.normal(size=(2, 50)))
    yield "normal_5k_784", rng.normal(size=(5000, 784))
    for name in ("pendigits", "coil20") if suite.data_folder() else ():
        yield name, np.load(suite.data_folder() / f"points/{name}.npz")["X"].astype(float)


def neighbours(report, options):
    speed_ups = []
    for name, points in tables():
        if wanted(options, name):
            row = duel({"gpugraph": ours, "scikit-learn": scikit_learn}, points[:500], points, options.limit)
            report.add(points=name, **row)
            speed_ups.append(row["speed-up"])
    report.add(summary="all", **{"speed-up": geometric_mean(speed_ups)})
