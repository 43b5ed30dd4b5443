"""Calls of the walk and manifold methods that reach every kernel, to be compared across backends."""

import numpy as np

import gpugraph as gg
from gpugraph.backend import to_host

PAIRS = [(0, 1), (2, 2), (5, 3)]
WALKS = {
    "pinv": gg.laplacian_pinv,
    "resistance": lambda g, **on: gg.resistance_distance(g, amplified=True, **on),
    "pairs": lambda g, **on: gg.resistance_distance(g, PAIRS, amplified=True, **on),
    "commute": lambda g, **on: gg.commute_time(g, PAIRS, **on),
    "hitting": gg.hitting_time,
    "targets": lambda g, **on: gg.hitting_time(g, [4, 1], **on),
    "sketch": lambda g, **on: gg.resistance_sketch(g, 3, tol=1e-10, **on).resistance(PAIRS),
}


def _with_new_points(method, **options):
    def call(X, **on):
        found = method(X, **options, **on)
        return (
            np.r_[to_host(found.coordinates), to_host(found.transform(X[:3] + 0.01))]
            + found.residual_variance
        )

    return call


def _local(method):
    return lambda X, **on: gg.locally_linear_embedding(X, method=method, **on).coordinates


MANIFOLDS = {
    "isomap": _with_new_points(gg.isomap, n_neighbors=6),
    "landmarks": _with_new_points(gg.isomap, n_neighbors=6, n_landmarks=5),
    "rw": _with_new_points(gg.rw_isomap, n_neighbors=4, walk_neighbors=5, n_landmarks=5),
    "patches": _with_new_points(gg.rw_isomap, n_neighbors=4, walk_neighbors=5, n_landmarks=5, exact=False),
    "eigenmaps": lambda X, **on: gg.laplacian_eigenmaps(X, heat=1, **on).coordinates,
    **{name: _local(name) for name in ("lle", "hessian", "ltsa")},
}


def assert_same_values(call, data, tolerance=1e-7):
    on_gpu, on_cpu = to_host(call(data, backend="cuda")), call(data, backend="cpu")
    largest = abs(on_cpu[np.isfinite(on_cpu)]).max()
    np.testing.assert_allclose(on_gpu, on_cpu, rtol=0, atol=tolerance * largest)
