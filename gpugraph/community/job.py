"""What every community method does before and after its search."""

from typing import Any

import numpy as np

from gpugraph import progress
from gpugraph.backend.language import Array
from gpugraph.community.level import Level, first_level
from gpugraph.community.moving import ADOPT, REFINING_SWEEPS, move_nodes
from gpugraph.community.multilevel import Search, resumed_communities
from gpugraph.community.partition import Partition
from gpugraph.graph import as_graph
from gpugraph.graph.components import first_members
from gpugraph.graph.csr import Csr
from gpugraph.graph.labels import encode_for, number_by_size, renumber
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

    def partition(self, labels: Array, resolution: float, level: Level | None = None) -> Partition:
        """The result. Communities are split into their connected pieces, which never lowers the objective.

        Given the `level` that was searched, nodes that this leaves alone join a neighbour if they gain.
        """
        progress.report("scoring")
        on, firsts = self.backend, first_members(self.backend, self.links, labels)
        labels, sizes = number_by_size(firsts)
        if level and int(on.xp.count_nonzero(sizes == 1)) > labels.size - level.n_linked:
            pieces = resumed_communities(on, level.objective, firsts)
            anywhere = on.xp.zeros_like(firsts)
            move_nodes(on, level, pieces, ADOPT, anywhere, self.salts.draw(), 0.0, REFINING_SWEEPS)
            labels, sizes, _ = renumber(labels[pieces.labels], sizes.size)
        return Partition.of(self.graph, on, labels, sizes, resolution)
