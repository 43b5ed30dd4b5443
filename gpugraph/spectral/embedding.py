"""Laplacian eigenmaps (Belkin and Niyogi, 2003), and the result of every embedding."""

from dataclasses import dataclass
from typing import Any

from gpugraph.backend import to_host
from gpugraph.backend.language import Array
from gpugraph.errors import InputError
from gpugraph.graph import as_graph
from gpugraph.linalg.eigenpairs import fix_signs, lowest_pairs
from gpugraph.linalg.laplacian import EFFORT, walk_degrees
from gpugraph.options import Salts, real_number, whole_number
from gpugraph.table import Tabular


@dataclass(frozen=True, eq=False, repr=False)
class Embedding(Tabular):
    """A row of `coordinates` for each node, and the eigenvalue behind each column."""

    coordinates: Array
    eigenvalues: Array
    backend: str
    names: Array

    def columns(self) -> dict[str, Array]:
        axes = to_host(self.coordinates).T
        return {"node": to_host(self.names)} | {f"x{i}": axis.copy() for i, axis in enumerate(axes, 1)}

    def __repr__(self) -> str:
        n, d = self.coordinates.shape
        return f"{type(self).__name__}({n:,} nodes in {d} dimension{'s' * (d != 1)}, on {self.backend})"


def spectral_embedding(
    g: Any,
    n_components: int = 2,
    *,
    normalized: bool = True,
    tol: float = 1e-6,
    seed: int = 0,
    backend: str | None = None,
) -> Embedding:
    """Coordinates from the lowest solutions of L f = value * D f after the first, with f'Df = 1.

    With `normalized=False` they are eigenvectors of L. Opposite arcs are added together. Each component after
    the largest takes one coordinate, with eigenvalue 0, that only marks its nodes. The other options are
    those of `laplacian_eigenpairs`.

    >>> spectral_embedding([[0, 2, 0], [2, 0, 1], [0, 1, 0]], 1).coordinates[::2].round(3).tolist()
    [[-0.408], [0.816]]
    """
    g = as_graph(g)
    if whole_number("n_components", n_components, 1) >= g.n_nodes:
        raise InputError(f"n_components must be below the number of nodes, {g.n_nodes}; got {n_components}")
    tol, on = real_number("tol", tol, 1e-13, 1), g.backend(backend, EFFORT)
    links = g.links(on)
    mass = walk_degrees(on, links) if normalized else None
    values, vectors, _ = lowest_pairs(on, links, mass, int(n_components) + 1, tol, Salts(seed))
    fix_signs(on, vectors)
    return Embedding(g.home.asarray(vectors[:, 1:]), g.home.asarray(values[1:]), on.name, g.names)
