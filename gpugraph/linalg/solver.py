"""Linear systems in a graph's Laplacian."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from gpugraph import progress
from gpugraph.backend import Backend, backend_of, is_on_device, to_host
from gpugraph.backend.language import Array
from gpugraph.errors import ConvergenceError, InputError
from gpugraph.graph import as_graph
from gpugraph.graph.components import components_of
from gpugraph.graph.csr import Csr
from gpugraph.graph.subgraph import induced
from gpugraph.linalg import panels
from gpugraph.linalg.conjugate import ConjugateGradients
from gpugraph.linalg.laplacian import (
    EFFORT,
    Laplacian,
    Matrix,
    degrees,
    membership,
    multiply,
    scaled_links,
    times,
    transfer,
)
from gpugraph.linalg.multigrid import Multigrid
from gpugraph.options import real_number

#: The diagonal alone preconditions a graph on which, by these steps, it cuts a random residual so far.
PROBE = {8: 0.2, 24: 0.008}
#: It is not tried where this share of the nodes lie on chains, and a component has so many nodes.
CHAINS, LONG = 0.8, 1000
MOST_DIAGONAL_STEPS = 300
MOST_STEPS = 2000
#: By the bytes of a float: rounding makes the residual of one run untrue below this share of its first.
MOST_GAIN = {4: 2e-5, 8: 1e-12}
ROUNDING = 2 * np.finfo(float).eps


class LaplacianSolver:
    """Solves L x = b for many right-hand sides, where L = D - W. Opposite arcs are added together.

    It runs conjugate gradients on up to 16 columns at once, with a multigrid preconditioner unless the graph
    is well connected. Time and memory are about linear in the edges.

    Parameters
    ----------
    g
        A `Graph`, or anything that `Graph` takes.
    grounded
        Nodes whose value is held at 0, and whose equations are dropped: positions, or a mask.
    backend
        "auto", "cpu" or "cuda".

    Examples
    --------
    >>> path = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    >>> LaplacianSolver(path, grounded=[0]).solve([0, 0, 1]).round(6).tolist()
    [0.0, 1.0, 2.0]
    """

    def __init__(self, g: Any, *, grounded: Any = None, backend: str | None = None) -> None:
        self._graph = g = as_graph(g)
        on = g.backend(backend, EFFORT)
        on.require_memory(600 * g.n_nodes + 12 * g.n_entries, "this solver", "use a larger machine")
        self.backend = on.name
        mask = None if grounded is None else on.asarray(_as_mask(grounded, g.n_nodes))
        self._solver = Solver(on, g.links(on), grounded=mask)

    def solve(self, b: Any, *, tol: float = 1e-8) -> Array:
        """x for a vector b, or for each column of an n by k array.

        On a component with no grounded node, b's mean is left out and x has mean 0, as by the pseudoinverse.
        Each column's residual is at most `tol` times the norm of what remains of b, or as small as rounding
        to 64 bits allows. Otherwise `ConvergenceError` is raised.
        """
        on, n = self._solver.backend, self._graph.n_nodes
        given = b if is_on_device(b) else np.asarray(b.toarray() if hasattr(b, "toarray") else b)
        if given.dtype.kind not in "biuf":
            raise TypeError(f"b must hold real numbers; got {given.dtype}")
        if given.ndim not in (1, 2) or len(given) != n:
            raise InputError(f"b must have one row for each of the {n} nodes; got the shape {given.shape}")
        on.require_memory(16 * given.size, "solving for these columns", "solve for fewer at a time")
        given = on.asarray(given).astype(np.float64, copy=False)
        if not bool(on.xp.isfinite(given).all()):
            raise InputError("b holds NaN or an infinite value")
        x = self._solver.solve(given, real_number("tol", tol, 1e-15, 1))
        return (backend_of(b) if is_on_device(b) else self._graph.home).asarray(x)

    def __repr__(self) -> str:
        method = "multigrid" if self._solver.preconditioner.coarsens else "diagonal"
        return f"LaplacianSolver({self._graph.description}, {method}, on {self.backend})"


def _as_mask(grounded: Any, n: int) -> Array:
    nodes = np.atleast_1d(sorted(grounded) if isinstance(grounded, set) else to_host(grounded))
    if nodes.dtype == bool and nodes.shape == (n,):
        return nodes
    if nodes.size and (
        nodes.dtype.kind not in "iu" or nodes.ndim != 1 or nodes.min() < 0 or nodes.max() >= n
    ):
        raise InputError(f"grounded must be node positions from 0 to {n - 1}, or a mask of {n} booleans")
    return np.isin(np.arange(n), nodes)


class Solver:
    """Solves L x = b on a backend's arrays, with x held at 0 where `grounded` is true.

    For a few `columns` in all, they are the trial of the diagonal. `components` are those of `components_of`.
    """

    def __init__(
        self,
        backend: Backend,
        links: Csr,
        grounded: Array = None,
        columns: float = np.inf,
        components: tuple[Array, Array] | None = None,
    ) -> None:
        xp, self.backend = backend.xp, backend
        ground = xp.zeros(links.n_rows)
        self._free: Array = slice(None)
        if grounded is not None:
            self._free = xp.flatnonzero(~grounded)
            ground = times(backend, Matrix.of(links), grounded.astype(np.float64))[self._free]
            links = induced(backend, links, self._free)
        matrix, self._unit, self._range = scaled_links(links, ground[ground > 0])
        self.laplacian = Laplacian(matrix, ground / self._unit)
        self._ones = xp.ones(links.n_rows)
        linked, _, self._lengths = degrees(backend, matrix)
        self._diagonal = linked + self.laplacian.ground
        self._means = _Means(backend, *(components or components_of(backend, links)), ground)
        # 32 bits make a single column's steps no faster, and cost it restarts.
        self.preconditioner = Multigrid(
            backend, self.laplacian, np.inf if columns == 1 else self._range, coarsen=False
        )
        is_stringy = self._means.largest > LONG and float((self._lengths <= 2).mean()) > CHAINS
        self._is_untried = columns <= panels.WIDTHS[0]
        if (is_stringy and grounded is None) or not (self._is_untried or self._diagonal_serves()):
            self.preconditioner = self._multigrid

    @cached_property
    def _multigrid(self) -> Multigrid:
        return Multigrid(self.backend, self.laplacian, self._range)

    def _method(self, preconditioner: Multigrid, width: int) -> ConjugateGradients:
        return ConjugateGradients(self.backend, self.laplacian, self._ones, preconditioner, width)

    def _diagonal_serves(self) -> bool:
        on, shape = self.backend, (self.laplacian.n, 1)
        if self.laplacian.n == 0:
            return True
        b = panels.random_panels(on, shape, 0)
        self._means.remove(b)
        start = self._norms(self._ones, b).max()
        steps = self._method(self.preconditioner, shape[1]).steps(on.xp.zeros(shape), b, 1e-4 * start)
        return _passes_trial(steps, start)

    def solve(self, b: Array, tol: float) -> Array:
        on, n = self.backend, self.laplacian.n
        columns, solution = (b[:, None] if b.ndim == 1 else b), on.xp.zeros(b.shape)
        k = columns.shape[1]
        width = 1 if k == 1 else panels.width_for(k)
        method = self._method(self.preconditioner, width)
        rhs, x, residual = (on.panel((n, width), np.float64) for _ in range(3))
        for first in range(0, k if n else 0, width):
            progress.report(f"solving, {first:,} of {k:,} columns done")
            count = min(width, k - first)
            rhs[:, :count], rhs[:, count:] = columns[self._free, first : first + count], 0
            sizes = panels.normalise(on, rhs)
            self._means.remove(rhs)
            self._refine(method, rhs, x, residual, tol)
            x *= on.asarray(sizes / self._unit)
            solution.reshape(columns.shape)[self._free, first : first + count] = x[:, :count]
        return solution

    def _refine(self, method: ConjugateGradients, b: Array, x: Array, residual: Array, tol: float) -> None:
        """Run conjugate gradients on the true residual until that is small enough."""
        start = left = self._norms(self._ones, b)
        target = np.maximum(tol * start, ROUNDING * np.sqrt(len(b)) * (start < ROUNDING * np.sqrt(len(b))))
        if method.preconditioner.is_exact:
            method.r[...] = b
            method.precondition(1)
            x[...] = method.z
            left = self._measure(b, x, residual)
        else:
            x.fill(0)
            residual[...] = b
        while (left > target).any():
            is_diagonal = not method.preconditioner.coarsens
            aims = np.maximum(0.7 * target, MOST_GAIN[method.precision.itemsize] * left)
            most = MOST_DIAGONAL_STEPS if is_diagonal else MOST_STEPS
            is_trial = is_diagonal and self._is_untried and left is start
            steps = method.steps(x, residual, aims)
            reached = (not is_trial or _passes_trial(steps, start)) and len([*islice(steps, most)]) < most
            before, left = left, self._measure(b, x, residual)
            if reached and (left > target).any():
                # Storing x rounds it, and summing a row rounds once for each entry.
                noise = self._norms(self._diagonal**2, x), self._norms(self._lengths**2, b) / 16
                target = np.maximum(target, ROUNDING * np.maximum(*noise))
            stalled = ~(left <= np.maximum(target, before / 2))
            if is_diagonal and (stalled.any() or not reached):
                method = self._method(self._multigrid, b.shape[1])
            elif stalled.any():
                worst = (left[stalled] / start[stalled]).max()
                raise ConvergenceError(
                    f"the solver stalled at a residual of {worst:.1e}, above tol={tol:g};"
                    f" the largest weight is {self._range:.0e} times the least"
                )

    def _measure(self, b: Array, x: Array, residual: Array) -> Array:
        """Centre x, set the residual, and return its norms."""
        on = self.backend
        self._means.remove(x)
        multiply(on, len(x), *self.laplacian, self._ones, on.xp.zeros(b.shape[1]), x, residual)
        on.xp.subtract(b, residual, out=residual)
        self._means.remove(residual)
        return self._norms(self._ones, residual)

    def _norms(self, weights: Array, x: Array) -> Array:
        return np.sqrt(to_host(panels.column_dots(self.backend, weights, x, x)))


def _passes_trial(steps: Iterator[Array], start: Array) -> bool:
    taken = enumerate(islice(steps, max(PROBE)), 1)
    return all((norms <= PROBE[step] * start).all() for step, norms in taken if step in PROBE)


class _Means:
    """The null space: the constants on each component that has no ground."""

    def __init__(self, backend: Backend, labels: Array, sizes: Array, ground: Array) -> None:
        xp, n, self.backend = backend.xp, labels.size, backend
        shares = -1 / sizes
        shares[labels[ground > 0]] = 0
        self._needed, self.largest = bool(shares.any()), int(sizes[:1].sum())
        if self._needed:
            self._sum = membership(backend, labels, sizes)
            self._spread = Matrix(xp.arange(n + 1, dtype=np.int64), labels, shares[labels], -1, n - 1)

    def remove(self, x: Array) -> None:
        if self._needed:
            sums = self.backend.xp.empty((self._sum.n_rows, x.shape[1]))
            transfer(self.backend, len(sums), self._sum, x, False, sums)
            transfer(self.backend, len(x), self._spread, sums, True, x)
