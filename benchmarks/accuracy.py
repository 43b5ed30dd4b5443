"""ECG against its paper's figures, and against partition-igraph."""

from itertools import combinations
from statistics import mean

import numpy as np

import gpugraph as gg
from benchmarks import contenders, suite
from gpugraph.generators import lfr, ring_of_cliques
from gpugraph.metrics import ari

LFR_KINDS = {"n 1000": {"n": 1000}, "n 5000": {"n": 5000, "max_degree": 100, "max_community": 500}}


def accuracy(report, options):
    if folder := suite.data_folder():
        path = folder / "graphs/football.npz"
        g, truth = suite.real_graph(path), np.load(path)["labels"]
        report.add(graph="football", ARI=mean(ari(gg.ecg(g, seed=seed), truth) for seed in range(100)))
    for links in (1, 2, 3):
        counts = [
            gg.ecg(ring_of_cliques(48, 5, links=links, seed=seed).graph, seed=seed).n_communities
            for seed in range(200)
        ]
        report.add(
            graph="ring of 48 5-cliques", links=links, **{"share with 48": counts.count(48) / len(counts)}
        )
    for kind, shape in LFR_KINDS.items():
        for mu in (0.1, 0.2, 0.3, 0.4, 0.5, 0.6):
            g, truth = lfr(mu=mu, **shape)
            row = {}
            for name, (run, read) in {
                "gpugraph": contenders.ours("ecg", g),
                "peer": contenders.partition_igraph_ecg(g),
            }.items():
                runs = [read(run(seed)) for seed in range(20)]
                row[f"{name} ARI"] = mean(ari(labels, truth) for labels in runs)
                row[f"{name} agreement"] = mean(ari(*pair) for pair in combinations(runs, 2))
            report.add(graph=f"LFR {kind}", mu=mu, **row)
