"""Embeddings that keep local fits: LLE (Roweis and Saul, 2000), Hessian LLE (Donoho and Grimes, 2003) and
LTSA (Zhang and Zha, 2004); and Laplacian eigenmaps of points.
"""

from typing import Any

import numpy as np

from gpugraph import progress
from gpugraph.backend import Backend, to_host
from gpugraph.backend.dense import batch_size, blas_threads, in_batches
from gpugraph.backend.language import Array
from gpugraph.errors import ConvergenceError, InputError
from gpugraph.graph import Graph
from gpugraph.graph.edges import Parts
from gpugraph.graph.labels import group_sizes
from gpugraph.graph.neighbours import heat_weights
from gpugraph.linalg.eigenpairs import fix_signs
from gpugraph.manifold.cloud import Cloud
from gpugraph.options import one_of, real_number, whole_number
from gpugraph.spectral.embedding import Embedding, spectral_embedding

METHODS = ("lle", "hessian", "ltsa")
#: Relative to the trace of a neighbourhood's Gram matrix.
RIDGE = 1e-3
#: Relative to the largest diagonal entry: just enough to keep the pivots positive.
SHIFT = 1e-13
DENSE_UP_TO = 200


def laplacian_eigenmaps(
    X: Any,
    *,
    n_neighbors: int = 10,
    n_components: int = 2,
    heat: float | None = None,
    seed: int = 0,
    backend: str | None = None,
) -> Embedding:
    """`spectral_embedding` of `knn_graph(X, n_neighbors, heat=heat)`, which must be connected.

    >>> laplacian_eigenmaps([[0], [1], [3]], n_neighbors=1, n_components=1).eigenvalues.round(6).tolist()
    [1.0]
    """
    cloud = Cloud(X, backend)
    on, k = cloud.backend, cloud.count("n_neighbors", n_neighbors)
    links = cloud.connected_links(cloud.neighbours(k))
    if heat is not None:
        links = heat_weights(on, cloud.points, links, real_number("heat", heat, 1e-9))
    found = spectral_embedding(Graph(Parts(links, False, None)), n_components, seed=seed, backend=on.name)
    home = cloud.home.asarray
    return Embedding(home(found.coordinates), home(found.eigenvalues), on.name, cloud.names)


