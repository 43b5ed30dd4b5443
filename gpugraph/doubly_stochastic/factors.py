"""Arrays of n rows and k columns, kept as stacks of panels whose spare columns are zero."""

from typing import Any, NamedTuple

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.kernel import panel_kernel
from gpugraph.backend.language import Array, Panel, Panel64, Reals, float64, real, widen
from gpugraph.linalg import panels
from gpugraph.linalg.laplacian import Matrix, transfer
from gpugraph.linalg.panels import CHUNK, n_chunks

_WIDEST = panels.WIDTHS[-1]


class Layout(NamedTuple):
    n: int
    k: int
    width: int


def place(layout: Layout, v: int, c: int) -> int:
    """Where a stack holds column c of row v."""
    within = c & (_WIDEST - 1)
    return (c - within) * layout.n + v * layout.width + within


class Space:
    """What is done to such arrays. Results of k or k by k numbers are 64 bits, and stay on the processor."""

    def __init__(self, backend: Backend, n: int, k: int, precision: Any) -> None:
        self.backend, self.xp, self.precision = backend, backend.xp, precision
        self.n, self.k, self.width = self.layout = Layout(n, k, panels.width_for(k))
        self.panels = range(-(-k // self.width))
        self.ones = self.xp.ones(n, precision)

    def empty(self, rows: int | None = None) -> Array:
        return self.backend.panel((len(self.panels), rows or self.n, self.width), self.precision)

    def copy(self, x: Array) -> Array:
        return panels.converted(self.backend, x, self.precision)

    def stacked(self, columns: Array) -> Array:
        """Any number of rows of k columns, as a stack."""
        stack = self.empty(len(columns))
        stack[-1] = 0
        for j in self.panels:
            part = columns[:, j * self.width : (j + 1) * self.width]
            stack[j, :, : part.shape[1]] = part
        return stack

    def columns(self, parts: Any) -> Array:
        """The reverse of `stacked`."""
        kept = [parts[j][..., : self.k - j * self.width] for j in self.panels]
        return self.xp.concatenate(kept, axis=-1).astype(np.float64, copy=False)

    def gram(self, x: Array) -> Array:
        """X'X."""
        even = self.k + self.k % 2
        parts = [panels.inner_products(self.backend, x, even, self.ones, x[j]) for j in self.panels]
        return self.columns(parts)[: self.k]

    def sums(self, x: Array, weights: Array = None) -> Array:
        """X'1, or X'w."""
        weights, partials = self.ones if weights is None else weights, self.partials(1)
        for j in self.panels:
            _sum_chunk(self.backend, n_chunks(self.n), self.n, weights, x[j], partials[j])
        return self.totals(partials)[0]

    def column_dots(self, x: Array, y: Array) -> Array:
        return self.columns([panels.column_dots(self.backend, self.ones, x[j], y[j]) for j in self.panels])

    def times(self, x: Array, vector: Array) -> Array:
        """X times k numbers."""
        product = self.xp.empty((self.n, 1), self.precision)
        panels.combine(self.backend, x, vector.astype(self.precision)[:, None], product)
        return product[:, 0]

    def row_dots(self, x: Array, y: Array) -> Array:
        dots = self.xp.empty((self.n, 1), self.precision)
        _dot_rows(self.backend, self.n, self.layout, x, y, dots)
        return dots[:, 0]

    def scaled_columns(self, x: Array, scales: Array, out: Array = None) -> Array:
        """X diag(scales)."""
        rows, out = self.stacked(scales[None]), self.empty() if out is None else out
        for j in self.panels:
            _scale_columns(self.backend, self.n, x[j], rows[j], out[j])
        return out

    def spread(self, matrix: Matrix, x: Array, product: Array) -> None:
        """Set `product` to the sparse matrix times X."""
        for j in self.panels:
            transfer(self.backend, self.n, matrix, x[j], 0, product[j])

    def partials(self, count: int) -> Array:
        """Room for a kernel to leave `count` sums for each chunk of rows and each column."""
        return self.xp.empty((len(self.panels), n_chunks(self.n), count, self.width))

    def totals(self, partials: Array) -> Array:
        """Those sums over all rows: `count` by k."""
        return self.columns(partials.sum(axis=1))

    def root_mean_square(self, vector: Array) -> Array:
        return self.xp.sqrt((vector * vector).sum() / self.n)


def row_times(v: int, layout: Layout, x: Reals, matrix: Panel) -> Any:
    """Row v of a stack times a matrix of k rows."""
    total = real(0)
    for c in range(layout.k):
        total += x[place(layout, v, c)] * matrix[c]
    return total


def row_dot(layout: Layout, x: Reals, v: int, y: Reals, u: int) -> float:
    """Row v of one stack times row u of another. Every width is a multiple of four."""
    total = 0.0
    for c in range(0, layout.k, 4):
        i = place(layout, v, c)
        j = place(layout, u, c)
        total += float64((x[i] * y[j] + x[i + 2] * y[j + 2]) + (x[i + 1] * y[j + 1] + x[i + 3] * y[j + 3]))
    return total


@panel_kernel()
def _dot_rows(v: int, layout: Layout, x: Reals, y: Reals, dots: Panel) -> None:
    dots[v] = real(row_dot(layout, x, v, y, v))


@panel_kernel()
def _scale_columns(v: int, x: Panel, scales: Panel, out: Panel) -> None:
    out[v] = x[v] * scales[0]


@panel_kernel()
def _sum_chunk(chunk: int, n: int, weights: Reals, x: Panel, partials: Panel64) -> None:
    total = widen(0)
    for v in range(chunk * CHUNK, min((chunk + 1) * CHUNK, n)):
        total += widen(weights[v] * x[v])
    partials[chunk] = total
