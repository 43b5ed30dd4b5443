"""The lowest eigenpairs of a graph's Laplacian."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gpugraph import progress
from gpugraph.backend import Backend, to_host
from gpugraph.backend.language import Array
from gpugraph.errors import ConvergenceError
from gpugraph.graph import as_graph
from gpugraph.graph.components import split_groups
from gpugraph.graph.csr import Csr, loop_weights
from gpugraph.graph.subgraph import induced
from gpugraph.linalg.chebyshev import ChebyshevFilter
from gpugraph.linalg.laplacian import EFFORT, Laplacian, inner_precision, scaled_links
from gpugraph.linalg.multigrid import Multigrid, degrees
from gpugraph.linalg.newton import NewtonCorrector
from gpugraph.linalg.subspace import Corrector, Subspace, block_shape
from gpugraph.options import Salts, real_number, whole_number

TOLERANCE = 1e-6
DENSE_UP_TO = 160
#: A residual is at most this share of its eigenvalue, down to `ROUNDING` times the matrix's norm.
RELATIVE, ROUNDING = 0.01, 1e-14
#: If the block's highest value falls below this, filtering would take many hundreds of steps.
MULTIGRID_BELOW = 0.012
MOST_ROUNDS = 80


@dataclass(frozen=True, eq=False, repr=False)
class Eigenpairs:
    """The lowest eigenvalues in ascending order, their orthonormal `vectors` as columns, and their residuals.

    A residual is the norm of L v - value * v. The entry of largest magnitude in each vector is positive.
    """

    values: Array
    vectors: Array
    residuals: Array
    backend: str

    def __repr__(self) -> str:
        span = f"values up to {float(self.values[-1]):.4g}, residuals up to {float(self.residuals.max()):.1e}"
        return f"Eigenpairs({self.values.size} of {len(self.vectors):,}, {span}, on {self.backend})"


def laplacian_eigenpairs(
    g: Any,
    k: int,
    *,
    normalized: bool = True,
    tol: float = TOLERANCE,
    seed: int = 0,
    backend: str | None = None,
) -> Eigenpairs:
    """The k smallest eigenvalues of a graph's Laplacian, repeated ones included, and their eigenvectors.

    Opposite arcs are added together, and a loop counts once in its node's degree. Each component, an isolated
    node too, gives one exact 0, largest component first. Memory is linear in the edges and in n * k.

    Parameters
    ----------
    g
        A `Graph`, or anything that `Graph` takes.
    k
        How many, from 1 to the number of nodes.
    normalized
        I - D^-1/2 W D^-1/2 if true, and D - W if false.
    tol
        Each residual is at most this and, down to rounding, at most 1% of its eigenvalue; or else
        `ConvergenceError` is raised.
    seed
        Picks the starting vectors. One seed gives one result on a backend, for any number of threads.
    backend
        "auto", "cpu" or "cuda".

    Examples
    --------
    >>> laplacian_eigenpairs([[0, 1, 0], [1, 0, 1], [0, 1, 0]], 3, normalized=False).values.round(9).tolist()
    [0.0, 1.0, 3.0]
    """
    g = as_graph(g)
    k, tol = whole_number("k", k, 1, g.n_nodes), real_number("tol", tol, 1e-13, 1)
    on = g.backend(backend, EFFORT)
    links = g.links(on)
    mass = walk_degrees(on, links) if normalized else None
    values, vectors, residuals = lowest_pairs(on, links, mass, k, tol, Salts(seed))
    if mass is not None:
        vectors *= on.xp.sqrt(mass)[:, None]
    fix_signs(on, vectors)
    values, vectors, residuals = map(g.home.asarray, (values, vectors, residuals))
    return Eigenpairs(values, vectors, residuals, on.name)


def volumes_of(backend: Backend, links: Csr) -> Array:
    """Degrees in which a loop counts once."""
    return degrees(backend, links)[0] + loop_weights(backend, links)


def walk_degrees(backend: Backend, links: Csr) -> Array:
    """The same, but 1 for a node that has none."""
    volumes = volumes_of(backend, links)
    return backend.xp.where(volumes > 0, volumes, 1.0)


def fix_signs(backend: Backend, vectors: Array) -> None:
    vectors *= backend.xp.where(vectors.max(axis=0) >= -vectors.min(axis=0), 1.0, -1.0)


class Pairs(NamedTuple):
    values: Array  # on the host
    vectors: Array  # n by k, orthonormal under the mass
    residuals: Array  # on the host


def lowest_pairs(backend: Backend, links: Csr, mass: Array | None, k: int, tol: float, salts: Salts) -> Pairs:
    """Of L f = value * mass * f. A mass is at least the degree; None stands for ones."""
    xp, n = backend.xp, links.n_rows
    _require_memory(backend, links, k)
    labels, sizes = split_groups(backend, links, xp.zeros(n, np.int32))
    if sizes.size == 1:
        return _connected_pairs(backend, links, mass, k, tol, salts)
    # Components are solved apart: every one of them might hold all the eigenvalues that are not 0.
    each, parts = max(k - sizes.size, 0) + 1, []
    for component in range(min(sizes.size, k)):
        nodes = xp.flatnonzero(labels == component)
        problem = induced(backend, links, nodes), None if mass is None else mass[nodes]
        parts.append((nodes, _connected_pairs(backend, *problem, min(each, nodes.size), tol, salts)))
    found = sorted(
        (value, j > 0, c, j) for c, (_, part) in enumerate(parts) for j, value in enumerate(part.values)
    )
    pairs = Pairs(np.empty(k), xp.zeros((n, k)), np.empty(k))
    for column, (value, _, component, j) in enumerate(found[:k]):
        nodes, part = parts[component]
        pairs.values[column], pairs.residuals[column] = value, part.residuals[j]
        pairs.vectors[nodes, column] = part.vectors[:, j]
    return pairs


def regularized_pairs(
    backend: Backend, links: Csr, tau: float, k: int, salts: Salts
) -> tuple[Array, Array, Array]:
    """The lowest values and vectors of (L + tau) f = value * (D + tau) f, and that mass."""
    _require_memory(backend, links, k)
    mass = volumes_of(backend, links) + tau
    values, vectors, _ = _connected_pairs(backend, links, mass, k, TOLERANCE, salts, tau)
    return values, vectors, mass


def _require_memory(backend: Backend, links: Csr, k: int) -> None:
    n, (n_panels, width) = links.n_rows, block_shape(k)
    size = n * (28 * n_panels + 40) * width + 12 * links.indices.size + 64 * min(n, 3 * k) ** 2
    backend.require_memory(size, f"finding {k:,} eigenvectors", "ask for fewer")


def _connected_pairs(
    backend: Backend, links: Csr, mass: Array | None, k: int, tol: float, salts: Salts, tau: float = 0.0
) -> Pairs:
    """A ground of `tau` at every node connects any graph."""
    xp, n = backend.xp, links.n_rows
    matrix, unit, weight_range = scaled_links(links, np.array([tau]) if tau else None)
    laplacian, normalized = Laplacian(matrix, xp.full(n, tau / unit)), mass is not None
    mass, unit, stretch = (xp.ones(n), unit, 1.0) if mass is None else (mass / unit, 1.0, unit**-0.5)
    if k == 1 and not tau:
        return Pairs(np.zeros(1), xp.full((n, 1), stretch / float(mass.sum()) ** 0.5), np.zeros(1))
    if n <= max(DENSE_UP_TO, 3 * int(np.prod(block_shape(k)))):
        values, vectors, norms = _dense_pairs(backend, laplacian, mass, k)
    else:
        space = Subspace(backend, laplacian, mass, k, salts.draw())
        _iterate(space, k, tol / max(unit, 1), normalized, weight_range)
        values, norms = space.values[:k], space.norms[:k]
        vectors = xp.empty((n, k))
        for panel in range(-(-k // space.width)):
            columns = vectors[:, space.columns(panel)]
            columns[...] = space.vectors[panel, :, : columns.shape[1]]
    if not norms.max() * unit <= tol:
        raise ConvergenceError(
            f"rounding leaves a residual of {norms.max() * unit:.1e}; raise tol, or scale the weights down"
        )
    if stretch != 1:
        vectors *= stretch
    return Pairs(values * unit, vectors, norms * unit)


def _dense_pairs(backend: Backend, laplacian: Laplacian, mass: Array, k: int) -> Pairs:
    matrix, root = laplacian.to_dense(backend), np.sqrt(to_host(mass))
    matrix /= root[:, None]
    matrix /= root
    null = root / np.linalg.norm(root) * (not bool(laplacian.ground.any()))
    # A null vector is moved below the rest, so that no value near 0 mixes with it.
    values, vectors = np.linalg.eigh(matrix - matrix.diagonal().max() * np.outer(null, null))
    values, vectors = np.maximum(values[:k], 0), vectors[:, :k]
    if null.any():
        vectors[:, 0] = null
    norms = np.linalg.norm(matrix @ vectors - vectors * values, axis=0)
    return Pairs(values, backend.asarray(vectors / root[:, None]), norms)


def _iterate(space: Subspace, k: int, tol: float, normalized: bool, weight_range: float) -> None:
    on, laplacian = space.backend, space.laplacian
    rounding = ROUNDING * (1 if normalized else float(degrees(on, laplacian.links)[0].max()))
    corrector: Corrector | None = None
    if normalized:
        corrector = ChebyshevFilter(space, inner_precision(weight_range))
        corrector.start(space)
    for _ in range(MOST_ROUNDS):
        space.rotate()
        targets = np.maximum(np.minimum(tol, RELATIVE * space.values[:k]), rounding)
        done = space.norms[:k] <= targets
        if done.all():
            return
        progress.report(f"{done.sum()} of {k} eigenpairs found")
        if corrector is None or (
            isinstance(corrector, ChebyshevFilter) and space.values[-1] < MULTIGRID_BELOW
        ):
            corrector = NewtonCorrector(space, Multigrid(on, laplacian, weight_range))
        corrector.improve(space, targets)
    raise ConvergenceError(f"only {done.sum()} of {k} eigenpairs converged; try a larger tol or a larger k")
