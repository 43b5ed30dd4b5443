import numpy as np
import pandas as pd
import pytest

from gpugraph.cli import main

EDGES = "source,target\n1,2\n3,4\n5,6\n"
FOUND = "node,class,probability\n1,red,1\n2,red,1\n3,blue,1\n4,blue,1\n5,,\n6,,\n"
LABELS = "1,red\n2,red\n3,blue\n4,blue\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(labels, *options, edges=EDGES, features=None):
        for name, text in {"edges": edges, "labels": labels, "features": features or ""}.items():
            (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        options = [*options, *(["--features", "features"] if features else [])]
        return main(["classify", "edges", "labels", *options]), *capsys.readouterr()

    return command


@pytest.mark.parametrize(
    "labels",
    [
        "1 red\n3 blue\n",
        "paper\ttopic\n1\tred\n2\t\n3\tblue\n1\tred\n",
        "Label;year;Node\nred;1999;1\nblue;2001;3\n",
        ",node,colour\n0,1,red\n1,3,blue\n",
        ",colour\n1,red\n3,blue\n",
        pd.DataFrame({"colour": ["red", None, "blue"]}, index=[1, 5, 3]).to_parquet(),
    ],
    ids=range(6),
)
def test_layouts_of_labels(run, labels):
    status, out, err = run(labels)
    assert (status, out) == (0, FOUND)
    assert "2 nodes, which no label reaches" in err


@pytest.mark.parametrize(
    ("labels", "option", "value"),
    [
        ("1,red\n3,blue\n5,NA\n", "--unknown", "NA"),
        ("1,red\n3,blue\n5,-1\n", "--unknown", "-1"),
        ("node,size,colour\n1,9,red\n3,8,blue\n", "--label-column", "colour"),
    ],
)
def test_a_doubt_names_its_option(run, labels, option, value):
    status, _, err = run(labels)
    assert (status, option in err) == (1, True)
    assert run(labels, f"{option}={value}")[:2] == (0, FOUND)


def test_a_misspelt_first_node_is_not_taken_for_a_header(run):
    edges, labels = "from,to\nann,bob\ncy,di\n", "anne,x\nbob,x\ncy,=y\n"
    assert "--labels-header" in run(labels, edges=edges)[2]
    assert "'anne'; mend it, or pass --add-nodes" in run(labels, "--no-labels-header", edges=edges)[2]
    assert run(labels, "--no-labels-header", "--add-nodes", edges=edges)[1].endswith("di,'=y,1\nanne,x,1\n")


def test_features_are_matched_by_name_or_by_row(run, tmp_path):
    _, out, err = run(LABELS, "--folds", "2", features="6,0.5\n5,0\n4,9\n3,8\n2,1\n1,0\n")
    assert [row.split(",")[1] for row in out.split()[5:]] == ["red", "red"]
    assert "iterative on cpu" in err
    assert "accuracy     1.000" in err
    np.save(tmp_path / "x.npy", [[0], [0], [1], [8], [9], [9], [9]])
    assert run(LABELS, "--features", "x.npy", "--add-nodes")[1].split()[5].startswith("5,blue,0.")


def test_an_accent_makes_one_class_however_it_is_composed(run):
    assert "2: 'caf\xe9', 'tea'" in run("1,caf\xe9\n2,cafe\u0301\n3,tea\n")[2]


def test_parquet_output_has_nulls(run, tmp_path):
    assert run(LABELS, "-m", "belief", "--linearized", "-o", "out.parquet")[0] == 0
    assert pd.read_parquet(tmp_path / "out.parquet").isna().sum().tolist() == [0, 2, 2]


@pytest.mark.parametrize(
    ("labels", "options", "features", "message"),
    [
        ("1,red\n1,blue\n", [], None, "line 2 gives '1' the class 'blue' after 'red'"),
        ("1,red\n", [], None, "only the class 'red'"),
        ("node,class\n", [], None, "no labelled node"),
        ("1\n2\n", [], None, "a column of nodes and one of classes"),
        (LABELS, ["-m", "iterative"], None, "--features"),
        (LABELS, ["--linearized"], None, "does not apply"),
        (LABELS, ["-o", "labels"], None, "is the input file"),
        (LABELS, [], "1,0.5\n2,0.5\n", "no row for the node '3'"),
        (LABELS, [], "id,x,label\n1,0.5,0\n", "--ignore"),
    ],
)
def test_errors_are_one_line(run, labels, options, features, message):
    status, out, err = run(labels, *options, features=features)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err
