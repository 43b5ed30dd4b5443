"""A graph as motifs see it: the pairs of distinct nodes that are linked, and in which directions."""

from typing import NamedTuple

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import (
    Array,
    Float64s,
    Int32s,
    Int64s,
    float64,
    int32,
    int64,
    lane,
    lanes,
    pick,
    team_sum,
)
from gpugraph.graph.csr import Csr, place_of, row_length, with_weights
from gpugraph.graph.motifs.shapes import MUTUAL
from gpugraph.graph.rearrange import Incoming, incoming_arcs, without_loops

_PAST_THE_END = 1 << 32


class Links(NamedTuple):
    """Ascending rows with gaps between them.

    A tag is 4 times the pair's number, which is the same from both ends, plus the pair's kind.
    """

    starts: Int64s
    stops: Int64s
    nodes: Int32s
    tags: Int64s
    n_numbers: int


def degree(v: int, links: Links) -> int:
    return links.stops[v] - links.starts[v]


def skeleton_of(backend: Backend, arcs: Csr, directed: bool) -> Links:
    """Every linked pair, from both ends. Its number is the position of its first arc."""
    xp, n, m = backend.xp, arcs.n_rows, arcs.indices.size
    if not directed:
        arcs = without_loops(backend, arcs)
        tags = xp.empty_like(arcs.indices, np.int64)
        _tag_edges(backend, n, arcs, tags)
        return Links(arcs.indptr, arcs.indptr[1:], arcs.indices, tags, m)
    incoming = incoming_arcs(backend, arcs)
    links = Links(
        arcs.indptr + incoming.indptr,
        xp.empty(n, np.int64),
        xp.empty(2 * m, np.int32),
        xp.empty(2 * m, np.int64),
        m,
    )
    _merge_directions(backend, n, arcs, incoming, links)
    return links


def select(backend: Backend, links: Links, kinds: int, upward: bool = False, tagged: bool = True) -> Links:
    """The links whose kind is in a set; if `upward`, each from its end of lower degree only."""
    xp = backend.xp
    tags = xp.empty_like(links.tags) if tagged else links.tags
    chosen = links._replace(stops=xp.empty_like(links.stops), nodes=xp.empty_like(links.nodes), tags=tags)
    _select_links(backend, links.stops.size, links, kinds, int(upward), int(tagged), chosen)
    return chosen


def zero_counts(backend: Backend, links: Links) -> Array:
    """A count for each pair's number."""
    return backend.xp.zeros(links.n_numbers, np.int64)


def counted_degrees(backend: Backend, links: Links, counts: Array) -> Array:
    """How many of each node's links have a count."""
    lengths = backend.xp.empty(links.stops.size, np.int64)
    _count_counted(backend, lengths.size, links, counts, lengths)
    return lengths


def matrix_of(backend: Backend, links: Links, counts: Array) -> Csr:
    """The symmetric matrix of the counts."""
    n = links.stops.size
    indptr = backend.offsets(counted_degrees(backend, links, counts), n)
    size = int(indptr[n])
    indices, weights = backend.xp.empty(size, np.int32), backend.xp.empty(size)
    _write_counted(backend, n, links, counts, indptr, indices, weights)
    return with_weights(backend, indptr, indices, weights)


@kernel(width=row_length)
def _tag_edges(v: int, csr: Csr, tags: Int64s) -> None:
    for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
        u = int64(csr.indices[e])
        tags[e] = 4 * (e if v < u else place_of(csr, u, v)) + MUTUAL


@kernel()
def _merge_directions(v: int, csr: Csr, incoming: Incoming, links: Links) -> None:
    i = csr.indptr[v]
    j = incoming.indptr[v]
    last_out = csr.indptr[v + 1]
    last_in = incoming.indptr[v + 1]
    place = links.starts[v]
    while i < last_out or j < last_in:
        target = int64(csr.indices[i]) if i < last_out else _PAST_THE_END
        source = int64(incoming.sources[j]) if j < last_in else _PAST_THE_END
        arc_in = incoming.arcs[j] if j < last_in else 0
        leaves = int64(target <= source)
        enters = int64(source <= target)
        u = min(target, source)
        links.nodes[place] = int32(u)
        links.tags[place] = 4 * pick(enters > (leaves & int64(v < u)), arc_in, i) + 2 * enters + leaves
        place += int64(u != v)
        i += leaves
        j += enters
    links.stops[v] = place


@kernel()
def _select_links(v: int, links: Links, kinds: int, upward: int, tagged: int, chosen: Links) -> None:
    place = links.starts[v]
    own = _rank(links, v)
    for e in range(links.starts[v], links.stops[v]):
        u = links.nodes[e]
        tag = links.tags[e]
        chosen.nodes[place] = u
        if tagged == 1:
            chosen.tags[place] = tag
        place += (kinds >> (tag & 3)) & (int64(_rank(links, int64(u)) > own) if upward == 1 else 1)
    chosen.stops[v] = place


def _rank(links: Links, v: int) -> int:
    return ((links.starts[v + 1] - links.starts[v]) << 31) + v


@kernel(width=degree)
def _count_counted(v: int, links: Links, counts: Int64s, lengths: Int64s) -> None:
    length = 0
    for e in range(links.starts[v] + lane(), links.stops[v], lanes()):
        length += int64(counts[links.tags[e] >> 2] > 0)
    length = team_sum(length)
    if lane() == 0:
        lengths[v] = length


@kernel()
def _write_counted(
    v: int, links: Links, counts: Int64s, indptr: Int64s, indices: Int32s, weights: Float64s
) -> None:
    place = indptr[v]
    stop = indptr[v + 1]
    e = links.starts[v]
    while place < stop:
        count = counts[links.tags[e] >> 2]
        indices[place] = links.nodes[e]
        weights[place] = float64(count)
        place += int64(count > 0)
        e += 1
