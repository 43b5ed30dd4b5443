"""Motifs that are paths of two links, whose matrices also join the two ends.

Each row is summed twice in a table. The first pass finds its length, so that the matrix can be refused
before it exists, and the counts of the linked pairs, which need both their rows. The second writes it.
"""

from typing import NamedTuple

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import (
    Int64s,
    Table,
    atomic_add,
    int64,
    lane,
    lanes,
    prefetch,
    sync,
    team_add,
    team_max,
    team_sum,
)
from gpugraph.graph.csr import Csr, with_weights
from gpugraph.graph.motifs.accumulator import Draft, end_visits, enter, row_bits, row_table, visit, write_out
from gpugraph.graph.motifs.rows import STEPS_PER_LAUNCH, squad
from gpugraph.graph.motifs.shapes import flipped, matching
from gpugraph.graph.motifs.skeleton import Links, counted_degrees, degree, select, zero_counts
from gpugraph.graph.rearrange import batches, put_in_order

#: Marks a row's own node and its neighbours, above any count of wedges.
_LINKED = 1 << 31


class Plan(NamedTuple):
    """From an end, a link of the kinds `inward` and then one of `ahead`, or of `backward` and `behind`."""

    inward: int
    backward: int
    induced: int
    with_sides: int  # whether a wedge counts for its two links, as well as for its ends
    least: int  # unlinked pairs with fewer wedges are left out
    n: int


def wedge_matrix(
    backend: Backend,
    links: Links,
    steps: tuple[int, int],
    induced: bool,
    job: str,
    with_sides: bool = True,
    least: int = 1,
) -> Csr:
    """The matrix of the wedges whose two `steps`, from one end to the other, are of these kinds."""
    xp, n = backend.xp, links.stops.size
    steps_back = flipped(steps[1]), flipped(steps[0])
    ahead = behind = select(backend, links, matching(steps[1], induced), tagged=False)
    backward = 0
    if steps_back != steps:
        backward, behind = (
            matching(steps_back[0], induced),
            select(backend, links, matching(steps_back[1], induced), tagged=False),
        )
    plan = Plan(matching(steps[0], induced), backward, int(induced), int(with_sides), least, n)
    work, lengths = xp.empty(n, np.int64), xp.empty(n, np.int64)
    _bound_row(backend, n, links, ahead, behind, plan, work, lengths)
    if least == 1:  # finding the exact size of a hopeless matrix could take hours
        _require_room(backend, int(lengths.sum()), job)
    runs, counts = list(batches(backend, work, STEPS_PER_LAUNCH)), zero_counts(backend, links)
    table = row_table(backend, n)
    for first, count in runs:
        _measure_row(backend, count, table, links, ahead, behind, plan, work, counts, lengths, first)
    indptr = backend.offsets(lengths + counted_degrees(backend, links, counts), n)
    size = int(indptr[n])
    _require_room(backend, size, job)
    table, draft = (
        row_table(backend, n),
        Draft(indptr, xp.empty(size, np.int32), xp.empty(size), indptr.copy()),
    )
    for first, count in runs:
        _write_row(backend, count, table, links, ahead, behind, plan, work, counts, draft, first)
    put_in_order(backend, *draft[:3])
    return with_weights(backend, *draft[:3])


def _require_room(backend: Backend, n_entries: int, job: str) -> None:
    advice = "it joins the neighbours of each node in pairs, so drop the largest hubs, or use M1 to M7"
    backend.require_memory(13 * n_entries, f"{job}, with {n_entries:,} entries or more,", advice)


@kernel(width=degree)
def _bound_row(
    v: int, links: Links, ahead: Links, behind: Links, plan: Plan, work: Int64s, least_lengths: Int64s
) -> None:
    total = 0
    most = 0
    centres = 0
    for e in range(links.starts[v] + lane(), links.stops[v], lanes()):
        centre = int64(links.nodes[e])
        kind = links.tags[e] & 3
        ends = ((plan.inward >> kind) & 1) * degree(centre, ahead)
        ends_behind = ((plan.backward >> kind) & 1) * degree(centre, behind)
        total += ends + ends_behind
        centres += int64(ends > 0) + int64(ends_behind > 0)
        most = max(most, max(ends, ends_behind))
    total = team_sum(total)
    most = team_max(most)
    if team_sum(centres) < plan.least:  # the row has no entry, however large a hub it hangs from
        total = 0
        most = 0
    if lane() == 0:
        work[v] = total
        least_lengths[v] = max(most - degree(v, links) - 1, 0)


