"""A graph as an electrical network, and the nodes that callers ask about."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from gpugraph import progress
from gpugraph.backend import Backend
from gpugraph.backend.language import Array
from gpugraph.errors import ConvergenceError
from gpugraph.graph import Graph
from gpugraph.graph.components import components_of
from gpugraph.graph.csr import Csr
from gpugraph.linalg.laplacian import EFFORT, Matrix, membership, times, volumes_of
from gpugraph.linalg.panels import WIDTHS
from gpugraph.linalg.solver import Solver
from gpugraph.walks.elimination import ENTRY_COST
from gpugraph.walks.inverse import Inverse

#: Solving for one column costs about this many dense operations for each node, and for each entry.
SOLVE_COSTS = 25_000, 100
MOST_DENSE_NODES = 8000
#: With weights further apart, a small residual no longer means that small values are right.
EVEN_RANGE = 1e6


class Network:
    """Symmetric rows with their degrees and components."""

    def __init__(self, backend: Backend, links: Csr) -> None:
        self.backend, self.links, self.n = backend, links, links.n_rows
        self.degrees = volumes_of(backend, links)
        self.labels, self.sizes = components_of(backend, links)
        self._solver: Solver | None = None

    @cached_property
    def _members(self) -> Matrix:
        return membership(self.backend, self.labels, self.sizes)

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

    def potentials(self, currents: Array, tol: float) -> Array:
        """What uneven weights give has to be checked, so there a solver that stalls gives zeros."""
        try:
            with progress.listening(lambda _: None):
                if self._solver is None:
                    components = self.labels, self.sizes
                    self._solver = Solver(self.backend, self.links, None, currents.shape[1], components)
                return self._solver.solve(currents, tol)
        except ConvergenceError:
            if not self.is_uneven:
                raise
            return self.backend.xp.zeros(currents.shape)

    def inverse(self) -> Inverse:
        """Grounded at the heaviest node of each component."""
        xp = self.backend.xp
        order = xp.lexsort(xp.stack([-self.degrees, self.labels.astype(np.float64)]))
        return Inverse(self.backend, self.links, order[self._members.indptr[:-1]].astype(np.int32), True)

    def keep_apart(self, rows: slice, block: Array, value: float) -> None:
        """Set the entries between components, in some rows of a table."""
        if self.sizes.size > 1:
            self.backend.xp.putmask(block, self.labels[rows, None] != self.labels, value)


def prefers_table(backend: Backend, arcs: Csr, columns: int) -> bool:
    """Whether all pairs cost less than solving for this many columns."""
    n = arcs.n_rows
    solve = SOLVE_COSTS[0] * n + SOLVE_COSTS[1] * arcs.indices.size
    is_cheaper = n**3 + ENTRY_COST * arcs.indices.size <= (columns + 16) * solve
    return is_cheaper and n <= MOST_DENSE_NODES and 32 * n * n < backend.free_memory()


def backend_for(g: Graph, name: str | None, all_pairs: bool) -> Backend:
    return g.backend(name, max(EFFORT, g.n_nodes**2 // (g.n_entries + 1) if all_pairs else 0))


def column_runs(count: int) -> Iterator[slice]:
    """As many columns at a time as the solver works on."""
    for start in range(0, count, WIDTHS[-1]):
        progress.report(f"solving, {start:,} of {count:,} columns done")
        yield slice(start, min(start + WIDTHS[-1], count))
