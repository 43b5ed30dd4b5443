"""A graph as an electrical network, and the nodes that callers ask about."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from gpugraph import progress
from gpugraph.backend import Backend, to_host
from gpugraph.backend.language import Array
from gpugraph.errors import ConvergenceError, InputError
from gpugraph.graph import Graph
from gpugraph.graph.components import components_of
from gpugraph.graph.csr import Csr
from gpugraph.linalg.laplacian import EFFORT, Matrix, times, volumes_of
from gpugraph.linalg.panels import WIDTHS
from gpugraph.linalg.solver import Solver
from gpugraph.walks.inverse import Inverse

#: Solving for one column costs about this many dense operations for each entry and node.
SOLVE_COST = 3000
MOST_DENSE_NODES = 8000
#: With weights further apart, a small residual no longer means that small values are right.
EVEN_RANGE = 1e6


class Network:
    """Symmetric rows with their degrees and components."""

    def __init__(self, backend: Backend, links: Csr) -> None:
        self.backend, self.links, self.n = backend, links, links.n_rows
        self.degrees = volumes_of(backend, links)
        self.labels, self.sizes = components_of(backend, links)

    @cached_property
    def _members(self) -> Matrix:
        """A row for each component, that begins with its heaviest node."""
        xp = self.backend.xp
        order = xp.lexsort(xp.stack([-self.degrees, self.labels.astype(np.float64)]))
        starts = self.backend.offsets(self.sizes, self.sizes.size)
        return Matrix(starts, order.astype(np.int32), xp.ones(1), 0, self.n - 1)

    def totals(self, values: Array) -> Array:
        """For each node, the sum over its component."""
        return times(self.backend, self._members, values)[self.labels]

    @cached_property
    def volumes(self) -> Array:
        return self.totals(self.degrees)

    @cached_property
    def is_uneven(self) -> bool:
        weights = self.links.weights
        return float(weights.max()) > EVEN_RANGE * float(weights.min())

    @cached_property
    def _solver(self) -> Solver:
        return Solver(self.backend, self.links)

    def potentials(self, currents: Array, tol: float) -> Array:
        """What uneven weights give has to be checked, so there a solver that stalls gives zeros."""
        try:
            with progress.listening(lambda _: None):
                return self._solver.solve(currents, tol)
        except ConvergenceError:
            if not self.is_uneven:
                raise
            return self.backend.xp.zeros(currents.shape)

    def inverse(self) -> Inverse:
        return Inverse(self.backend, self.links, self._members.indices[self._members.indptr[:-1]], True)

    def keep_apart(self, rows: slice, block: Array, value: float) -> None:
        """Set the entries between components, in some rows of a table."""
        if self.sizes.size > 1:
            self.backend.xp.putmask(block, self.labels[rows, None] != self.labels, value)


def prefers_table(backend: Backend, arcs: Csr, columns: int) -> bool:
    """Whether all pairs cost less than solving for this many columns."""
    n = arcs.n_rows
    is_cheaper = n**3 <= SOLVE_COST * (columns + 16) * (n + arcs.indices.size)
    return is_cheaper and n <= MOST_DENSE_NODES and 32 * n * n < backend.free_memory()


def positions(name: str, nodes: Any, names: Array, per_row: int = 1) -> Array:
    """The positions of the nodes with these names, `per_row` to a row, on the host."""
    names, nodes = to_host(names), to_host(nodes)
    if isinstance(nodes, str) or not hasattr(nodes, "__iter__"):
        raise TypeError(f"{name} must be a sequence; got {nodes!r}")
    rows = np.asarray(nodes).tolist() if hasattr(nodes, "shape") else list(nodes)
    if per_row > 1:
        if not all(hasattr(row, "__len__") and not isinstance(row, str) and len(row) == 2 for row in rows):
            raise InputError(f"{name} must be a sequence of pairs of nodes, such as [(0, 1), (0, 2)]")
        rows = [node for row in rows for node in row]
    is_numbered = names.dtype.kind in "iu" and np.array_equal(names, np.arange(names.size))
    if is_numbered and all(type(node) is int and 0 <= node < names.size for node in rows):
        return np.array(rows, np.int64).reshape(-1, per_row)
    places = {node: place for place, node in enumerate(names.tolist())}
    found = np.array([places.get(node, -1) for node in rows], np.int64)
    if (found < 0).any():
        raise InputError(f"{name} has {rows[int(found.argmin())]!r}, which is not a node of the graph")
    return found.reshape(-1, per_row)


def backend_for(g: Graph, name: str | None, all_pairs: bool) -> Backend:
    return g.backend(name, max(EFFORT, g.n_nodes**2 // (g.n_entries + 1) if all_pairs else 0))


def column_runs(count: int) -> Iterator[slice]:
    """As many columns at a time as the solver works on."""
    for start in range(0, count, WIDTHS[-1]):
        progress.report(f"solving, {start:,} of {count:,} columns done")
        yield slice(start, min(start + WIDTHS[-1], count))
