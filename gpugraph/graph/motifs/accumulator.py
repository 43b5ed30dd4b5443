"""Summing one row of a sparse product, and writing it out.

A GPU uses its team's hash table, and leaves the row unsorted. A CPU has a sum for every column, followed by
a bit for each column in use and a bit for each word of those, from which it reads the row in order.
"""

from typing import NamedTuple

from gpugraph.backend import Backend
from gpugraph.backend.language import (
    Float64s,
    Int32s,
    Int64s,
    Table,
    float64,
    int32,
    lane,
    lanes,
    on_cpu,
    pick,
    team_add,
)
from gpugraph.backend.table import clear, slot_of, table_bits, take
from gpugraph.graph.motifs.rows import count_bits


class Draft(NamedTuple):
    indptr: Int64s
    indices: Int32s
    weights: Float64s
    cursors: Int64s  # at first a copy of `indptr`


def row_table(backend: Backend, n: int) -> Table:
    size = n + n // 32 + 8
    return backend.table(size, size)


def row_bits(table: Table, most_columns: int, n: int) -> int:
    return 0 if on_cpu() else table_bits(table, min(most_columns, n))


def visit(table: Table, bits: int, row: int, column: int, amount: int) -> int:
    """Add to a column's sum, which stays below 2**32, and return what it was.

    A CPU stamps each sum with its row instead of clearing it, so the table is of no other use afterwards.
    """
    if not on_cpu():
        return team_add(table.sums, slot_of(table, bits, column), amount)
    stamped = table.sums[column]
    held = pick(stamped >> 32 == row, stamped & 0xFFFFFFFF, 0)
    table.sums[column] = (row << 32) + held + amount
    return held


def end_visits(table: Table, bits: int) -> None:
    if not on_cpu():
        clear(table, bits, 0)


def enter(table: Table, bits: int, n: int, column: int) -> int:
    """The slot of a column's sum, for `write_out`."""
    if not on_cpu():
        return slot_of(table, bits, column)
    table.sums[n + (column >> 6)] |= 1 << (column & 63)
    table.sums[_summary(n) + (column >> 12)] |= 1 << ((column >> 6) & 63)
    return column


def write_out(table: Table, bits: int, n: int, least: int, draft: Draft, row: int) -> None:
    """Empty the table into a row: the sums from `least` up, and the negative ones, negated."""
    if not on_cpu():
        for slot in range(lane(), 1 << bits, lanes()):
            column, total = take(table, bits, slot)
            if total >= least or total < 0:
                _write(draft, team_add(draft.cursors, row, 1), column, total)
        return
    place = draft.indptr[row]
    for block in range((n >> 12) + 1):
        if table.sums[_summary(n) + block] == 0:
            continue
        words = _pop(table, _summary(n) + block)
        while words != 0:
            word = (block << 6) + _lowest_bit(words)
            words &= words - 1
            columns = _pop(table, n + word)
            while columns != 0:
                column = (word << 6) + _lowest_bit(columns)
                columns &= columns - 1
                total = _pop(table, column)
                if total >= least or total < 0:
                    _write(draft, place, column, total)
                    place += 1


def _summary(n: int) -> int:
    return n + (n >> 6) + 1


def _lowest_bit(word: int) -> int:
    return count_bits(~word & (word - 1))


def _pop(table: Table, slot: int) -> int:
    held = table.sums[slot]
    table.sums[slot] = 0
    return held


def _write(draft: Draft, place: int, column: int, total: int) -> None:
    draft.indices[place] = int32(column)
    draft.weights[place] = float64(max(total, -total))
