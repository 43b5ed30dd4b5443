"""Node classification: from a few labelled nodes to the rest."""

from gpugraph.classify.beliefs import BeliefClassification, belief_propagation
from gpugraph.classify.iterative import IterativeClassification, iterative_classification
from gpugraph.classify.relational import relational_classification
from gpugraph.classify.result import Classification

__all__ = [
    "BeliefClassification",
    "Classification",
    "IterativeClassification",
    "belief_propagation",
    "iterative_classification",
    "relational_classification",
]
