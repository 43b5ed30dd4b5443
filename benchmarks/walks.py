"""The pseudoinverse beside NumPy's, the sketch beside NetworKit's, and given pairs on large graphs."""

import math
from functools import partial

import numpy as np
from scipy.sparse.csgraph import laplacian

import gpugraph as gg
from benchmarks import suite
from benchmarks.contenders import load_networkit
from benchmarks.duel import duel, on_device, wanted
from benchmarks.measure import timed
from gpugraph.backend import choose

SKETCH_COLUMNS = 64


def random_graph(n, degree, directed=False):
    ends = np.random.default_rng(0).integers(n, size=(2, n * degree // (1 if directed else 2)))
    return gg.Graph.from_edges(*ends, n_nodes=n, directed=directed)


def inverse_error(matrix, pinv):
    """The largest entry of L L⁺ L - L in some columns."""
    some = matrix[:, :50].toarray()
    return {"error": float(abs(matrix @ (pinv @ some) - some).max())}


def our_pinv(g):
    return lambda seed: gg.laplacian_pinv(g, backend="cpu"), partial(
        inverse_error, laplacian(g.to_scipy()).tocsc()
    )


def numpy_pinv(g):
    """Its default cut-off can keep the zero eigenvalue."""
    matrix = laplacian(g.to_scipy()).tocsc()
    dense = matrix.toarray()
    return lambda seed: np.linalg.pinv(dense, 1e-12, hermitian=True), partial(inverse_error, matrix)


def sample_pairs(g):
    """Edges and random pairs, half each."""
    rng = np.random.default_rng(0)
    edges = np.column_stack(g.edges()[:2])[rng.choice(g.n_edges, 96, replace=False)]
    return np.r_[edges, rng.choice(g.n_nodes, (96, 2), replace=False)]


def sketch_error(g, estimates):
    exact = gg.resistance_distance(g, sample_pairs(g), backend="cpu")
    return {"rms error": float(np.sqrt(np.mean((estimates / exact - 1) ** 2)))}


def our_sketch(g):
    def read(sketch):
        return sketch_error(g, sketch.resistance(sample_pairs(g)))

    return lambda seed: gg.resistance_sketch(g, SKETCH_COLUMNS, seed=seed, backend="cpu"), read


def networkit_sketch(method, g):
    """It takes ceil(log2 n) / tol² columns, and gives the square root of the commute time."""
    nk = load_networkit()
    if method == "runApproximation":
        nk.setNumberOfThreads(1)
    tol = math.sqrt(math.ceil(math.log2(g.n_nodes)) / (SKETCH_COLUMNS + 0.5))
    graph = nk.GraphFromCoo(tuple(ends.astype(np.uint64) for ends in g.edges()[:2]), n=g.n_nodes)

    def run(seed):
        nk.setSeed(seed, True)
        times = nk.distance.CommuteTimeDistance(graph, tol)
        getattr(times, method)()
        return times

    def read(times):
        roots = np.array([times.distance(*pair) for pair in sample_pairs(g).tolist()])
        return sketch_error(g, roots**2 / g.n_entries)

    return run, read


def walks(report, options):
    small = suite.grid(40)
    tables = {
        "pinv_lfr": lambda: gg.generators.lfr(5000, mu=0.4, seed=2).graph,
        "pinv_dense": lambda: random_graph(5000, 200),
    }
    for name, make in tables.items():
        if wanted(options, name):
            row = duel({"gpugraph": our_pinv, "numpy": numpy_pinv}, small, make(), options.limit, once=True)
            report.add(task=name, **row)
    sketches = {
        "gpugraph": our_sketch,
        "networkit on one thread": partial(networkit_sketch, "runApproximation"),
        "networkit parallel": partial(networkit_sketch, "runParallelApproximation"),
    }
    real = ["power_us_west", "mesh_4elt", "facebook_pages", "road_luxembourg"] if suite.data_folder() else []
    for name, g in suite.graphs(["lfr_20k", "grid_300", *real]):
        if wanted(options, name):
            report.add(task=f"sketch of {name}", **duel(sketches, small, g, options.limit))
    pairs = np.random.default_rng(0).integers(10**6, size=(4, 2))
    large = {
        "pairs_grid": (gg.resistance_distance, pairs, lambda: suite.grid(1500)),
        "pairs_random": (gg.resistance_distance, pairs, lambda: random_graph(2 * 10**6, 12)),
        "target_directed": (gg.hitting_time, [0], lambda: random_graph(10**6, 20, directed=True)),
    }
    for name, (method, nodes, make) in large.items():
        if wanted(options, name):
            g = make()
            seconds, values = timed(method, g, nodes, backend="cpu")
            report.add(
                task=name, graph=g.description, seconds=seconds, finite=float(np.isfinite(values).mean())
            )


def gpu_walks(report, options):
    """The second size has more than 2**31 entries."""
    device = choose("cuda", 0)
    for n in (40_000, 47_000):
        host = random_graph(n, 30)
        g = gg.Graph.from_edges(*map(device.asarray, host.edges()), n_nodes=n)
        seconds, pinv = on_device(device, gg.laplacian_pinv, g)
        matrix = laplacian(host.to_scipy()).tocsc()
        some = matrix[:, -50:].toarray()
        error = abs(matrix @ (pinv @ device.asarray(some)).get() - some).max()
        del pinv
        report.add(task="pseudoinverse", nodes=n, seconds=seconds, error=float(error))
