"""How readily the classes link: given by the caller, or estimated from the labelled nodes."""

from typing import Any

import numpy as np

from gpugraph.backend import Backend, to_host
from gpugraph.backend.language import Array
from gpugraph.classify.known import one_hot
from gpugraph.classify.sums import product
from gpugraph.errors import InputError
from gpugraph.graph.csr import Csr
from gpugraph.graph.subgraph import induced

#: Before any edge is seen, two edges are imagined, and this share of them is sure to join like nodes.
IMAGINED_EDGES, IMAGINED_HOMOPHILY = 2, 0.5
LEAST_ESTIMATE = 1e-12


def as_weights(name: str, values: Any) -> Array:
    """A host array of finite numbers that are not negative, with a positive one in each row."""
    array = np.asarray(to_host(values))
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2):
        raise TypeError(f"{name} must be an array of numbers; got {array.dtype} of shape {array.shape}")
    if not ((array >= 0) & (array < np.inf)).all() or not array.any(axis=-1).all():
        raise InputError(f"{name} must be finite and not negative, and no row may be all 0")
    return array.astype(np.float64)


def given_compatibility(values: Any) -> Array:
    matrix = as_weights("compatibility", values)
    if matrix.shape != (len(matrix),) * 2 or not np.allclose(matrix, matrix.T, rtol=1e-9, atol=0):
        raise InputError("compatibility must be a symmetric matrix, since edges have no direction here")
    return matrix


def estimated_compatibility(backend: Backend, links: Csr, strengths: Array, codes: Array, q: int) -> Array:
    """The weight between each two labelled classes, over what their degrees would give by chance.

    Few labels have few edges between them, so the counts are drawn toward the matrix that has one value for
    like classes and one for unlike ones, by one edge for each pair of classes. The largest entry is 1.
    """
    labelled = backend.xp.flatnonzero(codes >= 0)
    members = one_hot(backend, codes[labelled], q)
    counts = to_host(members.T @ product(backend, induced(backend, links, labelled), members))
    volumes = to_host(strengths[labelled] @ members) + float(strengths.mean()) + 1e-300
    shares = volumes / volumes.sum()
    chance = np.outer(shares, shares)
    by_chance, imagined = chance.trace(), 2 * IMAGINED_EDGES
    supposed = by_chance + IMAGINED_HOMOPHILY * (1 - by_chance)
    like = (counts.trace() + imagined * supposed) / (counts.sum() + imagined)
    plain = chance * np.where(np.eye(q), like / by_chance, (1 - like) / (1 - by_chance))
    matrix = ((counts + counts.T) / 2 + q * q * plain) / chance
    return (matrix / matrix.max()).clip(LEAST_ESTIMATE)
