"""Where a fit starts, and which nodes take part in it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.language import Array
from gpugraph.community import Partition
from gpugraph.doubly_stochastic.factors import Space
from gpugraph.errors import InputError
from gpugraph.graph import Graph
from gpugraph.graph.components import components_of
from gpugraph.graph.csr import Csr
from gpugraph.graph.edges import Parts, as_column
from gpugraph.graph.labels import encode_for
from gpugraph.graph.subgraph import induced, reordered
from gpugraph.linalg.panels import random_panels
from gpugraph.options import one_of
from gpugraph.spectral import spectral_clustering

#: A label's share of its node is 1 / (1 + this); the rest is spread over all the clusters.
SOFTNESS = 0.2
FOLD = 512


def starting_labels(g: Graph, on: Backend, k: int, initial: Any, seed: int) -> tuple[Array, Csr, Array]:
    """The nodes that take part, the links among them, and their labels (None for random).

    Isolated nodes are left out, and so are components in which no node has a label: nothing places them.
    """
    xp, links = on.xp, g.links(on)
    takes_part, labels = xp.diff(links.indptr) > 0, None
    if isinstance(initial, str):
        one_of("initial", initial, ("spectral", "random"))
    elif ((labels := _given_labels(g, on, k, initial)) < 0).any():
        components, sizes = components_of(on, links)
        is_labelled = xp.zeros(sizes.size, bool)
        is_labelled[components[labels >= 0]] = True
        takes_part &= is_labelled[components]
    nodes = xp.flatnonzero(takes_part)
    if k > nodes.size:
        which = "with an edge" + " and a path to a label" * (labels is not None)
        raise InputError(f"n_clusters must be at most {nodes.size}, the number of nodes {which}; got {k}")
    if labels is not None:
        labels = labels[nodes]
    elif initial == "random":
        return nodes, induced(on, links, nodes), None
    else:
        rest = Graph(Parts(induced(on, links, nodes), False, None))
        labels = spectral_clustering(rest, k, seed=seed, backend=on.name).labels
    # With a cluster's rows together, most neighbours are found in the cache.
    order = (labels.astype(np.int64) * g.n_nodes + nodes).argsort()
    return nodes[order], reordered(on, links, nodes[order]), labels[order]


def _given_labels(g: Graph, on: Backend, k: int, initial: Any) -> Array:
    codes = encode_for(g, "initial", initial, on)
    initial = initial.labels if isinstance(initial, Partition) else initial
    values = as_column("initial", list(initial.values()) if isinstance(initial, Mapping) else initial)
    if values.dtype.kind in "if" and values.size and values.min() == -1:  # numbers are coded in their order
        codes = codes - np.int32(1)
    if (count := int(codes.max()) + 1 if codes.size else 0) != k:
        raise InputError(f"initial has {count} different labels, and n_clusters is {k}")
    return codes


def softened(space: Space, labels: Array) -> Array:
    """Memberships from labels. Those of a node labelled -1 are equal."""
    xp, k = space.xp, space.k
    rows = xp.concatenate([(xp.eye(k) + SOFTNESS / k) / (1 + SOFTNESS), xp.full((1, k), 1 / k)])
    return rows[labels]


def random_memberships(space: Space, salt: int) -> Array:
    shares = abs(random_panels(space.backend, (space.n, space.k), salt))
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def factor_of(memberships: Array) -> Array:
    """F = W diag(W'1)^-1/2, which makes FF' doubly stochastic."""
    # Both NumPy and CuPy are slow to sum a few long columns, so the rows are first laid side by side.
    n, k = memberships.shape
    folded = memberships[: n - n % FOLD].reshape(n // FOLD, FOLD, k).sum(axis=0)
    return memberships * (folded.sum(axis=0) + memberships[n - n % FOLD :].sum(axis=0) + 1e-300) ** -0.5
