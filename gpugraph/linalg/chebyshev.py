"""Chebyshev filtering, for a normalised Laplacian whose lowest eigenvalues are not tiny.

With S = L / mass, a polynomial p that is 1 at a column's Ritz value and small on [edge, top] takes x to
p(S) x. The recurrence runs on x - p(S) x, which is as small as x's error (Das and others, 2025).
"""

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.kernel import panel_kernel
from gpugraph.backend.language import Array, Int64s, Panel, Panel64, Reals, lane, real, widen
from gpugraph.graph.csr import Csr
from gpugraph.graph.subgraph import reordered
from gpugraph.linalg import panels
from gpugraph.linalg.lanczos import highest_value
from gpugraph.linalg.laplacian import SINGLE_PRECISION_RANGE, Laplacian, Matrix, outflow, row_work
from gpugraph.linalg.ordering import local_order
from gpugraph.linalg.subspace import Subspace

#: No eigenvalue is higher. An estimate of the highest is raised by the margin.
TOP, MARGIN = 2.0, 0.05
FIRST_DEGREE, MOST_DEGREE = 10, 4000
FIRST_EDGE = 0.6
PROBE_EDGE, PROBE_DEGREE = 0.05, 22
#: The filter separates the wanted values from the edge by at least this exponent, even if they coincide.
LEAST_EXPONENT = 2.5
#: Values closer than this share of that gap may be one repeated value, so a wide gap is tried, once.
COINCIDENT = 0.1
#: Lower eigenvectors are projected out before they can grow by e to this.
MOST_GROWTH = 9.0
#: So a larger correction shows that the top was too low.
RUNAWAY = 1e5
#: The nodes are reordered if so many steps on panels lie ahead, and for twice as many the top is estimated.
#: Neither pays on fewer entries than this, and below this degree the Ritz values foretell little.
TUNED_STEPS, TUNED_ENTRIES, TUNED_DEGREE = 70, 50_000, 40
#: As a share of the largest weight: 32 bits serve down to this mass, and lighter weights are dropped.
LEAST_MASS, LEAST_WEIGHT = 1e-12, 1e-24


