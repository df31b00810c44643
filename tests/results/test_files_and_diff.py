"""Results files: their bytes, their names, reading them back and telling them apart."""

import json
import shutil
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trees.config.load import load_config
from trees.errors import TreesError
from trees.experiments.run import run_experiment
from trees.experiments.running import Execution
from trees.results.diff import Presence, diff_results
from trees.results.document import Result
from trees.results.files import read_result, to_json, write_result

DOCUMENT = {
    "format": 2,
    "command": "sweep",
    "config": {"dataset": {"source": "iris"}, "depths": [1, None]},
    "data": {
        "sha256": "a" * 64,
        "task": "classification",
        "rows": 200,
        "train_rows": 140,
        "test_rows": 60,
        "features": ["diện tích"],
    },
    "metric": "accuracy",
    "rows": [
        {"depth": 1, "leaves": 2, "train": 0.8, "test": 0.8},
        {"depth": None, "leaves": 30, "train": 1.0, "test": None},
    ],
}


def result(overrides=None, **fields):
    config = load_config(DOCUMENT["config"], overrides).config
    return Result.model_validate(DOCUMENT | {"config": config} | fields)


def with_first_row(**fields):
    return result(rows=[DOCUMENT["rows"][0] | fields, DOCUMENT["rows"][1]])


def test_the_file_is_strict_indented_utf8_json(tmp_path):
    content = to_json(result(), tmp_path)
    assert content.startswith(b'{\n  "format": 2,\n') and content.endswith(b"}\n")
    assert "diện tích".encode() in content and b"\r" not in content
    assert json.loads(content)["rows"] == DOCUMENT["rows"]


@pytest.mark.parametrize("command", ["sweep", "compare"])
def test_every_setting_that_was_used_survives_the_file_exactly(tmp_path, command):
    original = result(
        {
            "dataset": {"source": tmp_path / "a.csv", "target": "none", "features": ["1.10"]},
            "noise.rate": [0, 0.1 + 0.2],
            "sweep_forest": True,
            "tree": {"ccp_alpha": 1e-17, "max_depth": 3},
            "forest.max_features": 1.0,
            "compare": {"z": {"max_depth": None}, "a": {"n_trees": 100, "max_features": 1}},
        },
        command=command,
    )
    write_result(original, tmp_path / "results" / "r.json")
    back = read_result(tmp_path / "results" / "r.json")
    for group in (
        "dataset",
        "noise",
        *(["forest", "sweep_forest"] if command == "sweep" else ["tree"]),
    ):
        assert repr(getattr(back.config, group)) == repr(getattr(original.config, group))
    assert back.config.tree.ccp_alpha == 1e-17
    for name, model in original.config.compare.items() if command == "compare" else ():
        assert back.config.compare[name].resolve(back.config) == model.resolve(original.config)


@pytest.mark.parametrize(
    ("data", "folder", "written"),
    [("data/a.csv", "results", "../data/a.csv"), ("iris", ".", "./iris"), ("~", ".", "./~")],
)
def test_a_data_path_is_relative_to_the_file_and_moves_with_it(tmp_path, data, folder, written):
    write_result(
        result({"dataset.source": tmp_path / "a" / data}), tmp_path / "a" / folder / "r.json"
    )
    shutil.move(tmp_path / "a", tmp_path / "b")
    path = tmp_path / "b" / folder / "r.json"
    assert json.loads(path.read_bytes())["config"]["dataset"]["source"] == written
    assert read_result(path).config.dataset.source == str(tmp_path / "b" / data)


def test_a_data_path_holds_when_the_results_folder_is_a_link(tmp_path):
    (tmp_path / "far" / "away").mkdir(parents=True)
    (tmp_path / "results").symlink_to(tmp_path / "far" / "away")
    write_result(result({"dataset.source": tmp_path / "a.csv"}), tmp_path / "results" / "r.json")
    for folder in ("results", "far/away"):
        source = read_result(tmp_path / folder / "r.json").config.dataset.source
        assert Path(source).resolve() == (tmp_path / "a.csv").resolve()


