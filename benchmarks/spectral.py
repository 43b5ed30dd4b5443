"""Eigenpairs, spectral clustering and Laplacian systems, on the largest component of each graph."""

from statistics import geometric_mean, median

import numpy as np

import gpugraph as gg
from benchmarks import spectral_peers as peers
from benchmarks import suite
from benchmarks.measure import timed
from benchmarks.race import race
from gpugraph.backend import choose
from gpugraph.generators import lfr

COUNTS = (2, 16, 64)
N_COLUMNS = 32
#: The factors of a well-connected graph are nearly dense.
FACTORISED_BELOW = 50_000
#: On so many nodes, the largest count is timed only against the fastest peer for the count before.
ONE_PEER_FROM = 200_000
WELL_CONNECTED = ("email_eu_core", "lfr_10k", "github_developers", "lfr_1m")
TINY_GAP = ("knn_plane_1k", "power_us_west", "mesh_4elt", "knn_space_60k", "road_luxembourg", "grid_1m")
GENERATED = {
    "lfr_10k": lambda: lfr(10_000, mu=0.2, seed=5).graph,
    "lfr_1m": lambda: lfr(10**6, average_degree=10, min_community=2000, max_community=20_000, seed=5).graph,
    "knn_plane_1k": lambda: gg.knn_graph(np.random.default_rng(5).random((1000, 2)), 10),
    "knn_space_60k": lambda: gg.knn_graph(np.random.default_rng(5).random((60_000, 3)) * [3, 2, 1], 12),
    "grid_1m": lambda: suite.grid(1000),
}


def graphs(names):
    for name in names or (*WELL_CONNECTED, *TINY_GAP):
        if name in GENERATED or suite.data_folder():
            g = GENERATED[name]() if name in GENERATED else next(suite.graphs([name]))[1]
            kept = np.flatnonzero(gg.connected_components(g) == 0)
            yield name, gg.Graph(g.to_scipy()[kept][:, kept])


def _report(report, races):
    """`races` gives a row's first cells and its outcome. With no peer in time, a speed-up is a bound."""
    speed_ups = []
    for cells, outcome in races:
        speed_ups.append(outcome.theirs / outcome.ours)
        report.add(
            **cells,
            seconds=outcome.ours,
            MiB=outcome.added_bytes >> 20,
            quality=outcome.our_quality,
            peer=outcome.peer or "none in time",
            **{
                "its seconds": outcome.theirs,
                "its quality": outcome.their_quality,
                "speed-up": speed_ups[-1],
            },
        )
    report.add(rows=len(speed_ups), **{"mean speed-up": geometric_mean(speed_ups)})


def _warm_up(call):
    for g in (suite.grid(200), lfr(3000).graph, gg.Graph.from_edges(range(9999), range(1, 10_000))):
        for k in COUNTS[:2]:
            call(g, k)


def _plausible(rivals, name, g, k, winners):
    """The likeliest first, since its time limits the others'. On large graphs, hopeless ones are left out."""
    factorising = [rival for rival in rivals if "shift-invert" in rival or "arpack" in rival]
    order = [rival for rival in rivals if rival not in factorising]
    if name not in WELL_CONNECTED:
        order = factorising + order
    elif g.n_nodes < FACTORISED_BELOW:
        order += factorising
    if g.n_nodes >= ONE_PEER_FROM and k == COUNTS[-1]:
        order = [winners.get(name) or order[0]]
    return {rival: rivals[rival] for rival in order}


def eigenpairs(report, options):
    import pyamg  # noqa: F401  (so that no peer is timed importing it)

    winners = {}

    def contest(name, g, k):
        adjacency, found = g.to_scipy(), []
        matrix = peers.laplacian(adjacency)

        def ours():
            pairs = gg.laplacian_eigenpairs(g, k, backend="cpu")
            found[:] = pairs.values
            return pairs.values, pairs.vectors

        def judge(pairs):
            return peers.meets_the_rule(matrix, pairs, np.array(found))

        def rivals():
            return _plausible(peers.eigensolvers(adjacency, matrix, k, found[1]), name, g, k, winners)

        outcome = race(ours, rivals, judge, options.limit)
        winners[name] = outcome.peer
        return outcome

    _warm_up(lambda g, k: gg.laplacian_eigenpairs(g, k, backend="cpu"))
    cases = ((name, g, k) for name, g in graphs(options.graphs) for k in options.counts or COUNTS)
    _report(
        report, (({"graph": name, "nodes": g.n_nodes, "k": k}, contest(name, g, k)) for name, g, k in cases)
    )


