"""Motifs that are paths of two links, whose matrices also join the two ends.

Each row is summed twice in a table. The first pass finds its length, so that the matrix can be refused
before it exists, and the counts of the linked pairs, which need both their rows. The second writes it.
"""

from typing import NamedTuple

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import (
    Float64s,
    Int32s,
    Int64s,
    Table,
    atomic_add,
    float64,
    int32,
    int64,
    lane,
    lanes,
    on_cpu,
    pick,
    sync,
    team_add,
    team_max,
    team_sum,
)
from gpugraph.backend.table import STAGE, table_bits, table_extent, take
from gpugraph.graph.csr import Csr, with_weights
from gpugraph.graph.motifs.rows import STEPS_PER_LAUNCH, add, batches, look_up, put_in_order, squad
from gpugraph.graph.motifs.shapes import flipped, matching
from gpugraph.graph.motifs.skeleton import Links, counted_degrees, degree, select, zero_counts

#: A table's sum for a row's own node or a neighbour is its wedges, less (1 + the pair's count) << SHIFT.
SHIFT = 31
_DIGIT_BITS = STAGE.bit_length() - 1


class Plan(NamedTuple):
    """From an end, a link of the kinds `inward` and then one of `ahead`, or of `backward` and `behind`."""

    inward: int
    backward: int
    induced: int
    with_sides: int  # whether a wedge counts for its two links, as well as for its ends
    least: int  # unlinked pairs with fewer wedges are left out
    n: int


class Draft(NamedTuple):
    indptr: Int64s
    indices: Int32s
    weights: Float64s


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
    ahead = behind = select(backend, links, matching(steps[1], induced))
    backward = 0
    if steps_back != steps:
        backward, behind = (
            matching(steps_back[0], induced),
            select(backend, links, matching(steps_back[1], induced)),
        )
    plan = Plan(matching(steps[0], induced), backward, int(induced), int(with_sides), least, n)
    work, lengths = xp.empty(n, np.int64), xp.empty(n, np.int64)
    _bound_row(backend, n, links, ahead, behind, plan, work, lengths)
    if least == 1:  # finding the exact size of a hopeless matrix could take hours
        _require_room(backend, int(lengths.sum()), job)
    table, counts = backend.table(int(work.max()), n), zero_counts(backend, links)

    def sum_rows(draft: Draft, writes: int) -> None:
        for first, count in batches(backend, work, STEPS_PER_LAUNCH):
            _sum_row(
                backend, count, table, links, ahead, behind, plan, work, counts, lengths, draft, writes, first
            )

    sum_rows(Draft(work, links.nodes, xp.empty(1)), 0)
    indptr = backend.offsets(lengths + counted_degrees(backend, links, counts), n)
    size = int(indptr[n])
    _require_room(backend, size, job)
    draft = Draft(indptr, xp.empty(size, np.int32), xp.empty(size))
    lengths[:] = 0
    sum_rows(draft, 1)
    put_in_order(backend, *draft)
    return with_weights(backend, *draft)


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
    if lane() == 0:
        work[v] = total + degree(v, links) + 1
        least_lengths[v] = max(most - degree(v, links) - 1, 0)


def _row_work(i: int, work: Int64s, first: int) -> int:
    return work[first + i]


