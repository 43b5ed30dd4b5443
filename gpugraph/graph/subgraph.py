"""The rows among some of a graph's nodes."""

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import Array, Int64s, lane, lanes
from gpugraph.graph.csr import Csr, row_length


def induced(backend: Backend, csr: Csr, nodes: Array) -> Csr:
    """The subgraph on `nodes`, which ascend. Apart from one array of n, its cost is that of their rows."""
    xp = backend.xp
    if nodes.size == csr.n_rows:
        return csr
    numbers = xp.full(csr.n_rows, -1, np.int32)
    numbers[nodes] = xp.arange(nodes.size, dtype=np.int32)
    starts = backend.offsets(xp.diff(csr.indptr)[nodes], nodes.size)
    places = xp.empty(int(starts[-1]), np.int64)
    _list_entries(backend, nodes.size, nodes.astype(np.int64, copy=False), csr, starts, places)
    columns = numbers[csr.indices[places]]
    kept = columns >= 0
    weights = csr.weights[places[kept]] if csr.weight_mask else csr.weights
    return Csr(backend.offsets(kept, kept.size)[starts], columns[kept], weights, csr.weight_mask)


def listed_row_length(i: int, nodes: Int64s, csr: Csr) -> int:
    return row_length(nodes[i], csr)


@kernel(width=listed_row_length)
def _list_entries(i: int, nodes: Int64s, csr: Csr, starts: Int64s, places: Int64s) -> None:
    for j in range(lane(), starts[i + 1] - starts[i], lanes()):
        places[starts[i] + j] = csr.indptr[nodes[i]] + j
