"""The rows among some of a graph's nodes."""

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import Array, Int32s, Int64s, lane, lanes
from gpugraph.graph.csr import Csr, row_length


def induced(backend: Backend, csr: Csr, nodes: Array) -> Csr:
    """The subgraph on `nodes`, which ascend. Apart from one array of n, its cost is that of their rows."""
    if nodes.size == csr.n_rows:
        return csr
    starts, columns, weights, mask = reordered(backend, csr, nodes)
    kept = columns >= 0
    return Csr(
        backend.offsets(kept, kept.size)[starts], columns[kept], weights[kept] if mask else weights, mask
    )


def reordered(backend: Backend, csr: Csr, nodes: Array) -> Csr:
    """The rows of `nodes`, numbered in that order. Columns need not ascend, and are -1 for other nodes."""
    xp = backend.xp
    numbers = xp.full(csr.n_rows, -1, np.int32)
    numbers[nodes] = xp.arange(nodes.size, dtype=np.int32)
    indptr = backend.offsets(xp.diff(csr.indptr)[nodes], nodes.size)
    size = int(indptr[-1])
    moved = Csr(
        indptr, xp.empty(size, np.int32), xp.empty(size) if csr.weight_mask else csr.weights, csr.weight_mask
    )
    _move_row(backend, nodes.size, nodes.astype(np.int64, copy=False), numbers, csr, moved)
    return moved


def listed_row_length(i: int, nodes: Int64s, csr: Csr) -> int:
    return row_length(nodes[i], csr)


@kernel(width=listed_row_length)
def _move_row(i: int, nodes: Int64s, numbers: Int32s, csr: Csr, moved: Csr) -> None:
    shift = csr.indptr[nodes[i]] - moved.indptr[i]
    for e in range(moved.indptr[i] + lane(), moved.indptr[i + 1], lanes()):
        moved.indices[e] = numbers[csr.indices[e + shift]]
        if csr.weight_mask != 0:
            moved.weights[e] = csr.weights[e + shift]
