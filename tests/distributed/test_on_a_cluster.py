"""On real worker processes, every result is that of one machine. One file, so that they start once."""

import os
import signal
from itertools import count

import numpy as np
import pandas as pd
import pytest

import gpugraph as gg
from gpugraph import progress
from gpugraph.cli import main
from gpugraph.distributed import ShardedGraph, graph
from gpugraph.distributed.coordinator import Coordinator
from tests.support.graphs import assert_valid

dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.xdist_group("cluster")


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.Client(n_workers=2, threads_per_worker=1, **settings) as connected:
        yield connected


def resize(client, workers):
    client.cluster.scale(workers)
    client.cluster.sync(client.cluster._correct_state)
    client.wait_for_workers(workers)
    assert len(client.nthreads()) == workers


def plain(n=600):
    src, dst, _ = gg.generators.lfr(n, mu=0.3).graph.edges()
    return pd.DataFrame({"source": 7 * src.astype(np.int64), "target": 7 * dst.astype(np.int64)})


def awkward():
    """Names, weights, repeats either way round, loops, a tail, a lone edge and a weight of 0."""
    edges = plain(300)
    again = edges.sample(900, random_state=0, replace=True).set_axis(["target", "source"], axis=1)
    odd = pd.DataFrame({"source": [0, 7, 7, 14, 1, 2, 4, 6], "target": [0, 7, 7, 1, 2, 3, 5, 0]})
    edges = ("n" + pd.concat([edges, again, odd]).astype(str)).reset_index(drop=True)
    return edges.assign(weight=[*np.random.default_rng(0).lognormal(size=len(edges) - 1), 0])


def mirrored():
    edges = plain(300).assign(weight=lambda frame: 1 + frame.source % 3)
    return pd.concat(
        [edges, edges.rename(columns={"source": "target", "target": "source"})], ignore_index=True
    )


def both(client, edges, **options):
    return ShardedGraph(dd.from_pandas(edges, npartitions=5), client, **options), gg.Graph(edges, **options)


def assert_same(found, expected):
    assert found.labels.tolist() == expected.labels.tolist()
    assert found.names.tolist() == expected.names.tolist()
    assert found.modularity == pytest.approx(expected.modularity, abs=1e-12)
    assert found.backend == "cpu"
    if isinstance(expected, gg.EcgPartition):
        assert (found.confidence.tolist(), found.csi) == (expected.confidence.tolist(), expected.csi)


@pytest.mark.parametrize("directed", [False, True])
def test_an_awkward_table(client, directed):
    sharded, whole = both(client, awkward(), directed=directed)
    assert sharded.description == whole.description
    assert sharded.total_weight == pytest.approx(whole.total_weight)
    result = gg.ecg(sharded, ensemble_size=2, seed=1)
    assert_same(result, gg.ecg(whole, ensemble_size=2, seed=1))
    assert_valid(whole, result)
    assert gg.connected_components(sharded).tolist() == gg.connected_components(whole).tolist()


@pytest.mark.parametrize("changed", [False, True])
def test_a_list_with_each_edge_both_ways_counts_it_once(client, changed):
    edges = mirrored()
    edges.loc[len(edges) - 1, "weight"] += changed
    sharded, whole = both(client, edges)
    assert sharded.total_weight == whole.total_weight == edges.weight.sum() / (1 if changed else 2)


@pytest.mark.parametrize("rows", [[], [(3, 3)], [(1, 2)]], ids=["empty", "loop", "edge"])
def test_fewer_edges_than_workers(client, rows):
    sharded, whole = both(client, pd.DataFrame(rows, columns=["source", "target"], dtype=np.int64))
    assert_same(gg.ecg(sharded, ensemble_size=1), gg.ecg(whole, ensemble_size=1))


def test_the_guard_against_flooding(client, always_guarded):
    sharded, whole = both(client, plain(300))
    assert_same(gg.louvain(sharded), gg.louvain(whole))


