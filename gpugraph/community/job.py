"""What every community method does before and after its search."""

from typing import Any

import numpy as np

from gpugraph import progress
from gpugraph.backend.language import Array
from gpugraph.community.level import Level, first_level
from gpugraph.community.multilevel import Search
from gpugraph.community.partition import Partition
from gpugraph.graph import as_graph
from gpugraph.graph.components import split_groups
from gpugraph.graph.csr import Csr
from gpugraph.graph.labels import encode_for
from gpugraph.options import Salts, real_number


class Job:
    """A graph on a backend, with the options that all methods share, checked."""

    def __init__(self, g: Any, resolution: float, initial: Any, seed: int, backend: str | None) -> None:
        self.resolution = real_number("resolution", resolution, 0)
        self.salts = Salts(seed)
        self.graph = g = as_graph(g)
        self.backend = on = g.backend(backend)
        size = 100 * g.n_nodes + g.n_entries * (28 if g.directed else 8 if g.weighted else 4)
        on.require_memory(size, "finding these communities", "use another backend or a larger machine")
        self.initial = None if initial is None else encode_for(g, "initial", initial, on)
        self.links = g.links(on)
        self.arcs = g.arcs(on)

    def level(self, *, cpm: bool = False, links: Csr | None = None, arcs: Csr | None = None) -> Level:
        """The graph as a first level; or the same edges with the weights of `links` and `arcs`."""
        directed = (arcs or self.arcs) if self.graph.directed else None
        return first_level(
            self.backend, links or self.links, directed, self.graph.n_loops > 0, cpm, self.resolution
        )

    def search(self, level: Level) -> Search:
        return Search(self.backend, level, self.salts, self.initial)

    def singletons(self) -> Array:
        return self.backend.xp.arange(self.graph.n_nodes, dtype=np.int32)

    def partition(self, labels: Array, resolution: float) -> Partition:
        """The result. Communities are split into their connected pieces, which never lowers the objective."""
        progress.report("scoring")
        labels, sizes = split_groups(self.backend, self.links, labels)
        return Partition.of(self.graph, self.backend, labels, sizes, resolution)
