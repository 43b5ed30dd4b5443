"""k-means on the unit rows of the lowest eigenvectors (Ng, Jordan and Weiss, 2002).

With `tau` added to every degree (Qin and Rohe, 2013), a set must be large as well as loosely attached to get
an eigenvector, and the rows of components that get none are zero.
"""

from typing import NamedTuple

import numpy as np

from gpugraph import progress
from gpugraph.backend import Backend
from gpugraph.backend.language import Array
from gpugraph.graph.components import components_of
from gpugraph.graph.csr import Csr
from gpugraph.linalg.eigenpairs import TOLERANCE, lowest_pairs, regularized_pairs
from gpugraph.linalg.kmeans import kmeans
from gpugraph.linalg.laplacian import walk_degrees
from gpugraph.options import Salts

#: A component holds an eigenvector only if some node of it has this share, over n, of the vectors' weight.
LEAST_LEVERAGE = 0.01


class Clusters(NamedTuple):
    labels: Array  # below k, or -1 for a component that the eigenvectors say nothing about
    k: int
    eigenvalues: Array  # on the host


def spectrum(on: Backend, links: Csr, count: int, tau: float, salts: Salts) -> tuple[Array, Array]:
    """The lowest eigenvalues, and orthonormal eigenvectors, of I - (D + tau)^-1/2 W (D + tau)^-1/2."""
    if tau:
        values, vectors, mass = regularized_pairs(on, links, tau, count, salts)
    else:
        mass = walk_degrees(on, links)
        values, vectors, _ = lowest_pairs(on, links, mass, count, TOLERANCE, salts)
    vectors *= on.xp.sqrt(mass)[:, None]
    return values, vectors


def by_eigengap(values: Array) -> int:
    """The count, from 2 up, of the eigenvalues below the widest gap."""
    return int(np.diff(values)[1:].argmax()) + 2 if values.size > 2 else values.size


def kway(on: Backend, links: Csr, k: int | None, most: int, tau: float, salts: Salts) -> Clusters:
    """k clusters, or as many up to `most` as the eigengap suggests."""
    xp, n = on.xp, links.n_rows
    components, sizes = components_of(on, links)
    if k == 1 or (not tau and sizes.size >= (k or most + 1)):
        k = k or most
        return Clusters(xp.minimum(components, np.int32(k - 1)), k, np.zeros(0 if tau else k))
    values, vectors = spectrum(on, links, k or min(most + 1, n), tau, salts)
    k = k or max(by_eigengap(values), 0 if tau else sizes.size)
    progress.report("k-means")
    vectors = vectors[:, :k]
    leverage = xp.einsum("ij,ij->i", vectors, vectors)
    is_held = xp.zeros(sizes.size, bool)
    is_held[components[leverage > LEAST_LEVERAGE / n]] = True
    held = slice(None) if bool(is_held.all()) else is_held[components]
    vectors, leverage = vectors[held], leverage[held]
    vectors /= xp.sqrt(xp.maximum(leverage, 1e-300))[:, None]
    labels = xp.full(n, -1, np.int32)
    labels[held] = kmeans(on, vectors, k, salts, leverage)
    return Clusters(labels, k, values)