def clustering(report, options):
    """The quality is modularity."""
    import pyamg  # noqa: F401

    def contest(name, g, k):
        return race(
            lambda: gg.spectral_clustering(g, k, backend="cpu").labels,
            lambda: _plausible(peers.clusterers(g.to_scipy(), k), name, g, k, {}),
            lambda labels: gg.metrics.modularity(g, labels),
            options.limit,
        )

    _warm_up(lambda g, k: gg.spectral_clustering(g, k, backend="cpu"))
    cases = ((name, g, k) for name, g in graphs(options.graphs) for k in options.counts or COUNTS)
    _report(
        report, (({"graph": name, "nodes": g.n_nodes, "k": k}, contest(name, g, k)) for name, g, k in cases)
    )


def solver(report, options):
    """Set-up and random right-hand sides. The quality is the largest relative residual."""
    import approx_chol  # noqa: F401
    import pyamg  # noqa: F401

    def contest(g):
        matrix = peers.laplacian(g.to_scipy(), normalized=False)
        b = np.random.default_rng(0).normal(size=(g.n_nodes, N_COLUMNS))
        b -= b.mean(axis=0)

        def judge(x):
            worst = float((np.linalg.norm(matrix @ x - b, axis=0) / np.linalg.norm(b, axis=0)).max())
            return worst <= 2 * peers.SOLVER_TOLERANCE and worst

        def ours():
            return gg.LaplacianSolver(g, backend="cpu").solve(b, tol=peers.SOLVER_TOLERANCE)

        return race(ours, lambda: peers.solvers(matrix, b), judge, options.limit)

    _warm_up(lambda g, k: gg.LaplacianSolver(g, backend="cpu").solve(np.eye(g.n_nodes, k)))
    _report(report, (({"graph": name, "nodes": g.n_nodes}, contest(g)) for name, g in graphs(options.graphs)))


def gpu_spectral(report, options):
    """Against CuPy's `eigsh`, which gets a bounded number of steps, since it can take minutes on a grid."""
    device = choose("cuda", 0)
    from cupyx.scipy.sparse.linalg import eigsh

    def synchronized(function, *arguments, **keywords):
        result = function(*arguments, **keywords)
        device.synchronize()
        return result

    _warm_up(lambda g, k: gg.laplacian_eigenpairs(g, k, backend="cuda"))
    for name, host in graphs(["lfr_1m", "grid_1m"]):
        g = gg.Graph.from_edges(*map(device.asarray, host.edges()[:2]))
        matrix = peers.laplacian(host.to_scipy())
        walk = device.sparse.identity(g.n_nodes, format="csr") - device.sparse.csr_matrix(matrix)
        start = device.asarray(np.random.default_rng(0).normal(size=g.n_nodes))
        eigsh(walk, 2, which="LA", v0=start, maxiter=50)
        for k in options.counts or COUNTS:
            runs = [timed(synchronized, gg.laplacian_eigenpairs, g, k) for _ in range(3)]
            ours, expected = median(seconds for seconds, _ in runs), runs[0][1].values.get()
            tol = min(peers.TOLERANCE, 0.01 * expected[1])
            theirs, (values, vectors) = timed(
                synchronized, eigsh, walk, k, which="LA", tol=tol, v0=start, maxiter=5000
            )
            converged = peers.meets_the_rule(matrix, (1 - values.get(), vectors.get()), expected)
            report.add(
                graph=name,
                k=k,
                seconds=ours,
                eigsh=theirs,
                **{"it converged": converged, "speed-up": theirs / ours},
            )
