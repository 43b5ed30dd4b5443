"""The next multigrid level by aggregation: an interpolation P from it, and the Laplacian P'LP."""

from typing import Any, NamedTuple

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.kernel import kernel
from gpugraph.backend.language import Array, Float64s, lane, lanes, sync, team_sum_float
from gpugraph.graph.csr import Csr, row_length
from gpugraph.linalg.laplacian import Laplacian, Matrix, times

SMOOTHING = 0.8
#: Smoothed interpolation drops weights below this, so that coarse levels stay sparse.
LEAST_SHARE = 0.08
#: It is given up if it would take so many products for each entry, or keep this share of the entries.
MOST_WORK_PER_ENTRY = 12
MOST_ENTRIES_KEPT = 0.9


class Coarse(NamedTuple):
    laplacian: Laplacian  # its links hold the negated diagonal too
    up: Matrix
    down: Matrix


def with_diagonal(backend: Backend, laplacian: Laplacian, diagonal: Array) -> Laplacian:
    """The same operator, with links that are the matrix -L."""
    links = laplacian.links.to_sparse(backend, laplacian.n)
    negated = links - backend.sparse.diags_array(links.diagonal() + diagonal, format="csr")
    return Laplacian(Matrix.from_sparse(negated), laplacian.ground)


class Coarsening:
    """Of a Laplacian whose links are -L, onto `count` nodes. Those labelled -1 have no node there."""

    def __init__(self, backend: Backend, fine: Laplacian, labels: Array, count: int) -> None:
        self.backend, self.fine, self.count = backend, fine, count
        self._negated = fine.links.to_sparse(backend, fine.n)
        joined = labels >= 0
        self._unjoined = (~joined).astype(np.float64)
        copying = Matrix(backend.offsets(joined, fine.n), labels[joined], backend.xp.ones(1), 0, 0)
        self._copying = copying.to_sparse(backend, count)

    def by_copying(self) -> Coarse:
        return self._product(self._copying, self._unjoined)

    def by_smoothing(self, inverse_diagonal: Array) -> Coarse:
        """Copying and then a Jacobi step; or copying alone, where the step would make the level dense."""
        on, links = self.backend, self.fine.links
        steps = SMOOTHING * inverse_diagonal * (1 - self._unjoined)
        up = self._relaxed(steps)
        lacking = on.xp.maximum(self._unjoined + steps * self._leak(self._unjoined), 0)
        _trim_row(on, self.fine.n, Csr(*Matrix.from_sparse(up)[:4]), lacking)
        up.eliminate_zeros()
        work = float((on.xp.diff(up.indptr).astype(np.float64) ** 2 * on.xp.diff(links.indptr)).sum())
        if work <= MOST_WORK_PER_ENTRY * links.indices.size:
            coarse = self._product(up, lacking)
            if coarse.laplacian.links.indices.size <= MOST_ENTRIES_KEPT * links.indices.size:
                return coarse
        return self.by_copying()

    def _relaxed(self, steps: Array) -> Any:
        """(I - steps L) times the copying."""
        links = self.fine.links
        relaxation = links._replace(weights=self.backend.xp.empty(links.indices.size))
        _relax_row(self.backend, self.fine.n, Csr(*links[:4]), steps, relaxation.weights)
        return relaxation.to_sparse(self.backend, self.fine.n) @ self._copying

    def _leak(self, lacking: Array) -> Array:
        """L (1 - lacking), which this way is exactly zero where nothing is grounded."""
        return self.fine.ground + times(self.backend, self.fine.links, lacking)

    def _product(self, up: Any, lacking: Array) -> Coarse:
        """`lacking` is what each row of the interpolation lacks of one."""
        down = up.T.tocsr()
        links, up, down = map(Matrix.from_sparse, (down @ (self._negated @ up), up, down))
        return Coarse(Laplacian(links, times(self.backend, down, self._leak(lacking))), up, down)


@kernel(width=row_length)
def _relax_row(v: int, csr: Csr, steps: Float64s, weights: Float64s) -> None:
    for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
        weights[e] = steps[v] * csr.weights[e] + (1.0 if csr.indices[e] == v else 0.0)


@kernel(width=row_length)
def _trim_row(v: int, csr: Csr, lacking: Float64s) -> None:
    """Drop the small weights, and scale the others so that they and `lacking` add up to one."""
    lack = lacking[v]
    total = 0.0
    for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
        total += csr.weights[e] if csr.weights[e] >= LEAST_SHARE else 0.0
    total = max(team_sum_float(total) + lack, 1e-300)
    sync()
    for e in range(csr.indptr[v] + lane(), csr.indptr[v + 1], lanes()):
        csr.weights[e] = csr.weights[e] / total if csr.weights[e] >= LEAST_SHARE else 0.0
    if lane() == 0:
        lacking[v] = lack / total
