"""What all the methods share: the forms of labels, unknown nodes, folds and backends."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest

import gpugraph as gg
from gpugraph.backend import choose, to_host
from gpugraph.classify.summaries import Summaries
from tests.support.graphs import random_graph
from tests.support.kernels import launchers_in
from tests.support.labelled import few_labels, planted

PAIRS = gg.Graph.from_edges(list("ace"), list("bdf"))
SPREADING = [
    gg.relational_classification,
    gg.belief_propagation,
    partial(gg.belief_propagation, linearized=True),
]


def iterative(g, labels, **options):
    features = np.random.default_rng(0).normal(size=(g.n_nodes, 2))
    return gg.iterative_classification(g, features, labels, **options)


@pytest.mark.parametrize("method", SPREADING)
@pytest.mark.parametrize(
    ("labels", "options", "expected"),
    [
        ([7, -1, 3, -1, -1, -1], {}, [7, 3, -1]),
        (np.array([7, np.nan, 3, -1, -1, -1]), {}, [7, 3, -1]),
        (np.array([7, 0, 3, 0, 0, 0], np.uint8), {"unknown": 0}, [7, 3, 0]),
        ({"a": 1, "d": -1}, {"unknown": None}, [1, -1, None]),
        ({"d": "x", "a": "y"}, {}, ["y", "x", None]),
        ({"d": False, "a": True}, {}, [True, False, None]),
        (["y", None, "x", np.nan, -1, None], {}, ["y", "x", None]),
        (np.array(["y", -1, "x", -1, -1, -1]), {}, ["y", "x", None]),
        (list("y?x???"), {"unknown": "?"}, ["y", "x", "?"]),
        (pd.Series(["x", None, "y"], index=list("cea"), dtype="category"), {}, ["y", "x", None]),
        (pd.Series([7, None, 3, None, None, None], dtype="Int64"), {}, [7, 3, -1]),
    ],
)
def test_forms_of_labels_and_nodes_out_of_reach(method, labels, options, expected):
    result = method(PAIRS, labels, **options)
    assert result.labels.tolist() == [label for label in expected for _ in range(2)]
    assert result.classes.tolist() == sorted(expected[:2])
    assert result.probabilities[4:].tolist() == [[0.5, 0.5]] * 2
    assert result.to_frame()["probability"].isna().tolist() == [False] * 4 + [True] * 2


@pytest.mark.parametrize("method", [*SPREADING, iterative])
@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"a": 0, "z": 1}, "'z' has a label but is not one of the graph's nodes"),
        ({"a": "x", "c": "x"}, "only the class 'x'"),
        ({"a": 1, "c": -1}, r"only the class 1 \(-1 means unknown"),
        ({}, "no labelled node"),
        ([-1] * 6, "no labelled node"),
        ([0, 1], "each of the 6 nodes"),
        ([0.5] * 6, "integers or strings"),
        (pd.Series([0, 1], index=["a", "a"]), "two labels"),
    ],
)
def test_bad_labels(method, labels, message):
    with pytest.raises(gg.InputError, match=message):
        method(PAIRS, labels)


@pytest.mark.parametrize("method", [*SPREADING, iterative])
def test_all_labelled_no_edges_and_no_nodes(method):
    result = pickle.loads(pickle.dumps(method(PAIRS, [0, 0, 1, 1, 2, 2], folds=2)))
    assert result.labels.tolist() == [0, 0, 1, 1, 2, 2]
    assert method(gg.Graph(np.eye(3)), [0, 1, -1], folds=2).accuracy == 0
    with pytest.raises(gg.InputError, match="no labelled node"):
        method(gg.Graph(np.zeros((0, 0))), [])


@pytest.mark.parametrize("method", [*SPREADING, iterative])
@pytest.mark.filterwarnings("ignore::gpugraph.ConvergenceWarning")
def test_cross_validation_foretells_the_accuracy_without_a_leak(method):
    g, truth = planted(1000, np.eye(3) * 9 + 1, degree=6)
    labels = few_labels(truth, 0.4)
    result = method(g, labels, folds=5)
    assert result.accuracy == pytest.approx((result.labels == truth)[labels < 0].mean(), abs=0.07)
    assert np.array_equal(result.probabilities, method(g, labels).probabilities)
    noise = np.random.default_rng(5).permutation(labels)
    assert method(g, noise, folds=2).accuracy < 0.45


def test_too_many_classes_are_refused():
    with pytest.raises(gg.TooLargeError, match="1,000,000 classes"):
        gg.relational_classification(gg.Graph.from_edges([], [], n_nodes=10**6), np.arange(10**6))


@pytest.mark.filterwarnings("ignore::gpugraph.ConvergenceWarning")
def test_an_emulated_gpu_agrees_and_keeps_device_input_there(emulate):
    backend = emulate()
    g, labels = (
        random_graph(14, 14, weighted=True, directed=True, hub=11),
        np.array([-1, 0, 1, 2, 1, *[-1] * 9]),
    )
    there = gg.Graph(backend.asarray(g.to_scipy().toarray()))
    calls = [(SPREADING[0], {"tol": 1e-7}), (iterative, {"summaries": ["mode", "presence"], "folds": 2})]
    for method, options in [*calls, *((method, {"max_iterations": 3}) for method in SPREADING[1:])]:
        on_gpu, on_cpu = method(there, backend.asarray(labels), **options), method(g, labels, **options)
        assert (on_gpu.backend, on_gpu.accuracy) == ("cuda", on_cpu.accuracy)
        assert on_gpu.probabilities.get() == pytest.approx(on_cpu.probabilities, abs=1e-5)
        assert np.array_equal(to_host(on_gpu.labels), on_cpu.labels)
    turns = [
        Summaries(g, on, "count", 3).first_among_neighbours(labels < 0) for on in (backend, choose("cpu", 0))
    ]
    assert np.array_equal(*turns)
    assert backend.emulator.launched >= launchers_in("classify")
