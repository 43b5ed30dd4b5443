"""Iterative classification (Neville and Jensen, 2000; Lu and Getoor, 2003)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpugraph import progress
from gpugraph.backend import to_host
from gpugraph.backend.language import Array
from gpugraph.classify.known import known_labels
from gpugraph.classify.learners import Learner
from gpugraph.classify.result import Classification, Guess
from gpugraph.classify.summaries import Summaries
from gpugraph.classify.sums import require_rows
from gpugraph.graph import as_graph
from gpugraph.options import whole_number


@dataclass(frozen=True, eq=False, repr=False)
class IterativeClassification(Classification):
    """A `Classification` with the number of passes, and the length of the cycle they ended in, or 0."""

    n_iterations: int
    cycle: int


def iterative_classification(
    g: Any,
    features: Any,
    labels: Any,
    *,
    classifier: Any = None,
    summaries: str | Sequence[str] = "proportion",
    unknown: Any = -1,
    folds: int | None = None,
    max_iterations: int = 100,
    seed: int = 0,
    backend: str | None = None,
) -> IterativeClassification:
    """Classify nodes by their features, then again and again by those and their neighbours' classes.

    The first guess also sees the neighbours' mean features. Features reach every node, so none stays
    unknown. The classifier runs on the CPU, and the summaries on `backend`.
    `labels`, `unknown` and `folds` are as in `relational_classification`.

    Parameters
    ----------
    features
        A dense or sparse matrix with a row for each node, or a data frame indexed by node name.
    classifier
        A scikit-learn classifier, which is cloned. By default, logistic regression on scaled features.
    summaries
        Any of "count", "proportion", "mode" and "presence" of each class among a node's neighbours, by
        weight. A directed graph has them for arcs out and for arcs in.
    max_iterations
        It warns if labels still change after this many passes, or go round in a cycle.
    seed
        For the folds, and for each `random_state` of the classifier that is None.

    Examples
    --------
    >>> pairs = np.kron(np.eye(3), [[0, 1], [1, 0]])
    >>> features = [[0], [1], [8], [9], [7], [9]]
    >>> iterative_classification(pairs, features, [0, 0, 1, 1, -1, -1]).labels.tolist()
    [0, 0, 1, 1, 1, 1]
    """
    g, max_iterations = as_graph(g), whole_number("max_iterations", max_iterations, 1)
    on = g.backend(backend)
    known = known_labels(g, labels, unknown, on)
    q = known.classes.size
    summarise = Summaries(g, on, summaries, q)
    require_rows(on, (3 + 2 * summarise.n_blocks) * g.n_nodes, q)
    learner = Learner(g, classifier, features, q, seed)

    def classify(codes: Array) -> Guess:
        probabilities, passes, cycle, moving = _iterate(learner, summarise, to_host(codes), max_iterations)
        state = (
            f"went round in a cycle of {cycle} passes" if cycle else f"still changed after {passes} passes"
        )
        unsettled = f"the labels of {moving:,} nodes {state}" if moving else ""
        details = {"n_iterations": passes, "cycle": cycle}
        return Guess(on.asarray(probabilities), on.xp.ones(g.n_nodes, bool), details, unsettled)

    return IterativeClassification.of(g, on, known, classify, folds, seed)


def _iterate(
    learner: Learner, summarise: Summaries, codes: Array, max_iterations: int
) -> tuple[Array, int, int, int]:
    """The probabilities, the passes taken, the length of the last cycle, and how many nodes still move."""
    labelled, free = np.flatnonzero(codes >= 0), np.flatnonzero(codes < 0)
    probabilities, current = np.zeros((codes.size, learner.q)), codes.copy()
    probabilities[labelled, codes[labelled]] = 1
    current[free] = learner.first_guess(labelled, codes, free).argmax(axis=1)
    # The second classifier learns from guessed neighbours, since those are what it will be shown.
    around = summarise(current)
    predict = learner.fit(labelled, codes, around)
    stale, in_turns = free, False
    seen: dict[int, int] = {}
    for passes in range(1, max_iterations + 1):
        probabilities[stale] = predict(stale, around)
        wanted = probabilities.argmax(axis=1)
        moves = wanted != current
        moving = int(moves.sum())
        progress.report(f"pass {passes}, {moving:,} nodes change")
        cycle = passes - seen.setdefault(hash(current.tobytes()), passes)
        if not moving or (cycle and in_turns):
            break
        if cycle:  # mostly neighbours that swap labels, which taking turns cures
            seen, in_turns, cycle = {}, True, 0
        moves = summarise.first_among_neighbours(moves) if in_turns else moves
        current[moves] = wanted[moves]
        before, around = around, summarise(current)
        stale = free[(around != before).any(axis=1)[free]]
    return probabilities, passes, cycle, moving