def test_levels_stay_sharded_until_they_fit(client, monkeypatch):
    """With room for 3,000 entries a shard, neither a shard nor the client gets more than about that."""
    monkeypatch.setattr(graph, "BYTES_PER_ENTRY", graph._memory_of_a_task(client) // 3000)
    shards = []

    def run(self, routine, arguments, run=Coordinator.run):
        layout = arguments[0].rows.indices.layout
        shards.append(np.diff(arguments[0].rows.indptr[layout.bounds]))
        return run(self, routine, arguments)

    monkeypatch.setattr(Coordinator, "run", run)
    sharded, whole = both(client, plain())
    options = {"objective": "cpm", "resolution": 0.3, "n_iterations": 1, "initial": np.arange(600) // 2}
    assert_same(gg.leiden(sharded, **options), gg.leiden(whole, **options))
    assert max(sizes.max() for sizes in shards) < 3100 < whole.n_entries / 3
    assert len({sizes.sum() for sizes in shards if sizes.size > 1}) > 1
    assert min(sizes.size for sizes in shards) == 1


def test_what_cannot_be_done_is_refused(client, tmp_path):
    sharded, _ = both(client, plain(300))
    for attempt in (gg.core_number, gg.spectral_clustering, gg.Graph.to_scipy, gg.Graph.edges):
        with pytest.raises(gg.InputError, match="all the edges in one place"):
            attempt(sharded)
    with pytest.raises(gg.BackendError, match="shards lie on cpu"):
        gg.louvain(sharded, backend="cuda")
    with pytest.raises(gg.InputError, match=r"partition 4: weights must be finite.* has -1"):
        both(client, plain(300).assign(weight=lambda frame: np.where(frame.index == len(frame) - 1, -1, 1)))
    with pytest.raises(gg.InputError, match="partition 0: a node name is missing"):
        both(client, pd.DataFrame({"source": [None, *"abcd"], "target": [*"bcdea"]}))
    with pytest.raises(gg.InputError, match="not a folder of Parquet files"):
        ShardedGraph(tmp_path, client)
    with pytest.raises(gg.InputError, match="choose with directed="):
        both(client, plain(300).assign(type="Directed"))
    with pytest.raises(TypeError, match="Dask data frame"):
        ShardedGraph(plain(300), client)
    with pytest.raises(TypeError, match="client must be"):
        gg.ecg(gg.Graph(plain(300)), client="tcp://127.0.0.1:1")


def test_runs_go_to_the_workers(client):
    g = gg.Graph(plain())
    with distributed.get_task_stream(client) as stream:
        assert_same(gg.ecg(g, ensemble_size=20, client=client), gg.ecg(g, ensemble_size=20))
    ran = [task["key"].rpartition("-")[0] for task in stream.data]
    assert (ran.count("identity"), ran.count("member_on_worker")) == (1, 20)
    for judge, fields in [
        (gg.stability, "by_node"),
        (gg.verdict, "null_scores"),
        (gg.resolution_sweep, "labels"),
    ]:
        assert np.array_equal(
            *(getattr(judge(g, n_runs=3, client=given), fields) for given in (client, None))
        )
    sketches = [gg.resistance_sketch(g, 40, client=given).coordinates for given in (client, None)]
    assert np.array_equal(*sketches)


def test_the_command_line(client, tmp_path, capsys):
    edges, address = plain(300), client.scheduler.address
    dd.from_pandas(edges, npartitions=12).to_parquet(tmp_path / "folder")
    edges.to_csv(tmp_path / "edges.csv", index=False)

    def run(name, *options):
        return main(["communities", str(tmp_path / name), "-q", *options]), *capsys.readouterr()

    assert run("folder", "-m", "louvain", "--scheduler", address) == run("edges.csv", "-m", "louvain")
    assert run("edges.csv", "--scheduler", address) == run("edges.csv")
    status, out, error = run("edges.csv", "-m", "louvain", "--scheduler", address)
    assert (status, out, "Parquet" in error) == (1, "", True)


@pytest.mark.parametrize("sharded", [True, False], ids=["shards", "members"])
def test_a_worker_that_is_killed_costs_only_time(client, sharded):
    g, whole = both(client, plain(300))
    victim, steps = min(client.run(os.getpid).values()), count()

    def kill_after_a_member(step):
        if step.startswith("1 of") and next(steps) == 0:
            os.kill(victim, signal.SIGKILL)

    size = 2 if sharded else 16
    with progress.listening(kill_after_a_member):
        found = gg.ecg(g, ensemble_size=size) if sharded else gg.ecg(whole, client=client)
    assert_same(found, gg.ecg(whole, ensemble_size=size))
    client.wait_for_workers(2)
    assert victim not in client.run(os.getpid).values()


@pytest.mark.parametrize("workers", [2, 4, 1])
def test_any_number_of_workers(client, workers):
    resize(client, workers)
    sharded, whole = both(client, plain())
    assert len(sharded.arcs(sharded.home).indices.pieces) == workers
    assert_same(gg.louvain(sharded, seed=5), gg.louvain(whole, seed=5))
    assert_same(gg.ecg(sharded, ensemble_size=1), gg.ecg(whole, ensemble_size=1))
    assert_same(gg.ecg(whole, client=client), gg.ecg(whole))
