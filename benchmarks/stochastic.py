"""One sweep of DSD2F, DCD and LoRD beside plain NumPy and SciPy; the memory of a fit; a sweep on a GPU."""

import importlib
import warnings
from functools import partial
from statistics import median

import numpy as np
from scipy import sparse

import gpugraph as gg
from benchmarks import stochastic_plain as plain
from benchmarks import suite
from benchmarks.measure import compare, timed
from gpugraph.backend import choose
from gpugraph.doubly_stochastic.dcd import Multiplicative
from gpugraph.doubly_stochastic.dsd2f import normalised
from gpugraph.doubly_stochastic.fitting import Fitting
from gpugraph.doubly_stochastic.lord import ProjectedGradient
from gpugraph.doubly_stochastic.solvers import Fast, Guarded
from gpugraph.linalg.laplacian import Matrix

#: LoRD's projections take a varying number of passes, so both sides are held to this many.
PASSES = 3


def blobs(n, k, backend="cpu"):
    """The 10-neighbour graph of overlapping Gaussians in random order, and which one each point came from."""
    rng = np.random.default_rng(0)
    labels = rng.integers(k, size=n)
    points = rng.normal(size=(n, 3)) + 4 * rng.normal(size=(k, 3))[labels]
    return gg.knn_graph(points, 10, backend=backend), labels


def _problem(method, precision, subject, backend="cpu"):
    g, labels = subject
    fitting = Fitting(g, labels.max() + 1, labels, 1, 1e-3 if precision == "float32" else 1e-9, 1, 0, backend)
    affinity = Matrix.of(fitting.links) if method == "dcd" else normalised(fitting.backend, fitting.links)
    return fitting.space, affinity.astype(precision), fitting.start()


def our_sweep(method, precision, subject, backend="cpu"):
    space, affinity, start = _problem(method, precision, subject, backend)
    importlib.import_module(ProjectedGradient.__module__).MOST_PASSES = PASSES
    lord = partial(ProjectedGradient, sums=space.sums(start), spectrum=(-1, 1))
    kind = {"fast": Fast, "guarded": Guarded, "dcd": Multiplicative, "lord": lord}[method]
    solver = kind(space, affinity, start, 0)
    solver.sweep()
    return lambda seed: solver.sweep(), lambda sweep: sweep.objective


def plain_sweep(method, precision, subject):
    """It gets our matrix, with each cluster's rows together, which helps it as it helps us."""
    space, affinity, start = _problem(method, precision, subject)
    weights = np.resize(affinity.weights, affinity.indices.size)
    a = sparse.csr_array((weights, affinity.indices, affinity.indptr.astype(np.int32)))
    options = (space.sums(start).astype(precision), 1, 0, PASSES) if method == "lord" else ()
    sweeps = getattr(plain, method)(a, space.columns(start).astype(precision), *options)
    next(sweeps)
    return lambda seed: next(sweeps), lambda sweep: float(sweep[1])


def whole_fit(method, subject):
    g, labels = subject
    warnings.simplefilter("ignore", gg.ConvergenceWarning)
    fit = partial(getattr(gg, method), g, labels.max() + 1, initial=labels, max_sweeps=2, backend="cpu")
    return lambda seed: fit(), lambda result: result.n_sweeps


def stochastic(report, options):
    small, large = blobs(2000, 10), blobs(10**6, 10)
    for precision in ("float32", "float64"):
        for method in ("fast", "guarded", "dcd", "lord"):
            sides = {"gpugraph": our_sweep, "numpy": plain_sweep}
            sides = {name: partial(side, method, precision) for name, side in sides.items()}
            ours, theirs = compare(sides, small, large, 3, options.limit).values()
            report.add(
                sweep=method,
                precision=precision,
                **{"gpugraph s": ours.seconds, "numpy s": theirs.seconds},
                **{"speed-up": theirs.seconds / ours.seconds},
                **{"objectives differ by": abs(ours.results[-1] / theirs.results[-1] - 1)},
            )
    for g, labels in (blobs(10**5, 10), large):
        for method in ("dsd2f", "dcd", "lord"):
            (fit,) = compare(
                {method: partial(whole_fit, method)}, small, (g, labels), 1, options.limit
            ).values()
            report.add(
                method=method, nodes=g.n_nodes, entries=g.n_entries, **{"added MB": fit.added_bytes / 1e6}
            )


def stochastic_convergence(report, options):
    for name, g in suite.graphs(options.graphs):
        for k in (2, 10):
            fit = gg.dsd2f(g, k)
            report.add(graph=name, k=k, converged=fit.converged, sweeps=fit.n_sweeps, residual=fit.residual)


def gpu_stochastic(report, options):
    choose("cuda", 0)
    subject = blobs(int(options.edges / 10), 16, "cuda")
    for method in ("fast", "guarded", "dcd", "lord"):
        sweep = our_sweep(method, "float32", subject, "cuda")[0]  # a sweep ends by waiting for its figures
        seconds = median(timed(sweep, 0)[0] for _ in range(7))
        report.add(sweep=method, nodes=subject[0].n_nodes, entries=subject[0].n_entries, ms=1000 * seconds)
