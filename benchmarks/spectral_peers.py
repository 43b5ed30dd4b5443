"""Peers' eigensolvers and Laplacian solvers, each with the fastest settings that meet the same rule."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg, eigsh, lobpcg, splu

TOLERANCE = 1e-6
SOLVER_TOLERANCE = 1e-8


def laplacian(adjacency, normalized=True):
    degrees = adjacency.sum(axis=1)
    matrix = sparse.diags_array(degrees) - adjacency
    scales = sparse.diags_array(degrees**-0.5 if normalized else np.ones(len(degrees)))
    return sparse.csr_matrix(scales @ matrix @ scales)


def meets_the_rule(matrix, pairs, expected):
    """Whether the pairs have small enough residuals, and skip no eigenvalue."""
    values, vectors = pairs
    residuals = np.linalg.norm(matrix @ vectors - vectors * values, axis=0)
    allowed = np.where(values < 1e-13, TOLERANCE, np.minimum(TOLERANCE, 0.01 * values))
    return bool((residuals <= allowed).all() and (np.sort(values) <= expected * 1.01 + 1e-13).all())


def eigensolvers(adjacency, matrix, k, second):
    """Each is told the `second` eigenvalue, to set its shift and its tolerance by."""
    n, tol = matrix.shape[0], min(TOLERANCE, 0.01 * second)
    identity, rng = sparse.identity(n, format="csr"), np.random.default_rng(0)
    walk, start = identity - matrix, rng.normal(size=n)
    shifted = matrix + 0.1 * second * identity
    null = np.sqrt(adjacency.sum(axis=1) / adjacency.sum())[:, None]

    def plain():
        values, vectors = eigsh(walk, k, which="LA", tol=tol, v0=start)
        return 1 - values, vectors

    def shift_invert(**options):
        inverse = LinearOperator(matrix.shape, splu(shifted.tocsc(), **options).solve, dtype=float)
        return eigsh(matrix, k, sigma=-0.1 * second, OPinv=inverse, tol=tol / 2, v0=start)

    def multigrid():
        import pyamg

        cycle = pyamg.smoothed_aggregation_solver(shifted, B=null).aspreconditioner()
        block = rng.normal(size=(n, k - 1))
        values, vectors = lobpcg(matrix, block, M=cycle, Y=null, tol=0.9 * tol, maxiter=2000, largest=False)
        return np.append(0, values), np.hstack([null, vectors])

    symmetric = {"permc_spec": "MMD_AT_PLUS_A", "diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
    return {
        "eigsh": plain,
        "shift-invert, symmetric LU": lambda: shift_invert(**symmetric),
        "shift-invert": shift_invert,
        "LOBPCG with PyAMG": multigrid,
    }


def clusterers(adjacency, k):
    from sklearn.cluster import spectral_clustering

    matrix = sparse.csr_matrix(adjacency)
    return {
        f"scikit-learn, {solver}": lambda solver=solver: spectral_clustering(
            matrix, n_clusters=k, eigen_solver=solver, eigen_tol=TOLERANCE, random_state=0
        )
        for solver in ("amg", "lobpcg", "arpack")
    }


def solvers(matrix, b):
    def with_preconditioner(apply):
        inverse = LinearOperator(matrix.shape, apply, dtype=float)
        return np.column_stack([cg(matrix, rhs, M=inverse, rtol=SOLVER_TOLERANCE)[0] for rhs in b.T.copy()])

    def approximate_cholesky():
        import approx_chol

        factor = approx_chol.factorize(matrix)
        return with_preconditioner(lambda r: factor.solve(r - r.mean()))

    def multigrid(kind):
        import pyamg

        cycle = getattr(pyamg, kind)(matrix).aspreconditioner()
        return with_preconditioner(lambda r: (z := cycle @ r) - z.mean())

    return {
        "approx-chol": approximate_cholesky,
        "PyAMG, aggregation": lambda: multigrid("smoothed_aggregation_solver"),
        "PyAMG, classical": lambda: multigrid("ruge_stuben_solver"),
    }
