"""Nodes that do not fit their community. Loops play no part, and high scores are the odd ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gpugraph.backend import to_host
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import Array, Float64s, Int32s, Table, float64, lane, lanes, sync, team_max
from gpugraph.backend.table import Rows, row_size, table_bits, table_extent, take, tally
from gpugraph.community import EcgPartition
from gpugraph.community.votes import reweigh
from gpugraph.graph import as_graph
from gpugraph.graph.compress import links_of
from gpugraph.graph.csr import Csr
from gpugraph.graph.labels import encode_for
from gpugraph.graph.rearrange import without_loops
from gpugraph.metrics.quality import weigh_rows
from gpugraph.table import Tabular


def cada(g: Any, labels: Any, *, backend: str | None = None) -> Array:
    """Each node's neighbours over the most that one community holds (Helling, Scholtes and Takes, 2018).

    It runs from 1, also for an isolated node, to the degree. Weights and directions are ignored.

    >>> cada([[0, 1, 1], [1, 0, 0], [1, 0, 0]], ["a", "a", "b"]).tolist()
    [2.0, 1.0, 1.0]
    """
    g = as_graph(g)
    on = g.backend(backend)
    codes, links, scores = encode_for(g, "labels", labels, on), g.links(on), on.xp.ones(g.n_nodes)
    links = without_loops(on, links) if g.n_loops else links
    if links.indices.size:
        table = on.table(int(on.xp.diff(links.indptr).max()), int(codes.max()) + 1)
        rows = Rows(links.indptr, links.indices, on.xp.ones(1, np.int64), 0)
        _score_spread(on, g.n_nodes, table, rows, codes, scores)
    return g.home.asarray(scores)


@kernel(width=row_size)
def _score_spread(v: int, table: Table, rows: Rows, labels: Int32s, scores: Float64s) -> None:
    bits = table_bits(table, row_size(v, rows))
    start = rows.indptr[v] + lane()
    used, _ = tally(table, bits, 0, rows, start, rows.indptr[v + 1], lanes(), 0, labels, -1, table.sums, 0)
    sync()
    most = 0
    for i in range(lane(), table_extent(bits, used), lanes()):
        _, count = take(table, bits, i)
        most = max(most, count)
    most = team_max(most)
    if lane() == 0 and most > 0:
        scores[v] = float64(row_size(v, rows)) / float64(most)


@dataclass(frozen=True, eq=False, repr=False)
class OutlierScores(Tabular):
    """Two scores a node, from 0 to 1, and 0 for an isolated one.

    Attributes
    ----------
    overall
        One less the mean of ECG's weight W over its edges. Outside the 2-core it is 1 - `min_weight`.
    community
        The share of its W that leaves its community.
    """

    overall: Array
    community: Array
    names: Array

    def columns(self) -> dict[str, Array]:
        columns = {"node": self.names, "overall": self.overall, "community": self.community}
        return {name: to_host(cells) for name, cells in columns.items()}

    def __repr__(self) -> str:
        return f"OutlierScores({self.overall.size:,} nodes)"


def outlier_scores(result: EcgPartition) -> OutlierScores:
    """How loosely each node is held, by the weights W of a result of `ecg`."""
    if not isinstance(result, EcgPartition):
        raise TypeError(f"outlier_scores takes a result of ecg; got {type(result).__name__}")
    g, on = result._graph, result._graph.home

    def weigh(arcs: Csr) -> tuple[Array, Array]:
        links = links_of(on, arcs) if g.directed else arcs
        return weigh_rows(on, links, result.labels, 0)

    arcs, _ = reweigh(on, g.arcs(on), result._votes, use_weights=False, directed=g.directed)
    inside, total = weigh(arcs)
    _, degrees = weigh(arcs._replace(weights=on.xp.ones(1), weight_mask=0))
    community = (total - inside) / on.xp.where(degrees > 0, total, 1.0)
    return OutlierScores((degrees - total) / on.xp.maximum(degrees, 1.0), community, g.names)
