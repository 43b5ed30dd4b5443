"""Our methods and the peers': each takes a graph, and gives a call to time and a reader of its labels.

Peers run with their defaults, on their own kind of graph and on as many threads as gpugraph.
"""

import random

import numpy as np

import gpugraph as gg
from gpugraph.backend import thread_count


def ours(method, g):
    return lambda seed: getattr(gg, method)(g, seed=seed, backend="cpu"), lambda result: result.labels


def load_networkit():
    import networkit

    networkit.setNumberOfThreads(thread_count())
    return networkit


def networkit(method, g):
    nk = load_networkit()
    graph = nk.GraphFromCoo(tuple(ends.astype(np.uint64) for ends in g.edges()[:2]), n=g.n_nodes)

    def run(seed):
        nk.setSeed(seed, True)
        return getattr(nk.community, method)(graph).run()

    return run, lambda result: np.array(result.getPartition().getVector())


def to_igraph(g):
    import igraph

    return igraph.Graph(n=g.n_nodes, edges=np.column_stack(g.edges()[:2]))


def igraph_leiden(g):
    graph = to_igraph(g)

    def run(seed):
        random.seed(seed)
        return graph.community_leiden("modularity", n_iterations=2)

    return run, lambda result: np.array(result.membership)


def partition_igraph_ecg(g):
    import partition_igraph  # noqa: F401

    graph = to_igraph(g)

    def run(seed):
        random.seed(seed)
        np.random.seed(seed)
        return graph.community_ecg(ens_size=16)

    return run, lambda result: np.array(result.membership)
