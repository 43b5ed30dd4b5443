"""Tasks on communities. A task takes a shape, and gives our call, the peers' and perhaps a judge."""

from functools import partial

import igraph
import infomap as infomap_package
import numpy as np
import partition_igraph  # noqa: F401
from scipy import sparse
from scipy.sparse import csgraph
from sklearn import metrics

import gpugraph as gg
from benchmarks.contenders import load_networkit


def _networkit(shape, module, name):
    """Its community methods take no directed graph."""
    graph = shape.networkit
    return {"NetworKit": lambda: getattr(getattr(load_networkit(), module), name)(graph).run()}


def _igraph(shape, method, *arguments, **options):
    if not shape.fits_every_peer:
        return {}
    return {"igraph": partial(getattr(igraph.Graph, method), shape.igraph, *arguments, **options)}


def from_edges(shape):
    (src, dst, weights), n, directed = shape.edges, shape.n, shape.g.directed
    values = np.ones(src.size) if weights is None else weights

    def scipy():
        arcs = sparse.csr_array((values, (src, dst)), (n, n))
        return arcs if directed else arcs + arcs.T

    return partial(gg.Graph.from_edges, src, dst, weights, n, directed), {"SciPy": scipy}


def from_matrix(shape):
    listed, g = (shape.arcs if shape.g.directed else sparse.triu(shape.arcs)).tocoo(), shape.g
    entries = listed.data, (listed.row.astype(np.uint64), listed.col.astype(np.uint64))
    return partial(gg.Graph, shape.arcs), {
        "NetworKit": lambda: load_networkit().GraphFromCoo(entries, g.n_nodes, g.weighted, g.directed)
    }


def connected_components(shape):
    peers = {"SciPy": partial(csgraph.connected_components, shape.arcs, directed=False)}
    if not shape.g.directed:
        peers |= _networkit(shape, "components", "ParallelConnectedComponents")
    return partial(gg.connected_components, shape.g), peers


def core_number(shape):
    peers = _igraph(shape, "coreness") | _networkit(shape, "centrality", "CoreDecomposition")
    return partial(gg.core_number, shape.g), peers


def louvain(shape):
    peers = {} if shape.g.directed else _networkit(shape, "community", "PLM")
    return partial(gg.louvain, shape.g), peers | _igraph_leiden(shape, 1), shape.modularity


def _igraph_leiden(shape, iterations):
    return _igraph(shape, "community_leiden", "modularity", shape.weights, n_iterations=iterations)


def leiden(shape):
    peers = {} if shape.g.directed else _networkit(shape, "community", "ParallelLeiden")
    return partial(gg.leiden, shape.g), _igraph_leiden(shape, 2) | peers, shape.modularity


def ecg(shape):
    weights = shape.weights and shape.igraph.es["weight"]
    is_raced = shape.fits_every_peer and not shape.g.directed
    peers = {"partition-igraph": partial(shape.igraph.community_ecg, weights)} if is_raced else {}
    return partial(gg.ecg, shape.g), peers, shape.modularity


def label_propagation(shape):
    peers = _igraph(shape, "community_label_propagation", shape.weights)
    peers = {} if shape.g.directed else _networkit(shape, "community", "PLP") | peers
    return partial(gg.label_propagation, shape.g), peers, shape.modularity


def infomap(shape):
    search = infomap_package.Infomap(two_level=True, directed=shape.g.directed, silent=True)
    if shape.fits_every_peer:
        search.add_links(np.column_stack(shape.g.edges()))
    return partial(gg.infomap, shape.g), {"infomap": search.run} if shape.fits_every_peer else {}


def _hierarchy(ours, theirs, shape):
    """igraph reads the weights of edge betweenness as lengths, which costs it the same."""
    peers = {} if shape.g.directed else _igraph(shape, f"community_{theirs}", weights=shape.weights)
    return partial(ours, shape.g), peers


def _on_labels(ours):
    return lambda shape: (partial(ours, shape.g, shape.partitions[0]), {})


def modularity(shape):
    labels = shape.partitions[0]
    peers = _igraph(shape, "modularity", labels.tolist(), shape.weights)
    return partial(gg.metrics.modularity, shape.g, labels), peers


def _agreement(ours, theirs, igraphs, shape):
    peers = {"scikit-learn": partial(theirs, *shape.partitions)}
    if igraphs:
        peers["igraph"] = partial(
            igraph.compare_communities, *(p.tolist() for p in shape.partitions), igraphs
        )
    return partial(ours, *shape.partitions), peers


TASKS = {
    task.__name__: task
    for task in (
        from_edges,
        from_matrix,
        connected_components,
        core_number,
        louvain,
        leiden,
        ecg,
        label_propagation,
        infomap,
        modularity,
    )
} | {
    "cnm": partial(_hierarchy, gg.cnm, "fastgreedy"),
    "walktrap": partial(_hierarchy, gg.walktrap, "walktrap"),
    "leading_eigenvector": partial(_hierarchy, gg.leading_eigenvector, "leading_eigenvector"),
    "girvan_newman": partial(_hierarchy, gg.girvan_newman, "edge_betweenness"),
    "conductance": _on_labels(gg.metrics.conductance),
    "map_equation": _on_labels(gg.metrics.map_equation),
    "community_table": _on_labels(gg.metrics.community_table),
    "cada": _on_labels(gg.cada),
    "compare": lambda shape: (partial(gg.metrics.compare, *shape.partitions, shape.g), {}),
    "stability": lambda shape: (partial(gg.stability, shape.g, n_runs=3), {}),
    "verdict": lambda shape: (partial(gg.verdict, shape.g, n_runs=3), {}),
    "resolution_sweep": lambda shape: (partial(gg.resolution_sweep, shape.g, [0.5, 2], n_runs=2), {}),
    "nmi": partial(_agreement, gg.metrics.nmi, metrics.normalized_mutual_info_score, "nmi"),
    "ari": partial(_agreement, gg.metrics.ari, metrics.adjusted_rand_score, "adjusted_rand"),
    "ami": partial(_agreement, gg.metrics.ami, metrics.adjusted_mutual_info_score, None),
}
