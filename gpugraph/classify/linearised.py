"""Linearised belief propagation (Gatterbauer, Günnemann, Koutra and Faloutsos, VLDB 2015).

With everything centred on 0, the beliefs solve F = Φ + W F Ψ - D F Ψ², where D holds each node's sum of
squared weights. The last term cancels a node's own echo. No number is kept for an edge.
"""

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.language import Array
from gpugraph.classify.sums import normalised, product
from gpugraph.graph.csr import Csr
from gpugraph.linalg.laplacian import Matrix, times

#: Ψ is weakened until a step is sure to shrink the error by this factor.
CONTRACTION = 0.8
POWER_STEPS = 20


class LinearBeliefs:
    """`priors` has a row for each node, which sums to 1."""

    def __init__(
        self, backend: Backend, links: Csr, compatibility: Array, priors: Array, codes: Array
    ) -> None:
        self._backend, self._links, self._labelled, self._known = backend, links, codes[:, None] >= 0, priors
        self._priors = self._scores = priors - 1 / len(compatibility)
        ones = backend.xp.ones(links.n_rows)
        self._echoes = times(backend, Matrix.of(links._replace(weights=links.weights**2)), ones)[:, None]
        centring = np.eye(len(compatibility)) - 1 / len(compatibility)
        coupling = centring @ compatibility @ centring / compatibility.sum(axis=1).mean()
        # The norm s of Ψ must keep s * radius + s² * echo within the contraction.
        radius, echo = _radius_bound(backend, links), float(self._echoes.max())
        needed = (radius + np.sqrt(radius**2 + 4 * echo * CONTRACTION)) / (2 * CONTRACTION)
        self._coupling = backend.asarray(coupling / max(1, needed * np.linalg.norm(coupling, 2)))

    def step(self, damping: float) -> float:
        """Returns the largest change relative to the largest prior score. It contracts without damping."""
        sent = self._scores @ self._coupling
        scores = (
            self._priors + product(self._backend, self._links, sent) - self._echoes * sent @ self._coupling
        )
        change = float(abs(scores - self._scores).max() / abs(self._priors).max().clip(1e-300, None))
        self._scores = scores
        return change

    @property
    def beliefs(self) -> Array:
        scores = self._scores + 1 / self._scores.shape[1]
        return normalised(self._backend.xp.where(self._labelled, self._known, scores))


def _radius_bound(backend: Backend, links: Csr) -> float:
    """A close upper bound on the largest eigenvalue (Collatz and Wielandt), from powers of the matrix."""
    x, bound = backend.xp.ones(links.n_rows), 0.0
    for _ in range(POWER_STEPS):
        y = times(backend, Matrix.of(links), x)
        if (bound := float((y / x).max())) == 0:
            break
        x = y / bound + x / 4
    return bound
