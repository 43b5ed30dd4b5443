"""The result of doubly stochastic clustering."""

from dataclasses import dataclass

from gpugraph.backend import backend_of, to_host
from gpugraph.backend.language import Array
from gpugraph.community import Partition


@dataclass(frozen=True, eq=False, repr=False)
class SoftPartition(Partition):
    """A `Partition` in which each node also has a share in every cluster.

    A node that was left out has the label -1, equal memberships, and a row of zeros in the factor.

    Attributes
    ----------
    memberships
        n by `n_clusters`, with rows that sum to 1. Column c belongs to label c.
    factor
        F, of the same shape, such that FF' is doubly stochastic: the fitted affinities. A node's label is
        the column of its largest entry, which is its membership over the root of the cluster's total.
    objective
        A NumPy array: the method's objective after each sweep, and last that of `factor`.
    residual
        The root mean square error of the row sums where the sweeps ended, before the factor was balanced.
    converged
        Whether the sweeps met their tolerance.
    """

    memberships: Array
    factor: Array
    objective: Array
    residual: float
    converged: bool

    @property
    def n_sweeps(self) -> int:
        return self.objective.size - 1

    def columns(self) -> dict[str, Array]:
        """Also each node's membership of its own cluster, as `confidence`."""
        own = self.memberships[backend_of(self.labels).xp.arange(self.labels.size), self.labels]
        return {**super().columns(), "confidence": to_host(own * (self.labels >= 0))}
