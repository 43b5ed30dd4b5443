"""How many instances of a motif a set of nodes cuts."""

import math
from typing import Any

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.language import Array
from gpugraph.errors import InputError
from gpugraph.graph import Graph, as_graph
from gpugraph.graph.csr import Csr, entries
from gpugraph.graph.edges import as_column
from gpugraph.graph.motifs import EFFORT, MOTIFS, motif_matrix
from gpugraph.graph.names import positions
from gpugraph.graph.rearrange import keep_entries


def motif_conductance(
    g: Any, motif: str, nodes: Any, *, induced: bool = True, backend: str | None = None
) -> float:
    """The instances with nodes both in and outside a set, over the lesser of the two sides' volumes.

    A side's volume is the number of times that its nodes occur in instances. If one is 0, the result is NaN.
    `nodes` holds the set's node names, or a boolean for each node. For motifs of up to three nodes this is
    the conductance in `motif_adjacency`; for four nodes it lies between 3/4 of that and that.

    >>> bow_tie = Graph.from_edges([0, 0, 1, 2, 2, 3], [1, 2, 2, 3, 4, 4])
    >>> motif_conductance(bow_tie, "triangle", [0, 1])
    0.5
    """
    g = as_graph(g)
    on = g.backend(backend, EFFORT)
    inside, arcs = on.asarray(_as_mask(g, nodes)), g.arcs(on)
    matrix = motif_matrix(on, arcs, g.directed, motif, bool(induced))
    total, size = _total(matrix), MOTIFS[motif]
    # The matrix is symmetric, so the set's columns add up to the same as its rows.
    in_set = inside[matrix.indices]
    volume = float(matrix.weights[in_set].sum() if matrix.weight_mask else in_set.sum())
    del matrix, in_set
    # A motif is connected, so the instances that are not cut are those left once the cut arcs are gone.
    uncut = _total(motif_matrix(on, _uncut_arcs(on, arcs, inside), g.directed, motif, bool(induced)))
    smaller = min(volume, total - volume)
    return (total - uncut) / (size * smaller) if smaller else math.nan


def _total(matrix: Csr) -> float:
    return float(matrix.weights.sum()) if matrix.weight_mask else matrix.indices.size


def _uncut_arcs(backend: Backend, arcs: Csr, inside: Array) -> Csr:
    rows, columns, _ = entries(backend, arcs)
    return keep_entries(backend, arcs, inside[rows] == inside[columns])


def _as_mask(g: Graph, nodes: Any) -> Array:
    if isinstance(nodes, str):
        raise TypeError(
            f"nodes must be a collection of node names, or a boolean for each node; got {nodes!r}"
        )
    column = as_column("nodes", nodes if hasattr(nodes, "shape") else list(nodes))
    if column.dtype == bool:
        if column.size != g.n_nodes:
            raise InputError(f"a mask of nodes needs {g.n_nodes} booleans; got {column.size}")
        return column
    mask = np.zeros(g.n_nodes, bool)
    mask[positions("nodes", column, g.names)] = True
    return mask
