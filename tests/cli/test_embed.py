import io

import numpy as np
import pandas as pd
import pytest

import gpugraph as gg
from gpugraph.cli import main
from tests.support.manifolds import surface

POINTS = surface("s", 150)[0]
NAMES = [f"p{i}" for i in range(150)]


@pytest.fixture
def points(tmp_path):
    pd.DataFrame(POINTS, pd.Index(NAMES, name="name"), list("xyz")).to_csv(tmp_path / "points.csv")
    return [str(tmp_path / "points.csv"), "--points"]


@pytest.fixture
def edges(tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\nc,d\nb,d\nd,e\n")
    return str(tmp_path / "edges.csv")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", lambda: gg.spectral_embedding(gg.knn_graph(POINTS, 10))),
        ("-m commute-time -d 3", lambda: gg.commute_time_embedding(gg.knn_graph(POINTS, 10), 3)),
        ("-m sketch --seed 4 --neighbors 7", lambda: gg.resistance_sketch(gg.knn_graph(POINTS, 7), seed=4)),
        ("-m isomap --neighbors 8 --landmarks 20", lambda: gg.isomap(POINTS, n_neighbors=8, n_landmarks=20)),
        ("-m rw-isomap --heat 2", lambda: gg.rw_isomap(POINTS, heat=2)),
        ("-m eigenmaps --heat 2", lambda: gg.laplacian_eigenmaps(POINTS, heat=2)),
        *[
            (f"-m {name}", lambda name=name: gg.locally_linear_embedding(POINTS, method=name))
            for name in ("lle", "hessian", "ltsa")
        ],
    ],
)
def test_each_method_gives_what_the_library_does(points, capsys, options, expected):
    assert main(["embed", *points, *options.split()]) == 0
    out, summary = capsys.readouterr()
    table = pd.read_csv(io.StringIO(out), index_col="node")
    assert table.index.tolist() == NAMES
    assert np.allclose(table, expected().coordinates, rtol=0, atol=1e-12)
    assert ("residual variance" in summary) == ("isomap" in options)


def test_a_graph_file_to_parquet(edges, tmp_path):
    assert main(["embed", edges, "-o", str(tmp_path / "out.parquet")]) == 0
    assert pd.read_parquet(tmp_path / "out.parquet").equals(gg.spectral_embedding(gg.read(edges)).to_frame())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-m isomap", "add --points"),
        ("--landmarks 9", "--landmarks does not apply"),
        ("-m lle --seed 1", "--seed does not apply"),
        ("-d 5", "below the number of nodes"),
    ],
)
def test_errors_are_one_line(edges, capsys, options, message):
    assert main(["embed", edges, *options.split()]) == 1
    assert message in (error := capsys.readouterr().err)
    assert error.count("\n") == 1
