"""The graphs that methods are timed on. Those of the suite are undirected and unweighted."""

import os
from functools import partial
from pathlib import Path

import numpy as np

import gpugraph as gg
from gpugraph.generators import lfr, rmat


def data_folder():
    return Path(os.environ["GPUGRAPH_DATA"]) if os.environ.get("GPUGRAPH_DATA") else None


def simple_graph(edges, n):
    return gg.Graph.from_edges(*np.unique(np.sort(edges, axis=1), axis=0).T, n_nodes=n)


def real_graph(path):
    data = np.load(path)
    return simple_graph(data["edges"], int(data["n"]))


def grid(side):
    nodes = np.arange(side * side, dtype=np.int32).reshape(side, side)
    src = np.concatenate([nodes[:-1].ravel(), nodes[:, :-1].ravel()])
    return gg.Graph.from_edges(src, np.concatenate([nodes[1:].ravel(), nodes[:, 1:].ravel()]))


def planted(n, degree, weighted=False, directed=False):
    """Groups of about √n nodes, in random order, that keep 70% of their edges; degrees are skewed."""
    rng, m, size = np.random.default_rng(n), n * degree // 2, round(n**0.5) * 2
    src = np.r_[np.arange(n), (rng.random(m - n) ** 1.5 * n).astype(np.int64)]
    near = (src // size * size + rng.integers(size, size=m)) % n
    dst, order = np.where(rng.random(m) < 0.7, near, rng.integers(n, size=m)), rng.permutation(n)
    return without_loops(n, order[src], order[dst], rng if weighted else None, directed)


def without_loops(n, src, dst, weigher=None, directed=False):
    src, dst, _ = gg.Graph.from_edges(src[src != dst], dst[src != dst], None, n, directed).edges()
    return gg.Graph.from_edges(src, dst, weigher and weigher.lognormal(size=src.size), n, directed)


def nearest_neighbours(points, k=15):
    from sklearn.neighbors import kneighbors_graph

    return simple_graph(np.column_stack(kneighbors_graph(points.astype(float), k).nonzero()), len(points))


def blobs(n):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, 6)) + 2.5 * rng.normal(size=(30, 6))[rng.integers(30, size=n)]


def graphs(only=None):
    """Names and graphs, one at a time."""
    makers = {
        "lfr_2k": lambda: lfr(2_000, mu=0.3, seed=1).graph,
        "lfr_20k": lambda: lfr(20_000, mu=0.55, max_degree=80, max_community=400, seed=1).graph,
        "lfr_200k": lambda: (
            lfr(200_000, mu=0.4, average_degree=15, max_degree=150, max_community=1000, seed=1).graph
        ),
        "rmat_15": lambda: rmat(15, seed=1).graph,
        "grid_300": lambda: grid(300),
        "knn_blobs": lambda: nearest_neighbours(blobs(40_000)),
    }
    if folder := data_folder():
        makers |= {path.stem: partial(real_graph, path) for path in sorted(folder.glob("graphs/*.npz"))}
        makers["knn_pendigits"] = lambda: nearest_neighbours(np.load(folder / "points/pendigits.npz")["X"])
    for unknown in set(only or ()) - makers.keys():
        raise SystemExit(f"error: the suite has no graph {unknown!r}; it has {', '.join(makers)}")
    return ((name, make()) for name, make in makers.items() if not only or name in only)