@kernel(width=_row_work)
def _sum_row(
    i: int,
    table: Table,
    links: Links,
    ahead: Links,
    behind: Links,
    plan: Plan,
    work: Int64s,
    counts: Int64s,
    lengths: Int64s,
    draft: Draft,
    writes: int,
    first: int,
) -> None:
    v = first + i
    start = links.starts[v]
    stop = links.stops[v]
    bits = table_bits(table, min(work[v], plan.n))
    used = 0
    if lane() == 0:
        used, _ = add(table, bits, used, v, -(1 << SHIFT))
    for e in range(start + lane(), stop, lanes()):
        known = counts[links.tags[e] >> 2] if writes == 1 else 0
        used, _ = add(table, bits, used, int64(links.nodes[e]), -((known + 1) << SHIFT))
    sync()
    has_wedges = work[v] > stop - start + 1
    for e in range(start + lane() // squad(), stop if has_wedges else start, lanes() // squad()):
        tag = links.tags[e]
        found = 0
        if (plan.inward >> (tag & 3)) & 1 == 1:
            used, found = _add_ends(table, bits, used, found, v, int64(links.nodes[e]), ahead, plan)
        if (plan.backward >> (tag & 3)) & 1 == 1:
            used, found = _add_ends(table, bits, used, found, v, int64(links.nodes[e]), behind, plan)
        if plan.with_sides > writes and found > 0:
            atomic_add(counts, tag >> 2, found)
    sync()
    if writes == 1:
        _write_row(table, bits, used, v, plan, lengths, draft)
        return
    if plan.induced == 0:
        for e in range(start + lane(), stop, lanes()):
            if links.nodes[e] > v:
                closed = look_up(table, bits, int64(links.nodes[e])) & ((1 << SHIFT) - 1)
                atomic_add(counts, links.tags[e] >> 2, closed)
        sync()
    length = 0
    for slot in range(lane(), table_extent(bits, used), lanes()):
        _, total = take(table, bits, slot)
        length += int64(total >= plan.least)
    length = team_sum(length)
    if lane() == 0:
        lengths[v] = length


def _add_ends(
    table: Table, bits: int, used: int, found: int, v: int, centre: int, ends: Links, plan: Plan
) -> tuple[int, int]:
    """Count this lane's share of the wedges from v through `centre`. Also adds the instances to `found`."""
    for e in range(ends.starts[centre] + (lane() & (squad() - 1)), ends.stops[centre], squad()):
        end = int64(ends.nodes[e])
        used, held = add(table, bits, used, end, 1)
        found += int64(held >= 0) if plan.induced == 1 else int64(end != v)
    return used, found


def _write_row(table: Table, bits: int, used: int, v: int, plan: Plan, lengths: Int64s, draft: Draft) -> None:
    origin = draft.indptr[v]
    if on_cpu():
        used = _order_slots(table, bits, used, plan, draft.indices, origin)
    for slot in range(lane(), table_extent(bits, used), lanes()):
        u, total = take(table, bits, slot)
        if _is_entry(total, plan):
            place = origin + (slot if on_cpu() else team_add(lengths, v, 1))
            draft.indices[place] = int32(u)
            draft.weights[place] = float64(pick(total < 0, -(total >> SHIFT) - 1, total))


def _is_entry(total: int, plan: Plan) -> bool:
    return total >= plan.least or total < -(1 << SHIFT)


def _order_slots(table: Table, bits: int, used: int, plan: Plan, spare: Int32s, origin: int) -> int:
    """Cut a CPU's list of slots down to the entries, and radix-sort it while the row is in the cache."""
    kept = 0
    for i in range(used):
        slot = int64(table.slots[STAGE + i])
        if _is_entry(table.sums[slot], plan):
            table.slots[STAGE + kept] = int32(slot)
            kept += 1
        else:
            _, _ = take(table, bits, i)
    shift = 0
    while kept > 1 and (plan.n - 1) >> shift > 0:
        for digit in range(STAGE):
            table.slots[digit] = int32(0)
        for i in range(kept):
            spare[origin + i] = table.slots[STAGE + i]
            digit = _digit(table, bits, int64(spare[origin + i]), shift)
            table.slots[digit] = int32(int64(table.slots[digit]) + 1)
        place = STAGE
        for digit in range(STAGE):
            size = int64(table.slots[digit])
            table.slots[digit] = int32(place)
            place += size
        for i in range(kept):
            slot = int64(spare[origin + i])
            digit = _digit(table, bits, slot, shift)
            place = int64(table.slots[digit])
            table.slots[digit] = int32(place + 1)
            table.slots[place] = int32(slot)
        shift += _DIGIT_BITS
    return kept


def _digit(table: Table, bits: int, slot: int, shift: int) -> int:
    return ((slot if bits == 0 else int64(table.keys[slot]) - 1) >> shift) & (STAGE - 1)
