import io

import numpy as np
import pandas as pd
import pytest

import gpugraph as gg
from gpugraph.cli import main

POINTS = np.random.default_rng(0).normal(size=(60, 2)) + 9 * (np.arange(60) % 3)[:, None]
TABLE = pd.DataFrame({"name": [f"=p{i}" for i in range(60)], "x": POINTS[:, 0], "y": POINTS[:, 1]})


@pytest.fixture
def cluster(capsys, tmp_path):
    """Runs the command on a file with this text, or on this path. Returns its status, table and summary."""

    def command(content, *arguments):
        if isinstance(content, str):
            (tmp_path / "data.csv").write_text(content)
            content = tmp_path / "data.csv"
        status = main(["cluster", str(content), *map(str, arguments)])
        out, error = capsys.readouterr()
        return status, pd.read_csv(io.StringIO(out)) if out else None, error

    return command


@pytest.mark.parametrize(
    ("arguments", "call", "fact"),
    [
        ("", lambda g: gg.spectral_clustering(g), "at 4 clusters"),
        ("-k 3 --regularization 1", lambda g: gg.spectral_clustering(g, 3, regularization=1), "3, of"),
        ("-m recursive -k 3", lambda g: gg.spectral_clustering(g, 3, recursive=True), "3, of 12, 6"),
        ("-m bisection --cut sign", lambda g: gg.spectral_bisection(g, cut="sign"), "conductance"),
        ("-m motif --motif triangle -k 4", lambda g: gg.motif_clustering(g, "triangle", 4), "4, of 6"),
        ("-m dsd2f -k 4 --solver guarded", lambda g: gg.dsd2f(g, 4, solver="guarded"), ", converged"),
        ("-m dcd -k 4 --initial random --seed 2", lambda g: gg.dcd(g, 4, initial="random", seed=2), "dcd"),
        ("-m lord -k 4 --tau 0.4 --n-starts 2", lambda g: gg.lord(g, 4, tau=0.4, n_starts=2), "lord"),
    ],
)
def test_each_method_gives_what_the_library_does(cluster, arguments, call, fact):
    g = gg.generators.ring_of_cliques(4, 6).graph
    status, table, summary = cluster("".join(map("{} {}\n".format, *g.edges()[:2])), *arguments.split())
    assert (status, fact in summary) == (0, True)
    pd.testing.assert_frame_equal(table, call(g).to_frame(), check_dtype=False, atol=1e-4)


@pytest.mark.parametrize("arguments", ["", "-m dsd2f -k 3 --adaptive", "-m sdsgc -k 3 --neighbors 6"])
def test_points_keep_their_names(cluster, arguments):
    text = TABLE.assign(kind="a").to_csv(index=False)
    status, table, _ = cluster(text, "--points", "--ignore", "kind", *arguments.split())
    assert (status, table.node.tolist()) == (0, ("'" + TABLE.name).tolist())
    assert table.community.tolist() == [0, 1, 2] * 20


def test_a_npy_file_is_points_and_memberships_go_to_parquet(cluster, tmp_path):
    np.save(path := tmp_path / "points.npy", POINTS)
    options = ["-m", "dsd2f", "-k", 3, "--memberships", "-o", tmp_path / "out.parquet", "-q"]
    assert cluster(path, *options) == (0, None, "")
    shares = pd.read_parquet(tmp_path / "out.parquet")[[f"membership_{label}" for label in range(3)]]
    assert np.array_equal(shares, gg.dsd2f(gg.knn_graph(POINTS, 10), 3).memberships)


def test_nodes_that_are_left_out_are_counted(cluster):
    _, table, summary = cluster("source,target,weight\na,b,1\nb,c,1\nc,d,0\n", "-m", "dsd2f", "-k", 1)
    assert (table.community.tolist(), "1 nodes, labelled -1" in summary) == ([0, 0, 0, -1], True)


@pytest.mark.parametrize(
    "text",
    [
        TABLE.to_csv(index=False),
        TABLE[["x", "y"]].to_csv(index=False, header=False),
        "x,y\n1,2\n3,4\n2,3\n",
        "height,age,weight\n170,31,70\n160,45,55\n",
        "ann,3,4\nbob,5,6\n",
        "1 2 3 4\n5 6 7 8\n",
        "-1,2\n3,4\n",
        "1.5,red,2\n2.5,blue,3\n",
    ],
)
def test_a_file_that_may_be_points_is_never_taken_for_edges(cluster, text):
    status, table, error = cluster(text, "-k", 1)
    assert (status, table, "add --points or --edges" in error) == (1, None, True)


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("1 2\n2 3\n", ""),
        ("1 2 0.5\n2 3 1.5\n", ""),
        ("a,b\nb,c\n", ""),
        ("source,target\n0.1,0.2\n0.2,0.3\n", ""),
        ("x,y\n1,2\n2,3\n", "--edges"),
        ("x,y\n1,2\n2,3\n", "--undirected"),
    ],
)
def test_edges_that_leave_no_doubt(cluster, text, arguments):
    assert "3 nodes, 2 edges" in cluster(text, "-k", 1, *arguments.split())[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-m dsd2f", "--method dsd2f needs --n-clusters"),
        ("-m motif", "--method motif needs --motif"),
        ("-m dsd2f -k 4", "at most 3"),
        ("-m bisection -k 3", "--n-clusters does not apply to --method bisection"),
        ("--memberships", "--memberships does not apply"),
        ("-m sdsgc -k 1", "takes a table of points"),
        ("--neighbors 3", "add --points"),
        ("--points -m sdsgc -k 1 --adaptive", "--adaptive does not apply"),
        ("--points --no-weight", "--no-weight applies to an edge list"),
        ("--points --id-column 0 --no-id-column", "not both"),
    ],
)
def test_errors_are_one_line(cluster, arguments, message):
    status, table, error = cluster("1 2\n2 3\n", *arguments.split())
    assert (status, table, error.count("\n"), message in error) == (1, None, 1, True)
