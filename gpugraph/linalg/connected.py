"""The eigenpairs of one connected graph: the choice of a method, and the test of its answer."""

from typing import NamedTuple

import numpy as np

from gpugraph import progress
from gpugraph.backend import Backend, to_host
from gpugraph.backend.dense import blas_threads
from gpugraph.backend.language import Array
from gpugraph.errors import ConvergenceError
from gpugraph.graph.csr import Csr
from gpugraph.linalg.chebyshev import ChebyshevFilter
from gpugraph.linalg.inverse import InverseIteration
from gpugraph.linalg.laplacian import SINGLE_PRECISION_RANGE, Laplacian, degrees, scaled_links
from gpugraph.linalg.multigrid import SMOOTHED_RANGE, Multigrid
from gpugraph.linalg.newton import NewtonCorrector
from gpugraph.linalg.subspace import Corrector, Subspace, block_shape
from gpugraph.options import Salts

DENSE_UP_TO = 160
#: A residual is at most this share of its eigenvalue, down to `ROUNDING` times the matrix's norm.
RELATIVE, ROUNDING = 0.01, 1e-14
#: Multigrid pays if the tiny eigenvalues would fill the block so many times, or more often on a graph
#: whose entries are few beside `SMALL_GRAPH`. It also takes over if the whole block falls below `TINY`.
BLOCKS_OF_TINY, SMALL_GRAPH, TINY = 1.2, 4e5, 3e-4
MOST_ROUNDS = 80
#: Up to this mean degree, elimination is tried first.
SPARSE = 2.8


class Pairs(NamedTuple):
    values: Array  # on the host
    vectors: Array  # n by k, orthonormal under the mass
    residuals: Array  # on the host


def connected_pairs(
    backend: Backend, links: Csr, mass: Array | None, k: int, tol: float, salts: Salts, tau: float = 0.0
) -> Pairs:
    """Of (L + tau) f = value * mass * f. A `tau` above 0 connects any graph."""
    xp, n = backend.xp, links.n_rows
    matrix, unit, weight_range = scaled_links(links, np.array([tau]) if tau else None)
    laplacian, normalized = Laplacian(matrix, xp.full(n, tau / unit)), mass is not None
    mass, unit, stretch = (xp.ones(n), unit, 1.0) if mass is None else (mass / unit, 1.0, unit**-0.5)
    if k == 1 and not tau:
        return Pairs(np.zeros(1), xp.full((n, 1), stretch / float(mass.sum()) ** 0.5), np.zeros(1))
    if n <= max(DENSE_UP_TO, 3 * int(np.prod(block_shape(k)))):
        values, vectors, norms = _dense_pairs(backend, laplacian, mass, k)
    else:
        space = Subspace(backend, laplacian, mass, k, salts.draw())
        with blas_threads(1):  # its idle threads would spin on the cores that the kernels need
            iterate(space, k, tol / max(unit, 1), normalized, weight_range)
        values, norms = space.values[:k], space.norms[:k]
        vectors = xp.empty((n, k))
        for panel in range(-(-k // space.width)):
            columns = vectors[:, space.columns(panel)]
            columns[...] = space.vectors[panel, :, : columns.shape[1]]
    if not norms.max() * unit <= tol:
        raise ConvergenceError(
            f"rounding leaves a residual of {norms.max() * unit:.1e}; raise tol, or scale the weights down"
        )
    if stretch != 1:
        vectors *= stretch
    return Pairs(values * unit, vectors, norms * unit)


def _dense_pairs(backend: Backend, laplacian: Laplacian, mass: Array, k: int) -> Pairs:
    matrix, root = laplacian.to_dense(backend), np.sqrt(to_host(mass))
    matrix /= root[:, None]
    matrix /= root
    null = root / np.linalg.norm(root) * (not bool(laplacian.ground.any()))
    # A null vector is moved below the rest, so that no value near 0 mixes with it.
    values, vectors = np.linalg.eigh(matrix - matrix.diagonal().max() * np.outer(null, null))
    values, vectors = np.maximum(values[:k], 0), vectors[:, :k]
    if null.any():
        vectors[:, 0] = null
    norms = np.linalg.norm(matrix @ vectors - vectors * values, axis=0)
    return Pairs(values, backend.asarray(vectors / root[:, None]), norms)


def _corrector(space: Subspace, normalized: bool, weight_range: float) -> Corrector:
    n_entries, multigrid = space.laplacian.links.indices.size, None
    if space.is_floating and weight_range <= SINGLE_PRECISION_RANGE:
        if n_entries <= SPARSE * space.laplacian.n or not normalized:
            multigrid = _multigrid(space, weight_range)
        if multigrid and multigrid.is_exact:
            return InverseIteration(space, multigrid)
    if normalized:
        polynomial = ChebyshevFilter(space, weight_range)
        enough = BLOCKS_OF_TINY * space.size + SMALL_GRAPH / (n_entries + 1)
        if space.outer is not None or not polynomial.finds_tiny_values(space, enough):
            return polynomial
    return NewtonCorrector(space, multigrid or _multigrid(space, weight_range))


def _multigrid(space: Subspace, weight_range: float) -> Multigrid:
    laplacian = space.laplacian
    if weight_range > SMOOTHED_RANGE:  # values below rounding must not swamp the others
        laplacian = Laplacian(laplacian.links, laplacian.ground + ROUNDING * space.mass)
    return Multigrid(space.backend, laplacian, weight_range)


def iterate(space: Subspace, k: int, tol: float, normalized: bool, weight_range: float) -> None:
    on, laplacian = space.backend, space.laplacian
    rounding = ROUNDING * (1 if normalized else float(degrees(on, laplacian.links)[0].max()))
    corrector = _corrector(space, normalized, weight_range)
    corrector.start(space)
    for _ in range(MOST_ROUNDS):
        space.rotate()
        targets = np.maximum(np.minimum(tol, RELATIVE * space.values[:k]), rounding)
        done = space.norms[:k] <= targets
        if done.all() and space.is_orthonormal:
            return
        progress.report(f"{done.sum()} of {k} eigenpairs found")
        if isinstance(corrector, ChebyshevFilter) and space.values[-1] < TINY:
            corrector = NewtonCorrector(space, _multigrid(space, weight_range))
        corrector.improve(space, targets)
    raise ConvergenceError(f"only {done.sum()} of {k} eigenpairs converged; try a larger tol or a larger k")
