"""The CUDA path on an emulator and a strict stand-in for CuPy, against the CPU. This is not a GPU."""

import json
import sys
from importlib import import_module

import numpy as np
import pytest

import gpugraph as gg
from gpugraph.backend.kernel import Kernel
from gpugraph.backend.language import Int64s, lane, lanes, sync
from gpugraph.community import contraction
from gpugraph.graph.labels import renumber
from tests.support.graphs import random_graph
from tests.support.kernels import launchers_in
from tests.support.parity import assert_same_partition


def with_all_degrees(**kind):
    """With small teams, this has rows for a thread, for a warp, for a block and for the hub launch."""
    rng = np.random.default_rng(1)
    degrees = [70, 40, 20, 12, *[2] * 76]
    src = np.repeat(np.arange(80), degrees)
    dst = np.concatenate([rng.choice(80, degree, replace=False) for degree in degrees])
    return gg.Graph.from_edges(
        src, dst, rng.lognormal(size=src.size) if kind.pop("weighted", False) else None, **kind
    )


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize(
    ("method", "options", "kind"),
    [
        (gg.louvain, {}, {}),
        (gg.louvain, {"initial": np.arange(80) % 3, "resolution": 3}, {"weighted": True}),
        (gg.leiden, {"n_iterations": 1}, {"directed": True, "weighted": True}),
        (gg.leiden, {"objective": "cpm", "resolution": 0.2}, {}),
        (gg.ecg, {"ensemble_size": 2}, {"directed": True}),
    ],
)
def test_many_lanes_give_the_result_of_one(emulate, method, options, kind, order):
    emulate(seed=order)
    g = with_all_degrees(**kind)
    assert_same_partition(
        method(g, backend="cuda", seed=order, **options), method(g, backend="cpu", seed=order, **options)
    )


def test_the_guard_against_flooding(emulate, always_guarded):
    emulate()
    g = with_all_degrees(weighted=True, directed=True)
    assert_same_partition(gg.louvain(g, backend="cuda"), gg.louvain(g, backend="cpu"))


def test_teams_of_the_real_size(emulate):
    backend = emulate(small_teams=False)
    leaves = np.arange(2, 1602)
    g = gg.Graph.from_edges(
        np.r_[np.zeros(1600, int), np.ones(300, int), leaves[:30]], np.r_[leaves, leaves[:300], [2] * 30]
    )
    backend.emulator.switch_chance = 0.01
    assert_same_partition(gg.louvain(g, backend="cuda"), gg.louvain(g, backend="cpu"))
    assert {("choose_move", True), ("_sum_piece", True)} <= backend.emulator.launched


def test_communities_cut_into_pieces_and_batches(emulate, monkeypatch):
    g = with_all_degrees(weighted=True)
    expected = gg.louvain(g, backend="cpu")
    emulate()
    monkeypatch.setattr(contraction, "PIECE_BITS", 1)
    monkeypatch.setattr(contraction, "BATCH_ENTRIES", 100)
    assert_same_partition(gg.louvain(g, backend="cuda"), expected)


def test_device_data_stays_on_the_device_through_every_kernel(emulate, monkeypatch):
    from tests.support.stand_in import DeviceArray

    backend, host = emulate(), with_all_degrees(weighted=True)
    src, dst, weights = (backend.asarray(np.tile(column, 2)) for column in host.edges())
    DeviceArray.transfers.clear()
    g = gg.Graph(backend.xp.zeros((2, 2))), gg.Graph.from_edges(src, dst, weights / 2)
    monkeypatch.setattr("gpugraph.graph.compress._KEY_BITS", 0)
    assert (gg.Graph.from_edges(src, dst, weights / 2).edges()[2] == g[1].edges()[2]).all()
    result = gg.ecg(g[1], ensemble_size=2, final="leiden")
    arrays = [result.labels, result.confidence, result.edge_weights, result.sizes, *g[1].edges()]
    cores, components = gg.core_number(g[1]), gg.connected_components(g[1])
    assert gg.metrics.modularity(g[1], result.labels) == pytest.approx(result.modularity)
    assert gg.metrics.agri(g[1], result.labels, result.labels) == 1
    assert (renumber(result.labels, result.n_communities)[0] == result.labels).all()
    assert DeviceArray.transfers == []
    assert all(isinstance(array, DeviceArray) for array in [*arrays, cores, components])
    structure = (
        f"graph.{module}" for module in ("components", "compress", "cores", "csr", "edges", "labels")
    )
    search = (f"community.{module}" for module in ("contraction", "level", "moving", "multilevel", "votes"))
    assert backend.emulator.launched >= launchers_in("metrics.quality", *search, *structure)
    assert_same_partition(result, gg.ecg(host, ensemble_size=2, final="leiden", backend="cpu"))
    assert cores.tolist() == gg.core_number(host, backend="cpu").tolist()
    assert components.tolist() == gg.connected_components(host, backend="cpu").tolist()
    assert result.to_frame()["community"].tolist() == result.labels.tolist()


