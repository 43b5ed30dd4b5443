"""Loopy belief propagation (Pearl, 1988; Yedidia, Freeman and Weiss, 2003)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gpugraph import progress
from gpugraph.backend import to_host
from gpugraph.backend.language import Array
from gpugraph.classify.balanced import BalancedMessages
from gpugraph.classify.compatibility import as_weights, estimated_compatibility, given_compatibility
from gpugraph.classify.known import known_labels, one_hot
from gpugraph.classify.linearised import LinearBeliefs
from gpugraph.classify.messages import LOG_FLOOR, Evidence, Messages
from gpugraph.classify.result import Classification, Guess
from gpugraph.classify.sums import Components, normalised, require_rows
from gpugraph.errors import InputError
from gpugraph.graph import as_graph
from gpugraph.graph.csr import Csr, with_weights
from gpugraph.graph.labels import group_sizes
from gpugraph.graph.rearrange import without_loops
from gpugraph.linalg.laplacian import EFFORT, Matrix, times
from gpugraph.options import real_number, whole_number

#: Probabilities this close differ by rounding alone.
ROUNDING = 1e-14
#: Under an estimated matrix, an edge counts as no more than this many average ones.
HEAVIEST = 10


@dataclass(frozen=True, eq=False, repr=False)
class BeliefClassification(Classification):
    """A `Classification` with the `compatibility` matrix that was used, and the number of passes."""

    compatibility: Array
    n_iterations: int


def belief_propagation(
    g: Any,
    labels: Any,
    *,
    compatibility: Any = None,
    priors: Any = None,
    linearized: bool = False,
    damping: float = 0.3,
    unknown: Any = -1,
    folds: int | None = None,
    tol: float = 1e-6,
    max_iterations: int = 500,
    seed: int = 0,
    backend: str | None = None,
) -> BeliefClassification:
    """Each node's marginal, when a labelling's probability is a product over the nodes and the edges.

    A node's factor is its prior, and that of an edge of weight w is `compatibility[a, b] ** w`, so unlike
    classes may attract. It is exact on forests. Opposite arcs are added together, and loops are ignored.
    `labels`, `unknown`, `folds` and `seed` are as in `relational_classification`.

    Parameters
    ----------
    compatibility
        A symmetric matrix over the classes in ascending order. By default it is estimated from the edges
        between labelled nodes; weights then count relative to their mean, and no class may take over.
    priors
        A weight for each class, or a row of them for each node, in which case `labels` may be None. By
        default even, or the classes' shares of the labels if `compatibility` is estimated.
    linearized
        Use the linear form, which always converges, and keeps numbers for nodes only.
    damping
        The share of the old message that stays in the new one, on graphs with cycles.
    tol
        It stops once no message changes by more than this share, or warns after `max_iterations` passes.

    Examples
    --------
    >>> path = np.eye(4, k=1) + np.eye(4, k=-1)
    >>> belief_propagation(path, {0: 1}, compatibility=[[1, 9], [9, 1]]).labels.tolist()
    [1, 0, 1, 0]
    """
    g, tol = as_graph(g), real_number("tol", tol, 0, 1)
    damping = real_number("damping", damping, 0, 0.999)
    max_iterations = whole_number("max_iterations", max_iterations, 1)
    on = g.backend(backend, EFFORT)
    given = None if compatibility is None else given_compatibility(compatibility)
    priors = None if priors is None else normalised(np.atleast_2d(as_weights("priors", priors)))
    stated = [array.shape[1] for array in (given, priors) if array is not None]
    known = known_labels(g, labels, unknown, on, min(stated, default=None))
    q = known.classes.size
    if set(stated) - {q} or (priors is not None and len(priors) not in (1, g.n_nodes)):
        raise InputError(
            f"the labels show {q} classes: compatibility must be {q} by {q},"
            f" and priors {q} or {g.n_nodes} by {q}"
        )
    informed = known.codes >= 0
    hinted = on.asarray(np.ptp(priors, axis=1) > 0) if priors is not None and len(priors) > 1 else False
    if not bool((informed | hinted).any()):
        raise InputError("no node has a label, or a prior of its own")
    require_rows(on, 6 * g.n_nodes, q)
    links = without_loops(on, g.links(on))
    if given is None and links.weight_mask:
        links = with_weights(on, *links[:2], (links.weights / links.weights.mean()).clip(None, HEAVIEST))
    components, strengths = Components(on, links), times(on, Matrix.of(links), on.xp.ones(g.n_nodes))
    goal = tol
    if given is not None and links.indices.size == 2 * (g.n_nodes - components.sizes.size):
        damping, goal = 0, min(tol, ROUNDING)  # a forest's messages become exact in a few passes

    def classify(codes: Array) -> Guess:
        matrix = estimated_compatibility(on, links, strengths, codes, q) if given is None else given
        rows = priors if priors is not None else np.full((1, q), 1 / q)
        state: LinearBeliefs | Messages
        if linearized:
            rows = on.xp.where(codes[:, None] >= 0, one_hot(on, codes, q), on.asarray(rows))
            state = LinearBeliefs(on, links, matrix, rows, codes)
        else:
            if priors is None and given is None:
                rows = normalised(to_host(group_sizes(codes + np.int32(1), q + 1))[None, 1:] + 1.0)
            evidence = Evidence(
                codes, on.asarray(_logs(rows)), q * (len(rows) > 1), strengths, on.xp.zeros(q)
            )
            state = (BalancedMessages if given is None else Messages)(
                on, links, _edge_logs(links, matrix), evidence
            )
        reached = components.reached_from((codes >= 0) | hinted)
        passes, change = _settle(state, reached, damping, goal, max_iterations)
        beliefs = on.asarray(state.beliefs)
        unsettled = (
            f"beliefs still changed by {change:.1e} after {passes} passes; try more damping, or linearized"
        )
        details = {"compatibility": matrix, "n_iterations": passes}
        return Guess(beliefs, reached & ~_undecided(beliefs), details, unsettled * (not change <= tol))

    return BeliefClassification.of(g, on, known, classify, folds, seed)


def _logs(weights: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(weights / weights.max())


def _edge_logs(links: Csr, compatibility: Array) -> Array:
    logs = _logs(compatibility)
    heaviest = float(links.weights.max())
    if heaviest > 1 and heaviest * logs[compatibility > 0].min() < LOG_FLOOR:
        raise InputError(
            f"compatibility to the power of the weight {heaviest:g} is too extreme to compute with;"
            " scale the weights down"
        )
    return logs


def _undecided(beliefs: Array) -> Array:
    return beliefs.max(axis=1) < 1 / beliefs.shape[1] + ROUNDING


def _settle(
    state: LinearBeliefs | Messages, reached: Array, damping: float, tol: float, max_iterations: int
) -> tuple[int, float]:
    """The passes taken and the last change. Faint news may still be spreading once the changes are small."""
    waiting = -1
    for passes in range(1, max_iterations + 1):
        change = state.step(damping if passes > 1 else 0)
        progress.report(f"pass {passes}, change {change:.1e}")
        if change <= tol:
            before, waiting = waiting, int((reached & _undecided(state.beliefs)).sum())
            if waiting in (0, before):
                break
    return passes, change