class ChebyshevFilter:
    """It has its own copy of the operator, in which the nodes stand in `_order`."""

    def __init__(self, space: Subspace, weight_range: float) -> None:
        on, (links, ground) = space.backend, space.laplacian
        is_single = weight_range <= SINGLE_PRECISION_RANGE or float(space.mass.min()) >= LEAST_MASS
        self.precision = np.dtype(np.float32 if is_single else np.float64)
        if is_single and weight_range * LEAST_WEIGHT > 1:  # subnormal numbers are slow
            links = links._replace(weights=links.weights * (links.weights >= LEAST_WEIGHT))
        self._links = links
        self._arrange(space, on.xp.arange(ground.size))
        self._panels = [on.panel(space.vectors.shape[1:], self.precision) for _ in range(3)]
        self.degree, self.top, self._most_steps, self._hopes_for_a_gap = FIRST_DEGREE, TOP, 0.0, True

    def _arrange(self, space: Subspace, order: Array, links: Matrix | None = None) -> None:
        self._order, self.mass = order, space.mass[order].astype(self.precision)
        self.laplacian = Laplacian(links or self._links, space.laplacian.ground[order]).astype(self.precision)
        self._inverse_mass = 1 / self.mass
        self._outer = None if space.outer is None else space.outer[order].astype(self.precision)

    def _tune(self, space: Subspace, steps: float) -> None:
        """Spend on what makes these steps faster and fewer."""
        on, before = space.backend, self._most_steps
        if self._links.indices.size < TUNED_ENTRIES or self.degree < TUNED_DEGREE:
            return
        self._most_steps = max(before, steps)
        if before < TUNED_STEPS <= steps:
            csr = Csr(*self._links[:4])
            order = local_order(on, csr, space.vectors[0, :, 1:])
            self._arrange(space, order, Matrix.of(reordered(on, csr, order)))
        if before < 2 * TUNED_STEPS <= steps:
            highest = highest_value(on, self.laplacian, self.mass, self._outer, TOP - 4 * MARGIN)
            self.top = highest + MARGIN if highest <= TOP - 4 * MARGIN else TOP

    def finds_tiny_values(self, space: Subspace, enough: float) -> bool:
        """Whether `enough` eigenvalues lie below about 0.007.

        What a filter leaves of a random vector's squared norm estimates how many eigenvalues it passes.
        """
        for edge, degree, least in (
            (FIRST_EDGE, FIRST_DEGREE, 2 * enough),
            (PROBE_EDGE, PROBE_DEGREE, enough),
        ):
            space.measure(0)
            self._filter(space, 0, edge, degree, None)
            squares = panels.column_dots(space.backend, space.mass, space.vectors[0], space.vectors[0])
            if float(squares[1:].mean()) < least:
                return False
        return True

    def start(self, space: Subspace) -> None:
        for panel in range(1, space.n_panels):  # the first was filtered for the count
            space.measure(panel)
            self._filter(space, panel, FIRST_EDGE, FIRST_DEGREE, None)

    def improve(self, space: Subspace, targets: Array) -> None:
        k = targets.size
        most = self.degree = min(2 * self.degree, MOST_DEGREE)
        edge, values = self._edge(space, space.values[k - 1]), space.values[:k]
        gains = np.arccosh(np.maximum(2 * space.norms[:k] / targets, 1)) * (space.norms[:k] > targets)
        self._tune(space, space.n_panels * (gains / _rate(values, edge, TOP)).max())
        if edge >= self.top - 1e-3:
            self.top = TOP
        needed = np.ceil(gains / _rate(values, edge, self.top)).astype(int)
        degrees = [min(needed[space.columns(panel)].max(initial=0), most) for panel in range(space.n_panels)]
        # Errors just above the wanted values are removed by the rotation, if the spare columns keep up.
        degrees[k // space.width :] = [max(degrees)] * (space.n_panels - k // space.width)
        self.degree = max(*degrees, FIRST_DEGREE)
        basis = space.backend.panel(space.vectors.shape, self.precision)
        for vectors, copy in zip(space.vectors, basis, strict=True):
            _gather(space.backend, len(copy), self._order, vectors, copy)
        for panel, degree in enumerate(degrees):
            if degree:
                self._filter(space, panel, edge, degree, basis)

    def _edge(self, space: Subspace, highest: float) -> float:
        """Where damping starts, given the `highest` of the wanted values."""
        room = (TOP - highest) / 4
        least_gap = (LEAST_EXPONENT / self.degree) ** 2 * room
        edge = max(space.values[-1], highest + least_gap)
        if self._hopes_for_a_gap and space.values[-1] - highest < COINCIDENT * least_gap:
            edge, self._hopes_for_a_gap = highest + room, False
        return edge if edge < TOP - 1e-3 else (max(highest, 1.9) + TOP) / 2 + 1e-3

    def _filter(self, space: Subspace, panel: int, edge: float, degree: int, basis: Array) -> None:
        on, n, top = space.backend, space.laplacian.n, self.top
        values = np.minimum(space.values[space.columns(panel)], edge)
        lead = _rate(np.minimum(space.values, edge), edge, top) - _rate(values.max(), edge, top)
        count = int((lead * degree > MOST_GROWTH).sum()) if basis is not None else 0
        pairs = (degree + 1) // 2
        period = max(int(MOST_GROWTH / lead[0] / 2), 1) if count else pairs
        weights = on.asarray(_weights(values, edge, top, 2 * pairs).astype(self.precision))
        residual, now, before = self._panels
        _gather(on, n, self._order, space.residuals[panel], residual)
        reduced = residual if self._outer is None else on.panel(residual.shape, self.precision)
        now.fill(0)
        before.fill(0)
        operands = *self.laplacian, self._inverse_mass, weights, on.xp.zeros(2, np.int64)

        def two_steps(on: Backend) -> None:
            for parity, (last, older) in enumerate([(now, before), (before, now)]):
                if self._outer is not None:
                    panels.add_outer(on, self._outer, -1.0, last, residual, reduced)
                _step(on, n, *operands, parity, reduced, last, older)

        def deflate(on: Backend) -> None:
            for correction in (now, before) if count else ():
                panels.deflate(on, basis, count + count % 2, self.mass, correction)

        advance, confine = on.record(two_steps), on.record(deflate)
        for done in range(0, pairs, period):
            confine(done > 0)
            advance(min(period, pairs - done))
        if top < TOP and not float(panels.column_dots(on, self.mass, now, now).max()) < RUNAWAY**2:
            self.top = TOP  # an eigenvalue above the estimate has grown; the next round makes up for this one
        else:
            _subtract(on, n, self._order, now, space.vectors[panel])


def _rate(values: Array, edge: float, top: float) -> Array:
    """The exponent by which one step favours these values over [edge, top]."""
    return np.arccosh(1 + 2 * (edge - values) / (top - edge))


def _weights(values: Array, edge: float, top: float, degree: int) -> Array:
    """For each step and column, the weights of the last iterate, of the one before, and of the residual."""
    rate, distance = _rate(values, edge, top), (top + edge) / 2 - values
    decay = np.exp(-2 * rate * np.arange(degree + 1)[:, None])
    momentum = (1 + decay[1]) * (1 + decay[:-1]) / (1 + decay[1:])
    momentum[0] = 1
    return np.stack([momentum * (1 + values / distance), 1 - momentum, momentum / distance], axis=1)


@panel_kernel()
def _gather(i: int, order: Int64s, x: Panel64, y: Panel) -> None:
    y[i] = real(x[order[i]])


@panel_kernel()
def _subtract(i: int, order: Int64s, correction: Panel, x: Panel64) -> None:
    x[order[i]] = x[order[i]] - widen(correction[i])


@panel_kernel(width=row_work)
def _step(
    v: int,
    matrix: Matrix,
    ground: Reals,
    inverse_mass: Reals,
    weights: Panel,
    clock: Int64s,
    parity: int,
    residual: Panel,
    now: Panel,
    before: Panel,
) -> None:
    """The next iterate replaces the one before. Steps count themselves, so that their launches are alike."""
    total = outflow(v, matrix, now)
    if lane() == 0:
        at = clock[parity]
        if v == 0:
            clock[1 - parity] = at + 3
        left = inverse_mass[v] * (residual[v] - total - ground[v] * now[v])
        before[v] = weights[at] * now[v] + weights[at + 1] * before[v] + weights[at + 2] * left
