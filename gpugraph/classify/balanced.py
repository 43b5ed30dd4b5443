"""Belief propagation in which no class takes over.

The edges alone are likeliest when all nodes share a class. So each message is weighed against the one that
an edge to a random node would bring. This is the field by which a degree-corrected block model accounts for
the edges that are missing (Decelle, Krzakala, Moore and Zdeborová, Physical Review E 84, 2011).
"""

import numpy as np

from gpugraph.backend import Backend
from gpugraph.backend.language import Array
from gpugraph.classify.messages import FLOOR, Evidence, Messages
from gpugraph.graph.csr import Csr

#: The field follows at this share of the messages' pace. Much faster or slower, the two chase each other.
PACE = 0.75


class BalancedMessages(Messages):
    def __init__(self, backend: Backend, links: Csr, logs: Array, evidence: Evidence) -> None:
        super().__init__(backend, links, logs, evidence)
        self._matrix = backend.asarray(np.exp(logs))
        self._pace = 1.0

    def step(self, damping: float) -> float:
        field, volumes = self.evidence.field, self.evidence.strengths @ self.beliefs + FLOOR
        wanted = self._backend.xp.log(self._matrix @ (volumes / volumes.sum()))
        field += (wanted - field) * self._pace * (1 - damping)
        self._pace = PACE
        return super().step(damping)
