"""RW-ISOMAP (Shao, Wan and Zhang, 2017), as docs/manifolds.md reconstructs it."""

from typing import Any

import numpy as np

from gpugraph.backend.language import Array
from gpugraph.errors import InputError
from gpugraph.graph.compress import compress_both_ways
from gpugraph.graph.csr import Csr
from gpugraph.graph.neighbours import heat_weights, join, with_lengths
from gpugraph.graph.paths import survey
from gpugraph.manifold.cloud import Cloud
from gpugraph.manifold.commute_neighbours import by_patches, by_whole_graph, patch_size
from gpugraph.manifold.geodesic import EFFORT, IsomapEmbedding, checked_shape, unroll
from gpugraph.options import real_number, whole_number

EXACT_UP_TO = 5000
LANDMARKS = 300
#: Points that need more neighbours than this to connect are separate clusters, not one manifold.
MOST_CONNECTING = 100
#: An edge is a short circuit if neither end is among this many nearest of the other by commute time.
PLAUSIBLE = 60


def rw_isomap(
    X: Any,
    *,
    n_neighbors: int = 20,
    n_components: int = 2,
    walk_neighbors: int = 10,
    heat: float = 1.0,
    prune: bool = True,
    exact: bool | None = None,
    n_landmarks: int | None = None,
    backend: str | None = None,
) -> IsomapEmbedding:
    """ISOMAP on neighbours chosen by commute time, which a stray edge across the manifold hardly shortens.

    The graph is the connected neighbour graph with the fewest neighbours, plus an edge from each point to its
    `n_neighbors` nearest by commute time. Equal points count once. The other options are those of `isomap`.

    Parameters
    ----------
    walk_neighbors, heat
        The walk moves on `knn_graph(X, walk_neighbors, heat=heat)`, with more neighbours if it needs them to
        be connected.
    prune
        Drop the edges of the first graph whose ends are far apart by commute time, unless they hold the graph
        together. The published method keeps them all.
    exact
        True takes commute times on the whole graph, in 16 n² bytes, and measures paths from all points. False
        takes them on patches of a few hundred points, and uses 300 landmarks. By default it is true up to
        5,000 points. `n_landmarks` sets the landmarks either way.

    Examples
    --------
    >>> turns = np.linspace(3, 15, 300)
    >>> spiral = np.column_stack([turns * np.cos(turns), turns * np.sin(turns)])
    >>> rw_isomap(spiral, n_components=1).residual_variance < 0.001
    True
    """
    cloud = Cloud(X, backend, EFFORT)
    on, xp, heat = cloud.backend, cloud.backend.xp, real_number("heat", heat, 1e-9)
    walk_k = whole_number("walk_neighbors", walk_neighbors, 1)
    nearest = cloud.distinct_neighbours(walk_k)
    n, k = cloud.n, cloud.count("n_neighbors", n_neighbors)
    exact = n <= EXACT_UP_TO if exact is None else exact
    if n_landmarks is None and not exact:
        n_landmarks = max(LANDMARKS, 10 * cloud.count("n_components", n_components))
    shape = checked_shape(cloud, n_components, n_landmarks)

    nearest, least = _connect(cloud, nearest)
    links = join(on, nearest[:, : max(walk_k, least)])
    walk = heat_weights(on, cloud.points, links, heat)
    size, ranked = patch_size(max(k, PLAUSIBLE)), min(max(k, PLAUSIBLE if prune else 0), n - 1)
    if exact or n <= size:
        commuting = by_whole_graph(on, walk, ranked)
    else:
        order = survey(on, with_lengths(on, cloud.points, links))[2]
        commuting = by_patches(on, walk, order, size, ranked)
    base, added = nearest[:, :least], commuting[:, :k]
    kept = _plausible(cloud, base, commuting[:, :PLAUSIBLE]) if prune else xp.ones(base.shape, bool)
    links = _linked(cloud, xp.where(kept, base, -1), added)
    pieces, sizes = cloud.pieces(links)
    if sizes.size > 1:
        links = _linked(cloud, xp.where(kept | (pieces[base] != pieces[:, None]), base, -1), added)
    return unroll(cloud, links, least, *shape)


def _plausible(cloud: Cloud, base: Array, commuting: Array) -> Array:
    """Which edges have one end among the other's neighbours by commute time."""
    xp, own = cloud.backend.xp, cloud.backend.xp.arange(cloud.n, dtype=np.int32)[:, None]
    kept = xp.empty(base.shape, bool)
    for j in range(base.shape[1]):
        kept[:, j] = ((commuting == base[:, j, None]) | (commuting[base[:, j]] == own)).any(axis=1)
    return kept


def _linked(cloud: Cloud, base: Array, added: Array) -> Csr:
    """-1 stands for no neighbour."""
    dst = cloud.backend.xp.hstack([base, added]).ravel()
    src = cloud.backend.xp.arange(cloud.n, dtype=np.int32).repeat(dst.size // cloud.n)
    return compress_both_ways(cloud.backend, cloud.n, src[dst >= 0], dst[dst >= 0], None, count_repeats=False)


def _connect(cloud: Cloud, nearest: Array) -> tuple[Array, int]:
    """Enough neighbours to connect the points, and the fewest that do."""
    too_few = 0
    while (sizes := cloud.pieces(join(cloud.backend, nearest))[1]).size > 1:
        too_few = nearest.shape[1]
        if too_few >= MOST_CONNECTING:
            raise InputError(
                f"even with {too_few} neighbours the points fall into {sizes.size:,} separate clusters (the"
                f" largest has {int(sizes[0]):,} of {cloud.n:,}): embed each cluster on its own"
            )
        nearest = cloud.neighbours(min(2 * too_few, MOST_CONNECTING, cloud.n - 1))
    enough = nearest.shape[1]
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        is_connected = cloud.pieces(join(cloud.backend, nearest[:, :middle]))[1].size == 1
        too_few, enough = (too_few, middle) if is_connected else (middle, enough)
    return nearest, enough