def locally_linear_embedding(
    X: Any, *, n_neighbors: int = 10, n_components: int = 2, method: str = "lle", backend: str | None = None
) -> Embedding:
    """Orthonormal coordinates that agree best with a linear fit to each point's neighbours.

    Equal points count once. The fits run on the backend, and their sum is factorised on the CPU. That takes
    about n^1.5 steps for points on a sheet, and n^2 or more for points that fill a volume.

    Parameters
    ----------
    method
        "lle" keeps the weights that rebuild each point from its neighbours. "hessian" asks for coordinates
        without second derivatives along the data, and "ltsa" for ones that are linear on each tangent space.

    Examples
    --------
    >>> line = np.arange(5)[:, None] * [3, 4]
    >>> fitted = locally_linear_embedding(line, n_neighbors=3, n_components=1, method="ltsa")
    >>> abs(np.diff(fitted.coordinates[:, 0])).round(3).tolist()
    [0.316, 0.316, 0.316, 0.316]
    """
    cloud, method = Cloud(X, backend), one_of("method", method, METHODS)
    d = whole_number("n_components", n_components, 1, cloud.points.shape[1])
    least = {"lle": 1, "hessian": d * (d + 3) // 2 + 1, "ltsa": d + 2}[method]
    neighbours = cloud.distinct_neighbours(whole_number("n_neighbors", n_neighbors, least))
    on, k, d = cloud.backend, cloud.count("n_neighbors", n_neighbors), cloud.count("n_components", d)
    on.require_memory(40 * cloud.n * k * k, f"fitting {cloud.n:,} points to {k:,} neighbours", "take fewer")
    cloud.connected_links(neighbours)
    energy = _rebuilding(cloud, neighbours) if method == "lle" else _bending(cloud, neighbours, d, method)
    values, vectors = _lowest_pairs(energy, d)
    vectors = on.asarray(vectors)
    fix_signs(on, vectors)
    return Embedding(
        cloud.home.asarray(vectors[cloud.rows]), cloud.home.asarray(values), on.name, cloud.names
    )


def _fit(cloud: Cloud, patches: Array, height: int, fit: Any) -> Any:
    """A sparse matrix on the host with `height` rows for each patch: `fit` of its points' coordinates."""
    from scipy.sparse import csr_array

    on, (n, k) = cloud.backend, patches.shape
    rows = on.xp.empty((n, height, k))

    def fit_some(_: Backend, some: slice) -> None:
        rows[some] = fit(cloud.points[patches[some]])

    in_batches(on, "local fits", fit_some, n, batch_size(on, 8 * k * (k + cloud.points.shape[1])))
    columns = to_host(patches).repeat(height, axis=0)
    return csr_array((to_host(rows).ravel(), columns.ravel(), np.arange(n * height + 1) * k), (n * height, n))


def _rebuilding(cloud: Cloud, neighbours: Array) -> Any:
    from scipy.sparse.csgraph import connected_components

    xp, (n, k) = cloud.backend.xp, neighbours.shape

    def errors(patches: Array) -> Array:
        offsets = patches[:, 1:] - patches[:, :1]
        gram = offsets @ offsets.swapaxes(1, 2)
        gram = gram / gram.trace(0, 1, 2)[:, None, None] + RIDGE * xp.eye(k)
        weights = xp.linalg.solve(gram, xp.ones((len(gram), k, 1)))[:, :, 0]
        return xp.hstack([xp.ones((len(gram), 1)), -weights / weights.sum(axis=1, keepdims=True)])[:, None]

    fits = _fit(cloud, xp.hstack([xp.arange(n, dtype=np.int32)[:, None], neighbours]), 1, errors)
    count, labels = connected_components(fits, connection="strong")
    tails, heads = labels.repeat(k + 1), labels[fits.indices]
    _require_one(count - np.unique(tails[tails != heads]).size, k)
    return fits.T @ fits


def _bending(cloud: Cloud, neighbours: Array, d: int, method: str) -> Any:
    from scipy.sparse import diags_array
    from scipy.sparse.csgraph import connected_components

    xp, (n, k) = cloud.backend.xp, neighbours.shape
    # Nothing would hold a point that is nobody's neighbour, so it joins its own patch.
    alone = xp.flatnonzero(group_sizes(neighbours.ravel(), n) == 0)
    patches = neighbours.copy()
    patches[alone, k - 1] = alone
    first, second = (cloud.backend.asarray(axes) for axes in np.triu_indices(d))

    def basis(patches: Array) -> Array:
        """Orthonormal rows for the linear functions, or for what the quadratic ones add to them."""
        offsets = patches - patches.mean(axis=1, keepdims=True)
        if offsets.shape[2] < k:
            tangents = offsets @ xp.linalg.eigh(offsets.swapaxes(1, 2) @ offsets)[1][:, :, -d:]
        else:
            tangents = xp.linalg.eigh(offsets @ offsets.swapaxes(1, 2))[1][:, :, -d:]
        terms = [xp.ones((len(patches), k, 1)), tangents]
        if method == "hessian":
            terms.append(tangents[:, :, first] * tangents[:, :, second])
        orthonormal = xp.linalg.qr(xp.concatenate(terms, axis=2))[0].swapaxes(1, 2)
        return orthonormal[:, d + 1 :] if method == "hessian" else orthonormal

    fits = _fit(cloud, patches, first.size if method == "hessian" else d + 1, basis)
    energy = fits.T @ fits
    if method == "ltsa":
        energy = diags_array(np.bincount(to_host(patches).ravel(), minlength=n).astype(float)) - energy
    _require_one(connected_components(energy, directed=False)[0], k)
    return energy


def _require_one(groups: int, k: int) -> None:
    if groups > 1:
        raise InputError(
            f"with {k} neighbours the points fall into {groups:,} groups that the fits do not tie together:"
            " raise n_neighbors (--neighbors), or embed each cluster on its own"
        )


def _lowest_pairs(energy: Any, d: int) -> tuple[Array, Array]:
    """The d lowest eigenpairs among the vectors of mean 0. Their values are too small for iteration alone."""
    from scipy.sparse import eye_array, linalg

    n, scale = energy.shape[0], energy.diagonal().max()
    progress.report("factorising")
    with blas_threads(1):
        if n <= max(DENSE_UP_TO, 4 * d):
            vectors = np.linalg.eigh(energy.toarray() + 2 * abs(energy).sum(axis=0).max() / n)[1][:, :d]
        else:
            shifted = (energy + SHIFT * scale * eye_array(n)).tocsc()
            factors = linalg.splu(shifted, "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})

            def solve(vector: Array) -> Array:
                solution = factors.solve(vector - vector.mean())
                return solution - solution.mean()

            inverse = linalg.LinearOperator((n, n), solve, dtype=float)
            try:
                vectors = linalg.eigsh(inverse, d, v0=np.random.default_rng(0).normal(size=n), tol=1e-9)[1]
            except linalg.ArpackError as error:
                raise ConvergenceError(
                    f"the eigenvectors of the local fits did not settle: {error}"
                ) from error
            vectors = vectors[:, ::-1]
    if n > DENSE_UP_TO and (vectors**2).max() > 0.25:
        raise InputError(
            "the fits leave a few points loose, so a coordinate would only mark them:"
            " raise n_neighbors (--neighbors), or drop the outliers"
        )
    return np.maximum((vectors * (energy @ vectors)).sum(axis=0), 0), vectors
