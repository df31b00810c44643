"""What the experiment commands print."""

import json

import numpy as np
import pytest

import trees as library
from trees.display.labels import counts
from trees.display.tables import tables
from trees.results.document import Result, rounded


def write_table(path, columns):
    lines = [columns, *zip(*columns.values(), strict=True)]
    path.write_text("\n".join(",".join(map(str, line)) for line in lines), encoding="utf-8")
    return path


@pytest.mark.parametrize("command", ["sweep", "forest", "boost", "prune", "compare"])
@pytest.mark.parametrize("config", ["apartments", "boston"])
def test_the_fullest_tables_fit_80_columns(command, config, trees):
    size = () if command == "prune" else ("--n-trees", 5)
    run = trees(command, config, "--repeats", 2, "--folds", 2, "--noise", 0.1, *size)
    assert run.status == 0
    assert max(map(len, run.out.splitlines())) <= 80
    assert "…" not in run.out.split("The top of")[0]


def test_many_noise_rates_take_several_tables(trees):
    run = trees("sweep", "--noise", ",".join(str(n / 50) for n in range(12)), "--repeats", 2)
    assert max(map(len, run.out.splitlines())) <= 80
    assert all(f"noise {2 * n}%" in run.out for n in range(12))


def test_a_grid_is_titled_by_what_varies_and_whole_counts_have_no_decimal():
    result = library.sweep("boston", vary={"train_size": [0.1, 1.0]}, depths=[4], repeats=3)
    table = tables(result)[0]
    cells = {column.name: column.cells for column in table.columns}
    assert (table.title, cells["rows"]) == ("R² by train_size", ["40", "404"])


def test_a_column_of_mean_counts_shares_its_decimal():
    assert counts([2.0, 30.5, 1234.5, None]) == ["2.0", "30.5", "1,234", "–"]


def test_a_long_path_is_abridged_around_the_chosen_tree():
    result = library.prune("boston")
    scores = tables(result)[0]
    leaves = [int(row[1]) for row in scores.rows]
    assert len(result.rows) > 200 and len(leaves) == 16
    assert (leaves[0], leaves[-1]) == (1, result.rows[-1].leaves)
    assert [leaves[row] for row in scores.marked] == [result.recommended.leaves]


def test_many_classes_and_columns_are_abridged_on_screen_only():
    random = np.random.RandomState(0)
    table = {f"x{n}": random.rand(600) for n in range(80)}
    table["y"] = [chr(65 + int(26 * x)) for x in table["x7"]]
    result = library.forest(data=table, target="y", n_trees=5)
    _, mistakes, classes, importances = tables(result)
    assert len(classes.rows) == 26
    assert (len(result.forest.confusion), len(result.forest.importances)) == (26, 80)
    assert (len(mistakes.rows), len(importances.rows), importances.rows[0][0]) == (8, 12, "x7")


@pytest.mark.parametrize("command", ["sweep", "forest", "prune"])
def test_names_print_as_typed_and_cannot_drive_the_terminal(command, trees, tmp_path):
    columns = {"mass [/kg] Đà": [n % 7 for n in range(40)]}
    columns["y"] = ["[red]a\x1b[2J" if mass < 3 else "b" for mass in columns["mass [/kg] Đà"]]
    run = trees(command, "--data", write_table(tmp_path / "t.csv", columns), "--target", "y")
    assert "mass [/kg] Đà" in run.out
    assert "\x1b" not in run.out + run.err


def test_a_long_name_is_shortened_and_its_scores_are_not():
    models = {"very " * 30 + "long": {"max_depth": 1}, "名前" * 40: {"max_depth": 3}}
    result = library.compare("iris", compare=models)
    lines = [line for line in str(result).split("•")[0].splitlines() if "…" in line]
    assert max(len(line) + line.count("名") + line.count("前") for line in lines) <= 80
    assert lines[0].endswith(f"{result.rows[0].test:.1%}")


@pytest.mark.parametrize("command", ["sweep", "forest", "boost", "prune", "compare"])
@pytest.mark.parametrize("repeats", [1, 2])
def test_r2_on_a_constant_test_target_is_null_and_a_dash(command, repeats, trees, tmp_path):
    days = list(range(40))
    columns = {
        "day": days,
        "x": [d % 5 for d in days],
        "y": [d / 7 if d < 30 else 0.1 for d in days],
    }
    data = ("--data", write_table(tmp_path / "t.csv", columns), "--target", "y")
    run = trees(command, *data, "--set", "split.time=day", "--repeats", repeats, "-o", "r.json")
    rows = json.loads((tmp_path / "r.json").read_text(encoding="utf-8"))["rows"]
    assert {row["test"] for row in rows} == {None}
    assert "–" in run.out and "R² is undefined" in run.out


def test_printing_a_result_in_python_shows_what_the_command_shows(trees):
    assert f"{library.prune('iris')}\n" == trees("prune", "iris").out


def test_a_row_holds_only_what_its_experiment_measured():
    result = library.sweep("iris", depths=[None])
    document = result.model_dump(mode="json")
    assert list(document["rows"][0]) == ["depth", "leaves", "train", "test"]
    assert Result.model_validate(document).model_dump(mode="json") == document


@pytest.mark.parametrize(
    ("value", "kept"),
    [(2 / 3, 0.666667), (1e-10 / 3, 3.33333e-11), (1e5 / 3, 33333.333333), (np.nan, None)],
)
def test_scores_keep_six_decimals_or_six_digits(value, kept):
    assert rounded(value) == kept
