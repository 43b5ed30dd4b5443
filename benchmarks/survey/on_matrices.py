"""Tasks on spectra, walks, points and labels."""

from functools import partial

import graphlearning  # noqa: F401
import numpy as np
import pyamg  # noqa: F401
from scipy import sparse
from scipy.sparse import linalg
from sklearn import manifold, neighbors

import gpugraph as gg
from benchmarks import classify, spectral_peers, walks
from benchmarks.survey.shapes import CLASSES

K = 8
#: The symmetric ordering, which makes SuperLU several times faster on Laplacians.
SYMMETRIC = {"permc_spec": "MMD_AT_PLUS_A", "diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}


def laplacian_eigenpairs(shape):
    ours = partial(gg.laplacian_eigenpairs, shape.g, K)
    if not shape.is_connected:
        return ours, {}
    matrix, values = spectral_peers.laplacian(shape.links), ours().values

    def judge(found):
        pairs = found if isinstance(found, tuple) else (found.values, found.vectors)
        return spectral_peers.meets_the_rule(matrix, pairs, values)

    return ours, spectral_peers.eigensolvers(shape.links, matrix, K, values[1]), judge


def spectral_clustering(shape):
    return (
        partial(gg.spectral_clustering, shape.g, K),
        spectral_peers.clusterers(shape.links, K),
        shape.modularity,
    )


def spectral_bisection(shape):
    return (
        partial(gg.spectral_bisection, shape.g),
        spectral_peers.clusterers(shape.links, 2),
        shape.modularity,
    )


def spectral_embedding(shape):
    embed = partial(
        manifold.spectral_embedding, sparse.csr_matrix(shape.links), n_components=2, eigen_tol=1e-6
    )
    peers = {solver: partial(embed, eigen_solver=solver) for solver in ("amg", "lobpcg", "arpack")}
    return shape.is_connected and (partial(gg.spectral_embedding, shape.g, 2), peers)


def _grounded(shape, b):
    """The peers' solutions of a connected Laplacian."""
    matrix = spectral_peers.laplacian(shape.links, normalized=False)

    def direct():
        return np.vstack([0 * b[0], linalg.splu(matrix[1:, 1:].tocsc(), **SYMMETRIC).solve(b[1:])])

    def diagonal():
        steps = sparse.diags_array(1 / matrix.diagonal())
        return np.column_stack([linalg.cg(matrix, rhs, M=steps, rtol=1e-8)[0] for rhs in b.T.copy()])

    return {"SuperLU": direct, "SciPy's CG": diagonal} | spectral_peers.solvers(matrix, b)


def solve(shape):
    b = np.random.default_rng(0).normal(size=(shape.n, 4))
    b -= b.mean(axis=0)
    return lambda: gg.LaplacianSolver(shape.g).solve(b), _grounded(shape, b) if shape.is_connected else {}


def resistance_distance(shape):
    b = np.zeros((shape.n, len(shape.pairs)))
    b[shape.pairs.T, np.arange(len(shape.pairs))] = [[1], [-1]]
    ours = partial(gg.resistance_distance, shape.g, shape.pairs)
    return ours, _grounded(shape, b) if shape.is_connected else {}


def hitting_time(shape):
    steps = sparse.csr_array(sparse.diags_array(shape.arcs.sum(axis=1)) - shape.arcs)[1:, 1:]
    b = shape.arcs.sum(axis=1)[1:]
    peers = {
        "SuperLU": lambda: linalg.splu(steps.tocsc(), **SYMMETRIC).solve(b),
        "SciPy's CG": lambda: linalg.cg(steps, b, M=sparse.diags_array(1 / steps.diagonal()), rtol=1e-12),
    }
    return partial(
        gg.hitting_time, shape.g, [0]
    ), peers if shape.is_connected and not shape.g.directed else {}


def laplacian_pinv(shape):
    if shape.n <= 3000:
        dense = spectral_peers.laplacian(shape.links, normalized=False).toarray()
        peers = {"NumPy's inverse": lambda: np.linalg.inv(dense + 1 / shape.n) - 1 / shape.n}
        return partial(gg.laplacian_pinv, shape.g), peers


def resistance_sketch(shape):
    def networkit():
        return walks.networkit_sketch("runParallelApproximation", shape.g)[0](0)

    is_plain = shape.is_connected and not shape.g.weighted
    return partial(gg.resistance_sketch, shape.g, 64), {"NetworKit": networkit} if is_plain else {}


def motif_adjacency(shape):
    pattern = (shape.links != 0).astype(np.float32)
    fits = (np.diff(pattern.indptr).astype(float) ** 2).sum() < 3e9
    peers = {"SciPy": lambda: (pattern @ pattern) * pattern} if fits else {}
    return partial(gg.motif_adjacency, shape.g, "triangle"), peers


def relational_classification(shape):
    ours, theirs = (
        make((shape.g, shape.known))[0] for make in (classify.our_relational, classify.laplace_learning)
    )
    return partial(ours, 0), {
        "graphlearning": partial(theirs, 0)
    } if shape.is_connected and not shape.g.directed else {}


def _on_points(ours, peers):
    return lambda shape: (
        shape.has_points
        and (partial(ours, shape.points), {name: partial(call, shape.points) for name, call in peers.items()})
    )


def _estimator(kind, **options):
    return {"scikit-learn": lambda points: kind(n_neighbors=12, n_jobs=-1, **options).fit_transform(points)}


def _alone(function, *arguments, **options):
    """No library has these. An argument that names a part of the shape stands for it."""

    def task(shape):
        given = (getattr(shape, a) if a in ("known", "pairs", "points") else a for a in arguments)
        return partial(function, shape.g, *given, **options), {}

    return task


TASKS = {
    task.__name__: task
    for task in (
        laplacian_eigenpairs,
        spectral_clustering,
        spectral_bisection,
        spectral_embedding,
        solve,
        resistance_distance,
        hitting_time,
        laplacian_pinv,
        resistance_sketch,
        motif_adjacency,
        relational_classification,
    )
} | {
    "knn_graph": _on_points(
        partial(gg.knn_graph, n_neighbors=12),
        {"scikit-learn": partial(neighbors.kneighbors_graph, n_neighbors=12, n_jobs=-1)},
    ),
    "isomap": _on_points(
        lambda X: gg.isomap(X[:10_000], n_neighbors=12),
        {"scikit-learn": lambda X: _estimator(manifold.Isomap)["scikit-learn"](X[:10_000])},
    ),
    "laplacian_eigenmaps": _on_points(
        partial(gg.laplacian_eigenmaps, n_neighbors=12), _estimator(manifold.SpectralEmbedding)
    ),
    "locally_linear_embedding": _on_points(
        partial(gg.locally_linear_embedding, n_neighbors=12), _estimator(manifold.LocallyLinearEmbedding)
    ),
    "rw_isomap": _on_points(lambda X: gg.rw_isomap(X[:10_000]), {}),
    "sdsgc": _on_points(lambda X: gg.sdsgc(X[:10_000], CLASSES), {}),
    "motif_clustering": _alone(gg.motif_clustering, "triangle"),
    "commute_time": _alone(gg.commute_time, "pairs"),
    "sinkhorn": _alone(gg.sinkhorn, loops=1),
    "dsd2f": _alone(gg.dsd2f, CLASSES),
    "dcd": _alone(gg.dcd, CLASSES),
    "lord": _alone(gg.lord, CLASSES),
    "belief_propagation": _alone(gg.belief_propagation, "known"),
    "iterative_classification": _alone(gg.iterative_classification, "points", "known"),
}