def test_an_older_file_without_a_newer_setting_is_no_different(tmp_path):
    (tmp_path / "old.json").write_text(json.dumps(DOCUMENT), encoding="utf-8-sig", newline="\r\n")
    assert diff_results(read_result(tmp_path / "old.json"), result()) == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (json.dumps(DOCUMENT, indent=2)[:60], "line 5: this is not valid JSON"),
        (json.dumps(DOCUMENT).replace("0.8", "NaN"), "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ('{"name": "a package"}', "not a results file"),
        (json.dumps(DOCUMENT | {"format": 3}), "format 3.*\nUpgrade"),
        (json.dumps(DOCUMENT | {"novelty": 1}), "unknown key novelty.*\nIf a newer version"),
        (json.dumps(DOCUMENT | {"rows": [{"train": 1}]}), r"damaged: rows\[0\].test is missing"),
    ],
    ids=range(7),
)
def test_a_damaged_or_newer_file_is_explained(tmp_path, text, words):
    (tmp_path / "r.json").write_text(text)
    with pytest.raises(TreesError, match=words):
        read_result(tmp_path / "r.json")


def test_a_change_has_its_old_value_new_value_and_amount():
    (change,) = diff_results(result(), with_first_row(test=0.81))
    assert (*change, str(change.amount)) == ("results", "depth 1: test", 0.8, 0.81, "0.01")


def test_a_tolerance_excuses_small_numbers_and_nothing_else():
    assert not diff_results(result(), with_first_row(test=0.81), tolerance=0.01)
    assert diff_results(result(), with_first_row(test=0.811), tolerance=0.01)
    assert diff_results(result(), with_first_row(test=None), tolerance=9)
    assert diff_results(result(), result({"seed": 1}), tolerance=9) == [("config", "seed", 0, 1)]


def test_a_missing_row_shifts_no_other():
    changes = diff_results(result(), result(rows=DOCUMENT["rows"][1:]))
    assert changes == [("results", "depth 1", Presence.PRESENT, Presence.ABSENT)]


def test_rows_in_another_order_differ():
    assert diff_results(result(), result(rows=DOCUMENT["rows"][::-1]))


def test_data_is_compared_by_hash_and_not_by_path():
    assert not diff_results(
        result({"dataset.source": "a.csv"}), result({"dataset.source": "b.csv"})
    )
    (change,) = diff_results(result(), result(data=DOCUMENT["data"] | {"sha256": "b" * 64}))
    assert change[:2] == ("data", "sha256")


def places(value, key=()):
    if isinstance(value, dict | list):
        for name in value if isinstance(value, dict) else range(len(value)):
            yield (*key, name)
            yield from places(value[name], (*key, name))


@pytest.fixture(scope="module")
def real_files(tmp_path_factory):
    config = load_config("iris", {"repeats": 2, "forest.n_trees": 4}).config
    folder = tmp_path_factory.mktemp("real")
    commands = ("sweep", "forest", "prune", "compare")
    return folder, [to_json(run_experiment(name, config, Execution()), folder) for name in commands]


def assert_read_or_explained(folder, whole, damaged):
    (folder / "whole.json").write_bytes(whole)
    (folder / "damaged.json").write_bytes(damaged)
    try:
        old, new = read_result(folder / "whole.json"), read_result(folder / "damaged.json")
    except TreesError as error:
        assert "damaged.json" in error.cause and error.fix
    else:
        old_parts, new_parts = (
            one.model_dump(exclude={"config", "config_file"}) for one in (old, new)
        )
        found = [change for change in diff_results(old, new) if change.part != "config"]
        assert bool(found) == (old_parts != new_parts) or old.command != new.command


@settings(max_examples=150)
@given(st.data())
def test_a_file_with_bytes_replaced_is_read_or_explained(real_files, data):
    folder, files = real_files
    whole = files[data.draw(st.integers(0, 3))]
    start, length = data.draw(st.integers(0, len(whole))), data.draw(st.integers(0, 5))
    patch = data.draw(st.binary(max_size=3) | st.sampled_from([b"1e999", b"9" * 400, b"\\ud800"]))
    assert_read_or_explained(folder, whole, whole[:start] + patch + whole[start + length :])


@settings(max_examples=300)
@given(st.data())
def test_a_file_with_a_value_replaced_is_read_or_explained(real_files, data):
    folder, files = real_files
    whole = files[data.draw(st.integers(0, 3))]
    document = json.loads(whole)
    *parents, last = data.draw(st.sampled_from(list(places(document))))
    odd = st.sampled_from([None, True, [], {}, [[]], [{}], "\0", "\ud800", 10**400])
    reduce(getitem, parents, document)[last] = data.draw(
        odd | st.integers() | st.floats() | st.text()
    )
    assert_read_or_explained(folder, whole, json.dumps(document).encode())
