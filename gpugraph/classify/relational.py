"""The relational classifier (Macskassy and Provost, 2003), whose limit is the harmonic function.

See Zhu, Ghahramani and Lafferty, ICML 2003, for that limit and for class-mass normalisation.
"""

from typing import Any

import numpy as np

from gpugraph.backend import Backend, to_host
from gpugraph.backend.language import Array
from gpugraph.classify.known import known_labels, one_hot
from gpugraph.classify.result import Classification, Guess
from gpugraph.classify.sums import Components, normalised, product, require_rows
from gpugraph.graph import as_graph
from gpugraph.linalg.laplacian import EFFORT
from gpugraph.linalg.solver import Solver
from gpugraph.options import real_number

#: Balancing stretches values until the mean top probability is this far along its possible range.
CONTRAST = 0.7
MOST_STRETCH = 2.0**20
#: About this many nodes settle the stretch.
SAMPLE = 1000


def relational_classification(
    g: Any,
    labels: Any,
    *,
    balance: bool = True,
    unknown: Any = -1,
    folds: int | None = None,
    tol: float = 1e-8,
    seed: int = 0,
    backend: str | None = None,
) -> Classification:
    """Give each unlabelled node the weighted average of its neighbours' class probabilities.

    The limit of that averaging is solved for directly. It suits graphs in which like links to like.
    Opposite arcs are added together.

    Parameters
    ----------
    labels
        Integers or strings: one for each node, or a mapping or a series keyed by node name.
    balance
        With few labels, the limit is nearly the same at every node, and one class takes all. So each value
        is compared with its class's mean in the component. False gives the limit itself.
    unknown
        The label of an unlabelled node. None and NaN always are.
    folds
        Also find `accuracy`, by cross-validation in this many folds, which `seed` deals.
    tol
        The solver's relative residual.

    Examples
    --------
    >>> path = np.eye(4, k=1) + np.eye(4, k=-1)
    >>> relational_classification(path, {0: "red", 3: "blue"}).labels.tolist()
    ['red', 'red', 'blue', 'blue']
    """
    g, tol = as_graph(g), real_number("tol", tol, 1e-15, 1)
    on = g.backend(backend, EFFORT)
    known = known_labels(g, labels, unknown, on)
    require_rows(on, 5 * g.n_nodes, known.classes.size)
    links = g.links(on)
    components = Components(on, links)

    def classify(codes: Array) -> Guess:
        labelled, given = codes >= 0, one_hot(on, codes, known.classes.size)
        reached = components.reached_from(labelled)
        values = Solver(on, links, grounded=labelled | ~reached).solve(product(on, links, given), tol)
        values += given
        if balance:
            _balance(on, components, values, given, reached & ~labelled)
        return Guess(normalised(values), reached, {})

    return Classification.of(g, on, known, classify, folds, seed)


def _balance(backend: Backend, components: Components, values: Array, given: Array, free: Array) -> None:
    """Set the free nodes' values to prior * (1 + stretch * (value / mean - 1)), within each component.

    The prior is the class's share of the labels. A stretch of 1 is class-mass normalisation, but there the
    prior drowns differences as small as few labels leave, and the commonest class takes all.
    """
    nodes = backend.xp.flatnonzero(free)
    if nodes.size == 0:
        return
    shares = normalised(components.sums(given))
    means = components.sums(values) / components.sizes[:, None]
    own = components.labels[nodes]
    priors, excess = shares[own], values[nodes]
    excess *= (shares / means.clip(1e-300, None))[own]
    excess -= priors
    sample = backend.asarray(np.random.default_rng(0).integers(nodes.size, size=min(SAMPLE, 8 * nodes.size)))
    excess *= _stretch(to_host(priors[sample]), to_host(excess[sample]))
    excess += priors
    values[nodes] = excess


def _stretch(priors: Array, excess: Array) -> float:
    def confidence(stretch: float) -> float:
        return float(normalised(priors + stretch * excess).max(axis=1).mean())

    wanted = (1 - CONTRAST) * confidence(0) + CONTRAST * confidence(MOST_STRETCH)
    low, high = 1.0, MOST_STRETCH
    for _ in range(7):
        middle = (low * high) ** 0.5
        low, high = (middle, high) if confidence(middle) < wanted else (low, middle)
    return low
