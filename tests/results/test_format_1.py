"""Results and models of format 1 still open, reproduce and predict."""

import shutil
from pathlib import Path

import pytest

from trees.config.load import load_config
from trees.results.files import read_result
from trees.results.migrate import with_old_models

STORED = Path(__file__).parents[1] / "stored" / "format_1"
SOUND = sorted({path.name for path in STORED.glob("*.json")} - {"regions-sweep.json"})


@pytest.mark.parametrize("name", SOUND)
def test_a_result_passes_its_check(trees, name):
    outcome = trees("check", STORED / name)
    assert outcome.status == 0, outcome


def test_the_old_choices_are_written_out():
    config = read_result(STORED / "weighted-forest.json").config
    assert (config.split.group, config.split.time) == (None, None)
    assert config.forest.row_sampling == "even"
    assert (config.dataset.task, config.dataset.positive) == ("classification", "legit")
    assert (config.dataset.date_parts, config.threshold) == ("none", 0.5)
    assert config.tree.text_splits == "sets_unless_rare"
    assert read_result(STORED / "counts-sweep.json").config.dataset.task == "classification"


def test_the_usual_models_had_no_booster():
    models = read_result(STORED / "folds-compare.json").config.compare
    assert list(models) == ["baseline", "pruned", "unlimited", "forest"]


def test_a_compared_forest_keeps_the_old_rule_for_text():
    models = {"own": {"n_trees": 3, "text_splits": "auto"}, "shared": {"n_trees": 3}}
    config = with_old_models(load_config("iris", {"compare": models}).config)
    rules = {model.resolve(config)[0].text_splits for model in config.compare.values()}
    assert rules == {"sets_unless_rare"}


def test_a_result_that_was_a_fault_fails_and_says_why(trees):
    outcome = trees("check", STORED / "regions-sweep.json")
    assert outcome.status == 1 and "this release changed" in outcome.out


def test_a_fresh_run_that_comes_to_the_same_is_no_difference(trees):
    shutil.copy(STORED / "iris-sweep.json", "old.json")
    old = read_result(Path("old.json")).config
    depths = ",".join(str(depth or "none") for depth in old.depths)
    trees("sweep", "iris", "--depths", depths, "-o", "new.json")
    assert trees("diff", "old.json", "new.json").status == 0


def test_they_all_go_into_a_report(trees):
    assert trees("report", *(STORED / name for name in SOUND)).status == 0


@pytest.mark.parametrize(
    ("name", "rows", "options"),
    [("visits", "later.csv", ["--proba"]), ("prices", "prices.csv", [])],
)
def test_a_model_predicts_what_it_did(trees, name, rows, options):
    outcome = trees("predict", STORED / f"{name}.npz", STORED / rows, *options)
    assert outcome.out == (STORED / f"{name}-predicted.csv").read_text()


def test_a_changed_default_is_put_down_to_the_release_and_not_to_the_data(trees):
    shutil.copytree(STORED, "stored")
    old = read_result(Path("stored/counts-sweep.json")).config
    options = ["--target", "stays", "--task", "classification", "--data", old.dataset.source]
    depths = ",".join(str(depth or "none") for depth in old.depths)
    trees("sweep", *options, "--depths", depths, "-o", "new.json")
    assert "cause: release." in trees("diff", "stored/counts-sweep.json", "new.json").out