def _row_work(i: int, links: Links, work: Int64s, first: int) -> int:
    return work[first + i] + degree(first + i, links) + 1


@kernel(width=_row_work)
def _measure_row(
    i: int,
    table: Table,
    links: Links,
    ahead: Links,
    behind: Links,
    plan: Plan,
    work: Int64s,
    counts: Int64s,
    lengths: Int64s,
    first: int,
) -> None:
    """Count the unlinked ends that become entries, and add the row's share to its links' counts."""
    v = first + i
    start = links.starts[v]
    stop = links.stops[v]
    if work[v] == 0:
        return
    bits = row_bits(table, _row_work(i, links, work, first), plan.n)
    if lane() == 0:
        visit(table, bits, v, v, _LINKED)
    for e in range(start + lane(), stop, lanes()):
        visit(table, bits, v, int64(links.nodes[e]), _LINKED)
        prefetch(ahead.nodes, ahead.starts[links.nodes[e]])
    sync()
    length = 0
    for e in range(start + lane() // squad(), stop, lanes() // squad()):
        tag = links.tags[e]
        found = 0
        if (plan.inward >> (tag & 3)) & 1 == 1:
            length, found = _visit_ends(table, bits, length, found, v, int64(links.nodes[e]), ahead, plan)
        if (plan.backward >> (tag & 3)) & 1 == 1:
            length, found = _visit_ends(table, bits, length, found, v, int64(links.nodes[e]), behind, plan)
        if plan.with_sides == 1 and found > 0:
            atomic_add(counts, tag >> 2, found)
    sync()
    for e in range(start + lane(), stop if plan.induced == 0 else start, lanes()):
        if links.nodes[e] > v:  # a functional wedge counts for its ends even if they are linked
            atomic_add(counts, links.tags[e] >> 2, visit(table, bits, v, int64(links.nodes[e]), 0) - _LINKED)
    length = team_sum(length)
    if lane() == 0:
        lengths[v] = length
    end_visits(table, bits)


def _visit_ends(
    table: Table, bits: int, length: int, found: int, v: int, centre: int, ends: Links, plan: Plan
) -> tuple[int, int]:
    """For this lane's share of the wedges from v through `centre`, add the new entries and the instances."""
    for e in range(ends.starts[centre] + (lane() & (squad() - 1)), ends.stops[centre], squad()):
        end = int64(ends.nodes[e])
        held = visit(table, bits, v, end, 1)
        length += int64(held == plan.least - 1)
        found += int64(held < _LINKED) if plan.induced == 1 else int64(end != v)
    return length, found


@kernel(width=_row_work)
def _write_row(
    i: int,
    table: Table,
    links: Links,
    ahead: Links,
    behind: Links,
    plan: Plan,
    work: Int64s,
    counts: Int64s,
    draft: Draft,
    first: int,
) -> None:
    v = first + i
    start = links.starts[v]
    stop = links.stops[v]
    if draft.indptr[v] == draft.indptr[v + 1]:
        return
    bits = row_bits(table, _row_work(i, links, work, first), plan.n)
    for e in range(start + lane() // squad(), stop if work[v] > 0 else start, lanes() // squad()):
        centre = int64(links.nodes[e])
        prefetch(ahead.nodes, ahead.starts[links.nodes[min(e + 2, stop - 1)]])
        if (plan.inward >> (links.tags[e] & 3)) & 1 == 1:
            _count_ends(table, bits, centre, ahead, plan.n)
        if (plan.backward >> (links.tags[e] & 3)) & 1 == 1:
            _count_ends(table, bits, centre, behind, plan.n)
    sync()
    for e in range(start + lane(), stop, lanes()):
        table.sums[enter(table, bits, plan.n, int64(links.nodes[e]))] = -counts[links.tags[e] >> 2]
    if lane() == 0:
        table.sums[enter(table, bits, plan.n, v)] = 0
    sync()
    write_out(table, bits, plan.n, plan.least, draft, v)


def _count_ends(table: Table, bits: int, centre: int, ends: Links, n: int) -> None:
    for e in range(ends.starts[centre] + (lane() & (squad() - 1)), ends.stops[centre], squad()):
        team_add(table.sums, enter(table, bits, n, int64(ends.nodes[e])), 1)
