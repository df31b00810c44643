"""A result in a notebook."""

import pickle
from pathlib import Path

import polars as pl
import pytest

import trees as lab
from trees.results.document import Row

COMMANDS = ["sweep", "forest", "boost", "prune", "compare"]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_result_shows_itself(command):
    result = getattr(lab, command)({"extends": "iris", "forest": {"n_trees": 5}})
    frame = result.to_polars()
    assert frame["test"].to_list() == [row.test for row in result.rows]
    assert set(frame.columns) == set().union(*(row.model_fields_set for row in result.rows))
    assert result.to_pandas().shape == frame.shape
    assert repr(result).startswith(f"<Result: {command} of species") and len(repr(result)) < 100
    assert "<table>" in result._repr_html_()
    assert pickle.loads(pickle.dumps(result)) == result


def test_each_setting_is_a_column_whatever_its_values():
    cells = [(2, 1, True), ("sqrt", 0.5, False), (None, 2, True)]
    keys = ["forest.max_features", "tree.min_samples_leaf", "forest.bootstrap"]
    rows = [Row(settings=dict(zip(keys, it, strict=True)), train=1.0, test=None) for it in cells]
    result = lab.sweep("iris", depths=[1]).model_copy(update={"rows": rows})
    frame = result.to_polars()
    assert frame.columns == [*keys, "train", "test"] == list(result.to_pandas().columns)
    assert frame.select(keys).rows() == [("2", 1.0, True), ("sqrt", 0.5, False), (None, 2.0, True)]
    assert frame["test"].dtype == pl.Float64


def test_users_text_is_escaped():
    table = {"<img src=x>": [1, 2, 3, 4] * 10, "<b>\ny": ["<i>", "<i>", "b", "b"] * 10}
    result = lab.forest(data=table, target="<b>\ny", n_trees=3, split={"group": None})
    page = result._repr_html_()
    assert "&lt;img src=x&gt;" in page
    assert not any(tag in page for tag in ("<img", "<b>", "<i>"))
    assert "\n" not in repr(result)


def test_save_writes_what_the_command_writes(trees):
    Path("c.yaml").write_text("extends: iris\ndepths: [1, 2]\n")
    assert trees("sweep", "c.yaml", "--folds", 3, "-o", "out/command.json").status == 0
    result = lab.sweep("c.yaml", folds=3)
    result.save("out/python.json")
    result.save("out/python.json")
    assert Path("out/python.json").read_bytes() == Path("out/command.json").read_bytes()
    assert trees("check", "out/python.json").status == 0

    Path("mine.json").write_text("{}")
    with pytest.raises(lab.TreesError, match="force=True"):
        result.save("mine.json")
    result.save("mine.json", force=True)
    with pytest.raises(lab.TreesError, match="which this run uses"):
        result.save("c.yaml", force=True)
    with pytest.raises(lab.TreesError, match="is a folder"):
        result.save("new/")


def test_the_saved_result_of_a_frame_is_read_but_not_run_again(trees):
    table = {"x": [0.5 * it for it in range(40)], "y": ["a"] * 20 + ["b"] * 20}
    lab.sweep(data=table, target="y").save("r.json")
    assert trees("diff", "r.json", "r.json").status == 0
    assert trees("report", "r.json", "-o", "r.html").status == 0
    checked = trees("check", "r.json")
    assert checked.status != 0 and "in memory" in checked.out + checked.err


def test_the_plot_displays_itself(tmp_path):
    plot = lab.sweep("iris").plot(tmp_path / "a.png")
    picture, size = plot._repr_png_()
    assert picture == (tmp_path / "a.png").read_bytes()
    assert 500 < size["width"] < 800
    assert repr(plot).startswith("<Plot: ")
