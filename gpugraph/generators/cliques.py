"""The ring of cliques, which shows modularity's resolution limit."""

import numpy as np

from gpugraph.backend import CpuBackend
from gpugraph.generators.result import Generated
from gpugraph.graph import Graph
from gpugraph.graph.csr import MOST_NODES
from gpugraph.options import whole_number


def ring_of_cliques(n_cliques: int, clique_size: int, *, links: int = 1, seed: int = 0) -> Generated:
    """Cliques in a ring, each joined to the next by `links` distinct edges drawn at random.

    >>> ring_of_cliques(48, 5, links=2).graph
    Graph(240 nodes, 576 edges, undirected)
    """
    size = whole_number("clique_size", clique_size, 2, MOST_NODES // 3)
    count = whole_number("n_cliques", n_cliques, 3, MOST_NODES // size)
    links = whole_number("links", links, 0, size * size)
    rng = np.random.default_rng(whole_number("seed", seed, 0))
    n_edges = count * (size * (size - 1) // 2 + links)
    CpuBackend(0).require_memory(44 * n_edges, f"a ring with {n_edges:,} edges", "ask for a smaller one")
    firsts = np.arange(count, dtype=np.int32)[:, None] * size
    low, high = (ends.astype(np.int32) for ends in np.triu_indices(size, 1))
    here, there = np.divmod(_distinct_draws(rng, count, links, size * size), size)
    src = np.hstack([firsts + low, firsts + here.astype(np.int32)])
    dst = np.hstack([firsts + high, np.roll(firsts, -1) + there.astype(np.int32)])
    graph = Graph.from_edges(src.ravel(), dst.ravel(), n_nodes=count * size)
    return Generated(graph, np.repeat(np.arange(count, dtype=np.int32), size))


def _distinct_draws(rng: np.random.Generator, rows: int, count: int, bound: int) -> np.ndarray:
    """Rows of `count` distinct integers below `bound`, by Floyd's method."""
    if count * count > bound:  # comparing the draws would cost more than shuffling all values
        return rng.permuted(np.broadcast_to(np.arange(bound), (rows, bound)), axis=1)[:, :count]
    draws = np.empty((rows, count), np.int64)
    for column, top in enumerate(range(bound - count, bound)):
        drawn = rng.integers(top + 1, size=rows)
        draws[:, column] = np.where((draws[:, :column] == drawn[:, None]).any(axis=1), top, drawn)
    return draws
