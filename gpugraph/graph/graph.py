"""The immutable graph that every method takes."""

from functools import cached_property
from typing import Any

import numpy as np

from gpugraph.backend import Backend, backend_of, choose, is_on_device
from gpugraph.backend.language import Array
from gpugraph.errors import InputError
from gpugraph.graph.compress import links_of
from gpugraph.graph.convert import Weight, convert
from gpugraph.graph.csr import Csr, entries, loop_weights, upper_half
from gpugraph.graph.edges import Parts, from_ids
from gpugraph.options import whole_number


class Graph:
    """An immutable graph whose weights are affinities: larger means closer.

    Parameters
    ----------
    data
        A SciPy or CuPy sparse or dense matrix, a data frame of edges, or a NetworkX or igraph graph.
        It is copied. CuPy data stays on the device, and so do the results computed from it.
    directed
        By default a matrix is directed if it is asymmetric, a graph object says for itself, and a data
        frame is undirected.
    weight
        The column or edge attribute that holds the weights, or False to ignore weights.

    Examples
    --------
    >>> Graph([[0, 2], [2, 1]])
    Graph(2 nodes, 2 edges, undirected, weighted)
    """

    def __init__(self, data: Any, *, directed: bool | None = None, weight: Weight = None) -> None:
        if isinstance(data, Graph):
            if directed not in (None, data.directed) or weight is not None:
                raise InputError("a Graph cannot be changed; build another from its to_scipy()")
            data = data._parts
        self._parts: Parts = data if isinstance(data, Parts) else convert(data, directed, weight)
        self._copies: dict[tuple[str, bool], Csr] = {}
        for array in (*self._parts.csr[:3], self._parts.names):
            if isinstance(array, np.ndarray):
                array.flags.writeable = False
        if self.weighted:
            with np.errstate(over="ignore"):
                if not float(self._parts.csr.weights.sum()) < 1e307:
                    raise InputError("the weights add up to more than 1e307; scale them down")

    @classmethod
    def from_edges(
        cls, src: Any, dst: Any, weights: Any = None, n_nodes: int | None = None, directed: bool = False
    ) -> "Graph":
        """The graph with an edge from each of `src` to the matching one of `dst`.

        Integers are positions, from 0 to `n_nodes` - 1 or to the largest. Anything else is a name, and so
        are integers too sparse to be positions (the largest is above 64 plus 8 times the number of
        edges) when `n_nodes` is not given. Repeated edges add up, and an edge of weight 0 is no edge. If
        every edge stands in both directions with equal weight, an undirected graph counts each once.

        >>> Graph.from_edges(["a", "b"], ["b", "c"]).names.tolist()
        ['a', 'b', 'c']
        """
        n_nodes = None if n_nodes is None else whole_number("n_nodes", n_nodes, 0)
        return cls(from_ids(src, dst, weights, n_nodes, bool(directed)))

    @property
    def n_nodes(self) -> int:
        return self._parts.csr.n_rows

    @property
    def n_entries(self) -> int:
        """The stored entries: an undirected edge has two, an arc or a loop one."""
        return self._parts.csr.indices.size

    @property
    def n_edges(self) -> int:
        return self.n_entries if self.directed else (self.n_entries + self.n_loops) // 2

    @property
    def n_loops(self) -> int:
        return self._loops[0]

    @cached_property
    def total_weight(self) -> float:
        """The sum of the weights, each edge once."""
        stored = float(self._parts.csr.weights.sum()) if self.weighted else float(self.n_entries)
        return stored if self.directed else stored - (stored - self._loops[1]) / 2

    @property
    def directed(self) -> bool:
        return self._parts.directed

    @property
    def weighted(self) -> bool:
        """Whether any weight differs from 1."""
        return bool(self._parts.csr.weight_mask)

    @property
    def names(self) -> Array:
        """The nodes' names in node order; their positions if they were given none."""
        return self.home.xp.arange(self.n_nodes) if self._parts.names is None else self._parts.names

    def edges(self) -> tuple[Array, Array, Array]:
        """Each edge once, as positions `src` and `dst` and a weight, sorted; `src <= dst` if undirected."""
        home = self.home
        if not self.directed:
            src, dst, weights = entries(home, upper_half(home, self.arcs(home)))
        else:  # copies, since a caller may change them
            src, dst, weights = entries(home, self.arcs(home))
            dst, weights = dst.copy(), None if weights is None else weights.copy()
        return src, dst, home.xp.ones(src.size) if weights is None else weights

    def to_scipy(self) -> Any:
        """The adjacency matrix as a new `scipy.sparse.csr_array`, with loop weights on the diagonal."""
        from scipy.sparse import csr_array

        csr = self._parts.csr.moved_to(choose("cpu", 0))
        weights = csr.weights.copy() if self.weighted else np.ones(self.n_entries)
        kind = np.int32 if self.n_entries < 2**31 else np.int64
        return csr_array((weights, csr.indices.astype(kind), csr.indptr.astype(kind)), (self.n_nodes,) * 2)

    @property
    def description(self) -> str:
        kind = ("directed" if self.directed else "undirected") + (", weighted" if self.weighted else "")
        return f"{self.n_nodes:,} nodes, {self.n_edges:,} edges, {kind}"

    def __repr__(self) -> str:
        return f"Graph({self.description})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Graph, (self._parts,)

    # What methods use.

    @property
    def home(self) -> Backend:
        """The processor that holds the graph, and that results are returned on."""
        return backend_of(self._parts.csr.indptr, self.n_entries)

    def backend(self, name: str | None, effort: int = 1) -> Backend:
        """The backend that `backend=` stands for, given a method's work on an entry relative to Louvain's."""
        return choose(name, self.n_entries * effort, self._parts.csr.indptr)

    def arcs(self, backend: Backend) -> Csr:
        """The rows of the adjacency matrix on `backend`, moved there once."""
        if backend.place == "host" and not is_on_device(self._parts.csr.indptr):
            return self._parts.csr
        if (backend.place, False) not in self._copies:
            self._copies[backend.place, False] = self._parts.csr.moved_to(backend)
        return self._copies[backend.place, False]

    def links(self, backend: Backend) -> Csr:
        """Symmetric rows on `backend`, in which opposite arcs are added together."""
        if not self.directed:
            return self.arcs(backend)
        if (backend.place, True) not in self._copies:
            self._copies[backend.place, True] = links_of(backend, self.arcs(backend))
        return self._copies[backend.place, True]

    @cached_property
    def _loops(self) -> tuple[int, float]:
        weights = loop_weights(self.home, self.arcs(self.home))
        return int(self.home.xp.count_nonzero(weights)), float(weights.sum())


def as_graph(data: Any) -> Graph:
    return data if isinstance(data, Graph) else Graph(data)
