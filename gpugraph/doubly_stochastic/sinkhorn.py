"""Scaling rows and columns to unit sums (Sinkhorn and Knopp, 1967)."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from gpugraph import progress
from gpugraph.backend import Backend, to_host
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import Array, Float64s, lane, lanes
from gpugraph.errors import ConvergenceError, InputError
from gpugraph.graph import Graph
from gpugraph.graph.compress import compress
from gpugraph.graph.csr import Csr, entries, row_length, with_weights
from gpugraph.graph.edges import Parts
from gpugraph.graph.graph import as_graph
from gpugraph.linalg.laplacian import Matrix, times
from gpugraph.options import real_number, whole_number

#: A scaling that takes more passes may not exist, which takes a matching to find out.
DOUBT_AFTER = 100
_LOOPS = "loops= adds a loop to each node"

Product = Callable[[Array], Array]
#: The scales of the rows and of the columns, and the largest error of a sum.
Scaling = tuple[Array, Array, float]


def sinkhorn(
    g: Any, *, loops: float = 0.0, tol: float = 1e-8, max_passes: int = 10_000, backend: str | None = None
) -> Graph:
    """The graph whose matrix is diag(u) A diag(v), with every row and column summing to 1 within `tol`.

    A directed graph keeps its arcs. A pass costs O(m). If no such scaling exists, as when two leaves hang on
    one node, `InputError` says so; if `max_passes` are too few, `ConvergenceError` does.

    Parameters
    ----------
    loops
        A weight to add to the diagonal first. With any positive one, an undirected graph has a scaling.

    Examples
    --------
    >>> sinkhorn([[1, 2], [2, 4]]).to_scipy().toarray().round(6).tolist()
    [[0.5, 0.5], [0.5, 0.5]]
    """
    g, loops, tol = as_graph(g), real_number("loops", loops, 0), real_number("tol", tol, 1e-14, 0.1)
    max_passes, on = whole_number("max_passes", max_passes, 1), g.backend(backend)
    csr = with_loops(on, g.arcs(on), loops) if loops else g.arcs(on)
    if not g.n_nodes:
        return g
    if g.directed:
        rows, columns, weights = entries(on, csr)
        reverse = compress(on, g.n_nodes, columns, rows, weights)
        scalings = _two_sided(product_with(on, csr), product_with(on, reverse), on.xp.ones(g.n_nodes))
    else:
        scalings = symmetric_scalings(product_with(on, csr), on.xp.ones(g.n_nodes))
    left, right, error = first_within(scalings, tol, min(max_passes, DOUBT_AFTER))
    if not error <= tol:
        _require_total_support(g, csr)
        if max_passes > DOUBT_AFTER:
            left, right, error = first_within(scalings, tol, max_passes - DOUBT_AFTER)
    if not error <= tol:
        raise ConvergenceError(
            f"a scaling exists, but sums are still {error:.1e} from 1 after {max_passes:,} passes;"
            f" raise max_passes or tol, or note that {_LOOPS}, which speeds it up"
        )
    result = with_weights(on, csr.indptr, csr.indices, scaled(on, csr, left, right).weights)
    return Graph(Parts(result.moved_to(g.home), g.directed, g.names))


def symmetric_scalings(product: Product, scales: Array) -> Iterator[Scaling]:
    """Ever better scalings of a symmetric matrix."""
    while True:
        sums = scales * product(scales)
        yield scales, scales, float(abs(sums - 1).max())
        scales = scales / sums**0.5


def _two_sided(product: Product, reverse: Product, right: Array) -> Iterator[Scaling]:
    while True:
        left = 1 / product(right)
        inflow = reverse(left)
        yield left, right, float(abs(right * inflow - 1).max())
        right = 1 / inflow


def first_within(scalings: Iterator[Scaling], tol: float, passes: int) -> Scaling:
    """The first scaling within `tol`, or the last one tried."""
    with np.errstate(all="ignore"):  # where no scaling exists, the scales may run to zero and infinity
        for scaling in islice(scalings, passes):
            progress.report(f"balancing, error {scaling[2]:.0e}")
            if not scaling[2] > tol:
                break
    return scaling


def _require_total_support(g: Graph, csr: Csr) -> None:
    """A scaling exists just if every entry is part of a perfect matching of rows to columns."""
    from scipy.sparse import csgraph, csr_array

    indptr, indices = to_host(csr.indptr), to_host(csr.indices)
    pattern = csr_array((np.ones(indices.size, bool), indices, indptr), (g.n_nodes,) * 2)
    row_of = csgraph.maximum_bipartite_matching(pattern, perm_type="row")
    if (row_of < 0).any():
        name = to_host(g.names)[[row_of.argmin()]].tolist()[0]
        reason = f"the node {name!r} is in a set of nodes that has fewer neighbours than members"
    else:
        # An entry outside the matching can be swapped into it only along a cycle.
        pattern = csr_array((pattern.data, row_of[indices], indptr), pattern.shape)
        parts = csgraph.connected_components(pattern, connection="strong")[1]
        rows = np.repeat(np.arange(g.n_nodes), np.diff(indptr))
        stranded = np.flatnonzero(parts[rows] != parts[row_of[indices]])
        if not stranded.size:
            return
        source, target = to_host(g.names)[[rows[stranded[0]], indices[stranded[0]]]].tolist()
        reason = f"the weight from {source!r} to {target!r} would have to be 0"
    cure = "one exists if every arc lies on a cycle" if g.directed else "one always exists"
    raise InputError(f"no doubly stochastic scaling exists: {reason}; {_LOOPS}, and then {cure}")


def product_with(backend: Backend, csr: Csr) -> Product:
    return partial(times, backend, Matrix.of(csr))


def with_loops(backend: Backend, csr: Csr, weight: float) -> Csr:
    """The matrix plus `weight` times the identity."""
    xp, n = backend.xp, csr.n_rows
    rows, columns, weights = entries(backend, csr)
    if weights is not None or weight != 1:
        weights = xp.concatenate([xp.ones(rows.size) if weights is None else weights, xp.full(n, weight)])
    nodes = xp.arange(n, dtype=np.int32)
    return compress(backend, n, xp.concatenate([rows, nodes]), xp.concatenate([columns, nodes]), weights)


def scaled(backend: Backend, csr: Csr, left: Array, right: Array) -> Csr:
    """diag(left) A diag(right)."""
    weights = backend.xp.empty(csr.indices.size)
    _scale_entries(backend, csr.n_rows, csr, left, right, weights)
    return Csr(csr.indptr, csr.indices, weights, -1)


@kernel(width=row_length)
def _scale_entries(v: int, csr: Csr, left: Float64s, right: Float64s, weights: Float64s) -> None:
    for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
        # In order of size, so that an entry and its mirror image round alike.
        other = right[csr.indices[e]]
        weights[e] = csr.weights[e & csr.weight_mask] * max(left[v], other) * min(left[v], other)
