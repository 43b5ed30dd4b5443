"""Recursive bisection: the part whose best sweep cut has the least conductance is split next."""

import heapq
import itertools

import numpy as np

from gpugraph import progress
from gpugraph.backend import Backend
from gpugraph.backend.language import Array
from gpugraph.graph.csr import Csr
from gpugraph.graph.subgraph import induced
from gpugraph.linalg.eigenpairs import regularized_pairs
from gpugraph.linalg.laplacian import volumes_of
from gpugraph.options import Salts
from gpugraph.spectral.bisection import second_pair
from gpugraph.spectral.kway import Clusters, by_eigengap, spectrum
from gpugraph.spectral.sweep import Cuts, sweep


def recursive_bisection(
    on: Backend, links: Csr, k: int | None, most: int, tau: float, salts: Salts
) -> Clusters:
    xp, n = on.xp, links.n_rows
    values = np.zeros(0) if k else spectrum(on, links, min(most + 1, n), tau, salts)[0]
    k = k or by_eigengap(values)
    labels, fresh, serial = xp.zeros(n, np.int32), [xp.arange(n)], itertools.count()
    waiting: list[tuple[float, int, Array, Array]] = []
    for label in range(1, k):
        progress.report(f"cut {label} of {k - 1}")
        for nodes in (nodes for nodes in fresh if nodes.size > 1):
            conductance, in_rest = _best_cut(on, induced(on, links, nodes), tau, salts)
            heapq.heappush(waiting, (conductance, next(serial), nodes[~in_rest], nodes[in_rest]))
        fresh = list(heapq.heappop(waiting)[2:])
        labels[fresh[1]] = label
    return Clusters(labels, k, values)


def _best_cut(on: Backend, links: Csr, tau: float, salts: Salts) -> tuple[float, Array]:
    """Cuts are weighed as if every pair of nodes had a further edge of tau / n (Zhang and Rohe, 2018)."""
    xp, n = on.xp, links.n_rows
    vector = (
        regularized_pairs(on, links, tau, 2, salts)[1][:, 1]
        if tau
        else second_pair(on, links, True, salts)[2]
    )
    order, counts = vector.argsort(kind="stable"), xp.arange(1.0, n)
    weights, first, rest = sweep(on, links, volumes_of(on, links) + tau, order)
    profile = Cuts(weights + tau * counts * (1 - counts / n), first, rest).conductance(on)
    best = int(profile.argmin())
    in_rest = xp.ones(n, bool)
    in_rest[order[: best + 1]] = False
    return float(profile[best]), in_rest
