"""The result of node classification, and the steps that every method takes to reach it."""

import numbers
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from gpugraph import progress
from gpugraph.backend import Backend, to_host
from gpugraph.backend.language import Array
from gpugraph.classify.known import Known
from gpugraph.errors import ConvergenceWarning
from gpugraph.graph import Graph
from gpugraph.graph.edges import object_array
from gpugraph.options import Salts, whole_number
from gpugraph.table import Tabular


class Guess(NamedTuple):
    """What a method makes of one set of labels, on the backend."""

    probabilities: Array
    reached: Array
    details: dict[str, Any]  # further fields of the result
    unsettled: str = ""  # why it did not converge

    def codes(self) -> Array:
        return (self.probabilities.argmax(axis=1) + 1) * self.reached - 1


@dataclass(frozen=True, eq=False, repr=False)
class Classification(Tabular):
    """A class for each node that a label reaches.

    Attributes
    ----------
    labels
        The likeliest classes in node order. Nodes without one have the `unknown` label; None among strings.
    probabilities
        A row for each node and a column for each class. Rows sum to 1, and are even for unknown nodes.
    classes
        The class of each column, ascending.
    reached
        Whether each node has a class.
    converged
        Whether the method met its tolerance.
    accuracy
        With `folds`, the share of the labelled nodes that were classed rightly while held out. Else None.
    backend
        The backend that ran.
    names
        The graph's node names.
    """

    labels: Array
    probabilities: Array
    classes: Array
    reached: Array
    converged: bool
    accuracy: float | None
    backend: str
    names: Array

    @classmethod
    def of(
        cls,
        g: Graph,
        backend: Backend,
        known: Known,
        method: Callable[[Array], Guess],
        folds: int | None,
        seed: int,
    ) -> Self:
        """Run a method of the labels' codes: once for each fold, and then with them all."""
        salt = Salts(seed).draw()
        accuracy = None if folds is None else _cross_validate(backend, known.codes, method, folds, salt)
        guess, home = method(known.codes), g.home
        if guess.unsettled:
            warnings.warn(guess.unsettled, ConvergenceWarning, stacklevel=3)
        guess.probabilities[~guess.reached] = 1 / known.classes.size
        if known.classes.dtype != object and isinstance(known.unknown, numbers.Integral):
            labels = home.asarray(np.append(known.classes, int(known.unknown)))[home.asarray(guess.codes())]
        else:
            labels = object_array([*known.classes.tolist(), known.unknown])[to_host(guess.codes())]
        probabilities, reached = home.asarray(guess.probabilities), home.asarray(guess.reached)
        facts = (not guess.unsettled, accuracy, backend.name, g.names)
        return cls(labels, probabilities, known.classes, reached, *facts, **guess.details)

    def columns(self) -> dict[str, Array]:
        """Each node, its class, and that class's probability, which is NaN for an unknown node."""
        probability = np.where(to_host(self.reached), to_host(self.probabilities.max(axis=1)), np.nan)
        return {"node": to_host(self.names), "class": to_host(self.labels), "probability": probability}

    def __repr__(self) -> str:
        facts = [f"{self.classes.size:,} classes", f"{self.reached.size:,} nodes"]
        facts += [f"{unknown:,} unknown"] if (unknown := int((~self.reached).sum())) else []
        facts += [] if self.accuracy is None else [f"accuracy {self.accuracy:.3f}"]
        facts += [] if self.converged else ["not converged"]
        return f"{type(self).__name__}({', '.join(facts)}, on {self.backend})"


def _cross_validate(
    backend: Backend, codes: Array, method: Callable[[Array], Guess], folds: int, salt: int
) -> float:
    """Each class is dealt evenly to the folds. A held-out node that stays unknown counts as wrong."""
    labelled = backend.xp.flatnonzero(codes >= 0)
    folds = whole_number("folds", folds, 2, labelled.size)
    order = np.lexsort((np.random.default_rng(salt).random(labelled.size), to_host(codes[labelled])))
    right = 0
    for fold in range(folds):
        progress.report(f"fold {fold + 1} of {folds}")
        held_out, rest = labelled[backend.asarray(order[fold::folds])], codes.copy()
        rest[held_out] = -1
        right += int((method(rest).codes()[held_out] == codes[held_out]).sum())
    return right / labelled.size