def test_a_host_graph_uploads_once_and_gets_host_results(emulate):
    from tests.support.stand_in import DeviceArray

    emulate()
    g = random_graph(12, 20)
    gg.louvain(g, backend="cuda")
    assert ("up", g.n_entries) in DeviceArray.transfers
    DeviceArray.transfers.clear()
    assert isinstance(gg.louvain(g, backend="cuda", seed=1).labels, np.ndarray)
    assert [direction for direction, _ in DeviceArray.transfers] == ["down", "down"]  # labels and sizes


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("form", ["csr", "coo", "dense", "names"])
def test_graphs_from_device_data(emulate, form, directed):
    from tests.support.stand_in import SparseMatrix

    backend, host = emulate(), random_graph(9, 30, weighted=True, directed=directed)
    matrix = host.to_scipy()
    if form == "names":
        src, dst, weights = map(backend.asarray, host.edges())
        g = gg.Graph.from_edges(src * 10**6, dst * 10**6, weights, directed=directed)
    else:
        g = gg.Graph(
            backend.asarray(matrix.toarray()) if form == "dense" else SparseMatrix(matrix.asformat(form))
        )
    assert (g.home, g.directed, g.n_edges) == (backend, directed, host.n_edges)
    assert (g.to_scipy() != matrix).nnz == 0
    assert gg.louvain(g, backend="cpu").labels.tolist() == gg.louvain(host, backend="cpu").labels.tolist()


@pytest.mark.parametrize("n", [0, 3])
def test_graphs_without_edges(emulate, n):
    emulate()
    assert gg.ecg(gg.Graph.from_edges([], [], n_nodes=n), backend="cuda").labels.tolist() == list(range(n))


def test_auto_takes_the_gpu_for_large_jobs_only(emulate, monkeypatch):
    emulate()
    monkeypatch.setattr("gpugraph.backend.CUDA_FROM", 20)
    assert gg.louvain(random_graph(8, 5)).backend == "cpu"
    assert gg.louvain(random_graph(12, 20)).backend == "cuda"


def test_a_job_too_large_for_the_device_is_refused(emulate):
    backend = emulate(memory=2**26)
    with pytest.raises(gg.TooLargeError, match="GiB of cuda memory"):
        gg.louvain(gg.Graph.from_edges([0], [1], n_nodes=10**6), backend="cuda")
    assert backend.emulator.launched == set()


def test_the_stand_in_is_strict(emulate):
    xp = emulate().xp
    for misuse in (
        np.asarray,
        np.sum,
        lambda array: array + np.ones(2),
        lambda array: array[np.arange(1)],
        list,
    ):
        with pytest.raises(TypeError):
            misuse(xp.ones(2))
    with pytest.raises(AttributeError):
        xp.busday_count  # noqa: B018


def a_warp_wide(i: int) -> int:
    return 20


def racy_sum(i: int, out: Int64s) -> None:
    for _ in range(lane(), 20, lanes()):
        out[i] += 1


def half_synced(i: int, out: Int64s) -> None:
    if lane() == 0:
        sync()


def test_the_emulator_notices_races_and_lost_lanes(emulate):
    backend = emulate()
    out = backend.xp.zeros(8, np.int64)
    Kernel(racy_sum, a_warp_wide)(backend, 8, out)
    assert int(out.min()) < 20
    with pytest.raises(AssertionError, match="barrier"):
        Kernel(half_synced, a_warp_wide)(backend, 8, out)


def test_the_gpu_benchmark_runs_and_writes_its_figures(emulate, monkeypatch, tmp_path):
    from benchmarks import report, scale

    emulate()
    monkeypatch.setitem(sys.modules, "pylibcugraph", import_module("tests.support.cugraph"))
    monkeypatch.setattr(report, "describe", dict)
    monkeypatch.setattr(scale, "large_graphs", lambda options: [("tiny", 0, random_graph(6, 8))])
    monkeypatch.setattr(scale, "warm_up_graphs", list)
    scale.gpu(report.Report("gpu", tmp_path), None)
    rates, *peers, profile, equality = json.loads((tmp_path / "gpu.json").read_text())["rows"]
    assert (rates["entries a second"] > 0, "choose_move" in profile, equality["same labels"]) == (
        True,
        True,
        True,
    )
    assert [row["method"] for row in peers if row["speed-up"] > 0] == ["louvain", "leiden", "ecg"]
