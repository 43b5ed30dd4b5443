"""Motif matrices beside motifcluster, which has M1 to M13."""

import warnings
from functools import partial
from statistics import geometric_mean

import numpy as np

import gpugraph as gg
from benchmarks import suite
from benchmarks.measure import timed
from gpugraph.graph.motifs import motif_adjacency

CLOSED, OPEN = [f"M{i}" for i in range(1, 8)], [f"M{i}" for i in range(8, 14)]
#: motifcluster's dense method can be the faster one up to about this many nodes.
DENSE_UP_TO = 500
#: The summary is of the graphs with at least this many nodes.
LEAST_NODES = 1000


def _with_directions(g, mutual=0.3):
    """Each edge becomes an arc either way, or with the chance `mutual` both."""
    src, dst, _ = g.edges()
    draw = np.random.default_rng(0).random(src.size)
    forward, back = draw < (1 + mutual) / 2, draw > (1 - mutual) / 2
    ends = np.r_[src[forward], dst[back]], np.r_[dst[forward], src[back]]
    return gg.Graph.from_edges(*ends, n_nodes=g.n_nodes, directed=True)


def _digraphs(only):
    if folder := suite.data_folder():
        for name in ("florida_bay", "polblogs", "email_eu_core"):
            if not only or name in only:
                data = np.load(folder / f"graphs/{name}.npz")
                yield name, gg.Graph.from_edges(*data["edges"].T, n_nodes=int(data["n"]), directed=True)
    undirected = ["lfr_20k", "grid_300", *(["pubmed", "collab_astroph"] if folder else [])]
    if names := [name for name in only or undirected if name in undirected]:
        yield from ((name, _with_directions(g)) for name, g in suite.graphs(names))


def motifs(report, options):
    """Each figure is the time for a family of motifs, at the median of three turns. Matrices must agree."""
    from motifcluster.motifadjacency import build_motif_adjacency_matrix
    from scipy import sparse

    warnings.simplefilter("ignore")  # motifcluster's use of SciPy is dated
    speed_ups = {"M1-M7": [], "M8-M13": []}
    for name, g in _digraphs(options.graphs):
        matrix = sparse.csr_matrix(g.to_scipy())
        forms = {"sparse": matrix} | ({"dense": matrix.toarray()} if g.n_nodes <= DENSE_UP_TO else {})
        for (family, ratios), members in zip(speed_ups.items(), (CLOSED, OPEN), strict=True):
            ours = theirs = entries = 0
            for motif in members:
                calls = [partial(motif_adjacency, g, motif)]
                calls += [
                    partial(build_motif_adjacency_matrix, form, motif, "struc", "unweighted", method)
                    for method, form in forms.items()
                ]
                first, (mine, other, *_) = zip(*map(timed, calls), strict=True)
                assert (mine.to_scipy() - other).count_nonzero() == 0, (name, motif)
                seconds = np.median([first, *([timed(call)[0] for call in calls] for _ in range(2))], axis=0)
                ours, theirs, entries = (
                    ours + seconds[0],
                    theirs + seconds[1:].min(),
                    entries + mine.n_entries,
                )
            ratios += [theirs / ours] * (g.n_nodes >= LEAST_NODES)
            times = {"gpugraph ms": ours * 1e3, "motifcluster ms": theirs * 1e3, "speed-up": theirs / ours}
            report.add(graph=name, arcs=g.n_edges, motifs=family, entries=entries, **times)
        alone = {}
        for motif in ("triangle", "clique4", "bifan"):
            alone[f"{motif} ms"] = np.median([timed(motif_adjacency, g, motif)[0] for _ in range(3)]) * 1e3
        report.add(graph=name, **alone)
    for family, ratios in {**speed_ups, "all": np.concatenate(list(speed_ups.values()))}.items():
        if len(ratios):
            report.add(summary=family, **{"speed-up": geometric_mean(ratios), "least": min(ratios)})
