"""The points that a manifold method is given."""

from typing import Any

from gpugraph.backend import backend_of
from gpugraph.backend.language import Array
from gpugraph.errors import InputError
from gpugraph.graph.components import components_of
from gpugraph.graph.csr import Csr
from gpugraph.graph.neighbours import backend_for, join, nearest, neighbour_count
from gpugraph.graph.points import as_points, names_of, unit_of


class Cloud:
    """A copy of the points on the backend that is to run, divided by `unit`."""

    def __init__(self, X: Any, backend: str | None, effort: int = 1) -> None:
        points, names = as_points(X), names_of(X)
        self.home, self.backend = backend_of(points), backend_for(points, backend, effort)
        self.names = self.home.xp.arange(len(points)) if names is None else names
        self.unit = unit_of(points)
        self.points = self.backend.asarray(points) / self.unit
        #: For each row of X, its row of `points`.
        self.rows = self.backend.xp.arange(len(points))

    @property
    def n(self) -> int:
        return len(self.points)

    def count(self, name: str, value: Any) -> int:
        """An option that must be below the number of points."""
        return neighbour_count(
            name, value, self.n, "points" if self.n == self.rows.size else "distinct points"
        )

    def neighbours(self, k: int) -> Array:
        return nearest(self.backend, self.points, k)[0]

    def distinct_neighbours(self, k: int) -> Array:
        """Keep only the first of equal points. Then up to k neighbours for each."""
        xp, own = self.backend.xp, self.rows
        if self.n > 1:
            ids, distances = nearest(self.backend, self.points, min(k, self.n - 1))
            if distances[:, 0].all():
                return ids
            firsts = xp.where(distances[:, 0] == 0, xp.minimum(ids[:, 0], own), own)
            self.points, self.rows = self.points[firsts == own], ((firsts == own).cumsum() - 1)[firsts]
        if self.n == 1:
            raise InputError("X needs at least two distinct points")
        return self.neighbours(min(k, self.n - 1))

    def pieces(self, links: Csr) -> tuple[Array, Array]:
        """Each point's component, and their sizes."""
        return components_of(self.backend, links)

    def connected_links(self, neighbours: Array) -> Csr:
        links = join(self.backend, neighbours)
        if (sizes := self.pieces(links)[1]).size > 1:
            raise InputError(
                f"with {neighbours.shape[1]} neighbours the points fall into {sizes.size:,} separate clusters"
                f" (the largest has {int(sizes[0]):,} of {self.n:,}), and no path joins them:"
                " raise n_neighbors (--neighbors), or embed each cluster on its own"
            )
        return links
