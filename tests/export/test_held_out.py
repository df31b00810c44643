"""`--predictions`: the file holds what the results scored."""

import io
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import log_loss, r2_score

import trees as lab

SMALL = ["--set", "forest.n_trees=7", "-o", "r.json", "--predictions", "p.csv"]


def written():
    return json.loads(Path("r.json").read_text()), pl.read_csv("p.csv")


def accuracy(table, target="target"):
    return pytest.approx((table[target] == table["prediction"]).mean(), abs=1e-6)


@pytest.mark.parametrize(
    "arguments",
    [
        ["sweep"],
        ["sweep", "--folds", 3, "--noise", "0.1,0.3"],
        ["sweep", "--folds", 3, "--vary", "forest.max_features=1,2"],
        ["sweep", "--vary", "split.train_size=0.2,0.5"],
        ["forest"],
        ["forest", "--set", "forest.voting=majority", "--min-samples-leaf", 9],
        ["prune"],
    ],
)
def test_the_file_gives_the_summarys_test_score(trees, arguments):
    assert trees(*arguments, *SMALL).status == 0
    result, table = written()
    assert len(table) == result["data"]["test_rows"]
    assert result["summary"]["test"] == accuracy(table)
    assert result["summary"]["clean_test"] == accuracy(table, "clean_target")


def test_compare_gives_every_model_on_the_first_repeat(trees):
    assert trees("compare", "--repeats", 2, *SMALL).status == 0
    result, table = written()
    for row in result["repeats"][0]["rows"]:
        assert row["test"] == accuracy(table.filter(model=row["model"]))


def test_probabilities_and_weights_give_their_scores(trees):
    assert trees("sweep", "iris", "--depths", 1, "--metric", "log_loss", *SMALL).status == 0
    result, table = written()
    loss = log_loss(table["target"], table.select("^probability_.*$").to_numpy())
    assert result["summary"]["test"] == pytest.approx(loss, abs=1e-5)

    assert trees("forest", "boston", "--set", "dataset.weight=RM", *SMALL).status == 0
    result, table = written()
    assert table.columns == ["row", "target", "weight", "prediction"]
    r2 = r2_score(table["target"], table["prediction"], sample_weight=table["weight"])
    assert result["summary"]["test"] == pytest.approx(r2, abs=1e-6)


def write_numbered(name, count):
    """Each target is its own line's number. Some lines are empty, and some lack a target."""
    lines = {n: f"{n * 7 % 11}.5,{n if n % 5 else ''}" for n in range(2, count) if n % 7}
    Path(name).write_text("x,y\n" + "".join(f"{lines.get(n, ',')}\n" for n in range(2, count)))


@pytest.mark.parametrize("more", ["dataset.skip_rows=[3]", "split.test_source=test.csv"])
def test_rows_keep_their_numbers_when_others_are_dropped(trees, more):
    write_numbered("t.csv", 80)
    write_numbered("test.csv", 30)
    data = ["--data", "t.csv", "--target", "y", "--task", "regression", "--set", more]
    assert trees("sweep", *data, *SMALL).status == 0
    _, table = written()
    assert len(table) > 5 and table["row"].to_list() == table["target"].to_list()


def test_generated_rows_may_have_a_test_file(trees):
    Path("test.csv").write_text("distance_km,area_m2,sells_fast\n1,50,yes\n2,40,\n11,90,no\n")
    assert trees("sweep", "--set", "split.test_source=test.csv", *SMALL).status == 0
    assert written()[1]["row"].to_list() == [2, 4]


def test_a_frame_is_given_again_and_its_classes_keep_their_type(tmp_path):
    x = np.random.default_rng(0).random(60)
    frame = pl.DataFrame({"x": x, "y": (x > 0.5).astype(int)})
    result = lab.sweep(data=frame, target="y", predictions=tmp_path / "p.csv")
    table = result.predictions(frame)
    assert table.equals(pl.read_csv(tmp_path / "p.csv"))
    assert table["target"].equals(frame["y"].gather(table["row"] - 1))
    for other in (None, frame.reverse()):
        with pytest.raises(lab.TreesError):
            result.predictions(other)


def test_a_formula_stays_text(trees):
    Path("t.csv").write_text("x,y\n" + "".join(f"{n}.5,{'=@'[n > 9]}A1\n" for n in range(19)))
    assert trees("sweep", "--data", "t.csv", "--target", "y", *SMALL).status == 0
    assert set(written()[1]["prediction"]) <= {"'=A1", "'@A1"}


def test_only_earlier_predictions_are_replaced(trees):
    Path("p.csv").write_text("row,target\n1,a\n")
    assert trees("sweep", "iris", *SMALL).status == 2
    assert not Path("r.json").exists()
    with pytest.raises(lab.TreesError, match="force=True"):
        lab.sweep("iris", predictions="p.csv")
    assert trees("sweep", "iris", *SMALL, "--force").status == 0
    assert trees("sweep", "iris", *SMALL).status == 0
    assert trees("sweep", "iris", "-o", "a.csv", "--predictions", "a.csv").status == 2
    assert trees("sweep", "iris", "--predictions", "p.parquet").status == 2


def test_a_dash_is_stdout_and_has_it_alone(trees):
    table = pl.read_csv(io.StringIO(trees("sweep", "iris", "--predictions", "-").out))
    assert table.columns[:3] == ["row", "target", "prediction"] and not table["row"].has_nulls()
    for other in (["--json"], ["-o", "-"]):
        refused = trees("sweep", "iris", "--predictions", "-", *other)
        assert (refused.status, refused.out) == (2, "")
