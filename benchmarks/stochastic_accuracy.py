"""The doubly stochastic methods and spectral clustering on ten labelled data sets, as in the DSD2F paper."""

import warnings
from collections import defaultdict
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from sklearn import datasets
from sklearn.cluster import SpectralClustering
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score, rand_score

import gpugraph as gg
from benchmarks import suite
from benchmarks.measure import timed

POINTS = ("iris", "wine", "breast_cancer", "digits", "coil20", "orl_faces", "pendigits")
GRAPHS = ("football", "polblogs", "cora")
SEEDS = 3
SCORES = {"RI": rand_score, "ARI": adjusted_rand_score, "NMI": normalized_mutual_info_score}


class Labelled(NamedTuple):
    name: str
    graph: gg.Graph
    truth: Any
    points: Any = None

    @property
    def k(self):
        return len(set(self.truth))


def labelled_points(name):
    """Columns in unlike units are standardised."""
    if not hasattr(datasets, f"load_{name}"):
        data = np.load(suite.data_folder() / f"points/{name}.npz")
        return data["X"].astype(float), data["labels"]
    points, truth = getattr(datasets, f"load_{name}")(return_X_y=True)
    return (points - points.mean(0)) / points.std(0) if name in ("wine", "breast_cancer") else points, truth


def data_sets(only=None):
    """Points become 10-neighbour graphs, and graphs their largest components. Four need no data folder."""
    for name in (*POINTS, *GRAPHS) if suite.data_folder() else POINTS[:4]:
        if only and name not in only:
            continue
        if name in POINTS:
            points, truth = labelled_points(name)
            yield Labelled(name, gg.knn_graph(points, 10), truth, points)
        else:
            g = suite.real_graph(path := suite.data_folder() / f"graphs/{name}.npz")
            kept = gg.connected_components(g) == 0
            yield Labelled(name, gg.Graph(g.to_scipy()[kept][:, kept]), np.load(path)["labels"][kept])


def scikit_learn(data, seed):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # some neighbour graphs are not connected
        model = SpectralClustering(data.k, affinity="precomputed", random_state=seed)
        return model.fit_predict(data.graph.to_scipy())


def _on_graph(method, **options):
    return lambda data, seed: method(data.graph, data.k, seed=seed, **options).labels


def _on_another_graph(build, n_neighbors=10, method=gg.dsd2f, **options):
    return lambda data, seed: method(build(data.points, n_neighbors, **options), data.k, seed=seed).labels


METHODS = {
    "scikit-learn": scikit_learn,
    "spectral": _on_graph(gg.spectral_clustering),
    "dsd2f": _on_graph(gg.dsd2f),
    "dsd2f fast": _on_graph(gg.dsd2f, solver="fast"),
    "dsd2f guarded": _on_graph(gg.dsd2f, solver="guarded"),
    "dcd": _on_graph(gg.dcd),
    "lord": _on_graph(gg.lord),
    "lord, equal priors": lambda data, seed: (
        gg.lord(data.graph, data.k, priors=[1] * data.k, seed=seed).labels
    ),
    "b-lord": _on_graph(gg.lord, tau=0.3),
    "dsd2f, random start": _on_graph(gg.dsd2f, initial="random"),
    "dsd2f, 8 starts": _on_graph(gg.dsd2f, n_starts=8),
}
FOR_POINTS = {
    "sdsgc": lambda data, seed: gg.sdsgc(data.points, data.k, seed=seed).labels,
    "dsd2f, 5 neighbours": _on_another_graph(gg.knn_graph, 5),
    "dsd2f, heat": _on_another_graph(gg.knn_graph, heat=1),
    "dsd2f, adaptive": _on_another_graph(gg.adaptive_graph),
    "spectral, adaptive": _on_another_graph(gg.adaptive_graph, method=gg.spectral_clustering),
}


def stochastic_accuracy(report, options):
    """Means over the seeds. Seconds include the spectral start, and building any other graph."""
    warnings.simplefilter("ignore", gg.ConvergenceWarning)
    rows = defaultdict(dict)
    for data in data_sets(options.graphs):
        for name, method in (METHODS if data.points is None else METHODS | FOR_POINTS).items():
            with suppress(gg.TooLargeError):
                seconds, found = zip(*(timed(method, data, seed) for seed in range(SEEDS)), strict=True)
                row = {key: np.mean([score(data.truth, f) for f in found]) for key, score in SCORES.items()}
                rows[name][data.name] = row | {"seconds": np.median(seconds)}
                report.add(data=data.name, method=name, **rows[name][data.name])
    for name, by_data in rows.items():
        for label, group in (("points", POINTS), ("all", by_data)):
            chosen = [row for data, row in by_data.items() if data in group]
            means = {key: np.mean([row[key] for row in chosen]) for key in (*SCORES, "seconds") if chosen}
            report.add(mean=label, sets=len(chosen), method=name, **means)
