"""The lines of docs/ci.md, run in a fresh git repository through each thing that can happen."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest

import trees as library
from trees.baselines import runs

MANUAL = (Path(__file__).parents[2] / "docs" / "ci.md").read_text("utf-8")
ACCEPT = re.search(r"```sh\n(.*?)\n```", MANUAL, re.DOTALL)[1].splitlines()
(CHECK,) = re.findall(r'- run: (trees .*) >> "\$GITHUB_STEP_SUMMARY"', MANUAL)
CONFIGS = {
    "base.yaml": "dataset: {source: ../churn.csv, target: y}\nmetric: roc_auc\nrun: []\n",
    "churn.yaml": (
        "extends: base.yaml\nrun: [forest, compare]\nforest: {n_trees: 50}\n"
        'expect:\n  compare: ["forest.test > baseline.test"]\n  forest: ["summary.test >= 0.7"]\n'
    ),
    "eu/churn.yaml": "extends: ../base.yaml\nmetric: log_loss\ndepths: [1, 2]\n",
}
BASELINES = ["churn-compare.json", "churn-forest.json", "eu/churn-sweep.json"]


def git(*arguments):
    identity = ["-c", "user.name=tests", "-c", "user.email=tests@example.invalid"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


def delete_row(number):
    lines = Path("churn.csv").read_text().splitlines(keepends=True)
    Path("churn.csv").write_text("".join(lines[:number] + lines[number + 1 :]))


def baselines():
    return {it.as_posix()[8:]: it.read_bytes() for it in sorted(Path("results").rglob("*.json"))}


@pytest.fixture
def accept(trees):
    def accept():
        for program, *arguments in map(shlex.split, ACCEPT):
            if program == "git":
                git(*arguments)
            else:
                outcome = trees(*arguments)
        git("commit", "--allow-empty", "-m", "Accept")
        return outcome

    return accept


@pytest.fixture
def ci(trees):
    return lambda *more: trees(*shlex.split(CHECK)[1:], *more)


@pytest.fixture(autouse=True)
def repository(accept):
    X = np.random.RandomState(0).randn(300, 3).round(3)
    rows = "".join(f"{a},{b},{'yes' if a + b / 2 + c / 2 > 0 else 'no'}\n" for a, b, c in X)
    Path("churn.csv").write_text("a,b,y\n" + rows)
    for name, text in CONFIGS.items():
        Path("configs", name).parent.mkdir(exist_ok=True)
        Path("configs", name).write_text(text)
    git("init")
    outcome = accept()
    assert (outcome.status, len(outcome.out.splitlines())) == (0, 3)


def test_an_untouched_repository_passes(trees, ci, accept):
    before = baselines()
    assert list(before) == BASELINES
    assert ci().status == 0 and ci().out.startswith("**Passed:** 0 of 3")
    for paths in (["configs"], ["results"], ["configs/eu"], ["configs/churn.yaml", "results"]):
        assert trees("check", *paths).status == 0
    assert accept().out.count("as before") == 3
    trees("run", "configs/eu/churn.yaml")
    trees("sweep", "configs/eu/churn.yaml")
    assert baselines() == before and trees("diff", "--against", "HEAD").status == 0
    assert library.check().passed and library.diff(against="HEAD") and library.run()


@pytest.mark.parametrize("paths", [[], ["configs"], ["results"], ["results/churn-forest.json"]])
def test_an_edited_config_leads_with_the_score_and_is_accepted_by_a_run(trees, ci, accept, paths):
    old = json.loads(baselines()["churn-forest.json"])["summary"]["test"]
    edit("configs/churn.yaml", "n_trees: 50", "n_trees: 80")
    outcome = trees("check", *paths)
    assert outcome.status == ci().status == 1
    assert accept().status == ci().status == 0
    new = json.loads(baselines()["churn-forest.json"])["summary"]["test"]
    line = f"churn-forest.json: roc_auc {old} -> {new} "
    for text in (outcome.out, trees("diff", "--against", "HEAD~1").out):
        (lead,) = (it for it in text.splitlines()[:3] if line in it)
        assert lead.endswith("cause: config (forest.n_trees).")


def test_an_edit_of_the_config_that_is_extended_reaches_those_that_keep_its_value(trees):
    edit("configs/base.yaml", "roc_auc", "accuracy")
    found = json.loads(trees("check", "results", "--json").out)["experiments"]
    assert [one["causes"] for one in found] == [["config"], ["config"], []]


def test_a_setting_that_is_not_used_is_no_difference_and_is_not_recorded(ci, accept):
    before = baselines()
    edit("configs/churn.yaml", "forest: {", "depths: [3]\nforest: {")
    edit("configs/eu/churn.yaml", "depths", "forest: {n_trees: 7}\ntree: {max_depth: 1}\ndepths")
    assert ci().status == accept().status == 0 and baselines() == before
    assert not {"forest", "compare", "run"} & json.loads(before[BASELINES[2]])["config"].keys()


def test_a_missing_baseline_and_a_lost_config_fail(trees, ci):
    Path("configs/eu/churn.yaml").rename("configs/eu/renamed.yaml")
    outcome = ci()
    assert outcome.status == 1 and "has no baseline" in outcome.out and "lost its" in outcome.out
    assert trees("check", "configs").status == trees("check", "results").status == 1
    assert "Delete it" in trees("run").err and ci().status == 1
    Path("results/eu/churn-sweep.json").unlink()
    assert ci().status == 0
    edit("configs/churn.yaml", "[forest, compare]", "[forest, compare, prune]")
    assert ci().status == 1
    edit("configs/eu/renamed.yaml", "depths", "run: [prune]\ndepths")
    assert "is not under `run`" in trees("check", "results").out


def test_a_quick_try_is_checked_with_its_options(trees, ci):
    trees("forest", "configs/churn.yaml", "--seed", 7, "--max-depth", 1, "--n-trees", 1)
    assert len(baselines()) == 4 and ci().status == 0
    edit("configs/churn.yaml", "forest: {", "split: {test_size: 0.4}\nforest: {")
    assert ci().out.startswith("**Failed:** 3 of 4")


def test_edited_data_is_the_cause_and_reshuffles_the_test_rows_unless_stable(trees, accept):
    delete_row(5)
    outcome = trees("check")
    assert outcome.status == 1 and outcome.out.count("cause: data.") == 3
    assert "The test rows changed" in outcome.out and "split.stable" in outcome.out
    edit("configs/base.yaml", "run:", "split: {stable: true}\nrun:")
    accept()
    delete_row(5)
    outcome = trees("check")
    assert outcome.status == 1 and "The test rows changed" not in outcome.out


def test_a_changed_release_is_the_cause_when_nothing_else_is(trees):
    document = json.loads(baselines()[BASELINES[2]])
    document["summary"]["test"] += 0.5
    Path("results", BASELINES[2]).write_text(json.dumps(document))
    assert "cause: release." in trees("check").out


@pytest.mark.parametrize(
    ("name", "old", "worse"),
    [("churn.yaml", "n_trees: 50", "n_trees: 1"), ("eu/churn.yaml", "[1, 2]", "[none]")],
)
def test_the_gate_knows_each_metrics_direction(trees, ci, accept, name, old, worse):
    edit("configs/churn.yaml", ">= 0.7", ">= 0.5")
    edit(f"configs/{name}", old, worse)
    assert ci("--fail-on", "worse").status == 1
    assert ci("--fail-on", "worse", "--tolerance", 100).status == 0
    accept()
    assert "which is worse" in trees("diff", "--against", "HEAD~1", "--fail-on", "worse").out
    edit(f"configs/{name}", worse, old)
    Path("configs/new.yaml").write_text("depths: [1]")
    assert (ci().status, ci("--fail-on", "worse").status) == (1, 0)


def test_the_gate_refuses_two_metrics(ci):
    edit("configs/eu/churn.yaml", "log_loss", "accuracy")
    outcome = ci("--fail-on", "worse")
    assert outcome.status == 2 and "was log loss and is now accuracy" in outcome.err


def test_the_tolerance_is_about_scores(trees):
    document = json.loads(baselines()[BASELINES[2]])
    document["rows"][1]["leaves"] += 1
    document["rows"][1]["test"] += 0.004
    document["root"]["question"] = "b <= 1"
    Path("results", BASELINES[2]).write_text(json.dumps(document))
    assert [trees("check", "--tolerance", it).status for it in (0, 0.001, 0.005)] == [1, 1, 0]


@pytest.mark.parametrize(
    "command", [["run"], ["check"], ["check", "results", "--fail-on", "worse"]]
)
def test_a_broken_claim_fails_with_both_numbers(trees, command):
    edit("configs/churn.yaml", "forest.test > baseline.test", "baseline.test >= forest.test")
    rows = json.loads(baselines()["churn-compare.json"])["rows"]
    forest = next(row["test"] for row in rows if row["model"] == "forest")
    outcome = trees(*command)
    assert outcome.status == 1 and f"forest.test, but they are 0.5 and {forest}." in outcome.out


@pytest.mark.parametrize("command", ["run", "check"])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("depths: [1", "not valid YAML"),
        ("tree: {max_dept: 2}", "line 1: unknown key"),
        ("run: [boast]", "no experiment 'boast'"),
        ("metric: acuracy", "no metric"),
        ("dataset: {source: gone.csv, target: y}", "gone.csv does not exist"),
        ("extends: gone.yaml", "gone.yaml"),
        ("extends: other.yaml", "circle"),
        ("run: compare\nexpect: {compare: [prunde.test > 0]}", "row 'prunde'"),
        ("depths: 1,2\nexpect: {sweep: [3.test > 0]}", "summary, 1, 2"),
        ("expect: {sweep: [summary.tset > 0]}", "field 'tset'"),
        ("expect: {sweep: [summary.cv > 0]}", "takes folds"),
        ("expect: {forest: [summary.test > 0]}", "not under run"),
        ("expect: {sweep: [\"summary.test > open('x', 'w')\"]}", "is no claim"),
    ],
)
def test_one_broken_config_names_itself_before_any_work(trees, monkeypatch, command, text, cause):
    monkeypatch.setattr("trees.baselines.runs.run_experiment", pytest.fail)
    Path("configs/zz.yaml").write_text(text)
    Path("configs/other.yaml").write_text("extends: zz.yaml" if "other" in text else "depths: 1")
    outcome = trees(command)
    assert outcome.status == 2 and "zz.yaml" in outcome.err and cause in outcome.err


def test_experiments_on_one_table_read_it_once_in_each_run(monkeypatch):
    seeds, load = [], runs.load_dataset
    monkeypatch.setattr(runs, "load_dataset", lambda *given: seeds.append(given[2]) or load(*given))
    Path("configs/zz.yaml").write_text("extends: base.yaml\nseed: 7\nrun: [sweep, prune]")
    assert library.run() and library.check()
    assert seeds == [0, 7, 0, 7]


def test_an_error_in_a_late_table_leaves_every_baseline_whole(trees):
    before = baselines()
    edit("configs/churn.yaml", "n_trees: 50", "n_trees: 5")
    Path("configs/zz.yaml").write_text("extends: base.yaml\ndataset: {target: nothing}")
    outcome = trees("run")
    assert outcome.status == 2 and "zz.yaml" in outcome.err and baselines() == before


@pytest.mark.parametrize("revision", ["nowhere", "--output=x", ""])
def test_an_unknown_revision_is_an_error(trees, revision):
    outcome = trees("diff", f"--against={revision}")
    assert outcome.status == 2 and "knows no revision" in outcome.err


def test_a_revision_is_read_from_any_folder_with_its_added_and_removed_files(trees, monkeypatch):
    Path("results/churn-forest.json").rename("results/eu/moved.json")
    monkeypatch.chdir("configs")
    lines = trees("diff", "--against", "HEAD", "../results").out.splitlines()
    ends = [line.partition(".json ")[2] for line in lines]
    assert ends == [
        "is unchanged.",
        "was removed since HEAD.",
        "is unchanged.",
        "is new since HEAD.",
    ]


def test_markdown_fits_a_comment_and_still_lists_every_experiment(trees, ci):
    for number in range(40):
        Path(f"configs/c{number}.yaml").write_text("extends: base.yaml\ndepths: 1-40")
    trees("run")
    delete_row(5)
    text = ci().out
    assert 30_000 < len(text) < 65_536
    assert text.count("<details>") == text.count("</details>") == text.count("| fails |") == 43


def test_configs_of_one_name_in_two_folders_get_two_baselines(trees):
    for folder in "ab":
        Path(folder).mkdir()
        Path(folder, "x.yaml").write_text("depths: 1")
    assert trees("run", "a", "b", "-o", "out").status == 0
    assert sorted(path.name for path in Path("out").iterdir()) == ["b-x-sweep.json", "x-sweep.json"]
    assert trees("check", "b", "a", "--results", "out").status == 0


def test_a_report_on_many_results_opens_with_an_overview(trees):
    trees("report", "results")
    top = Path("report.html").read_text("utf-8").partition("<section")[0]
    assert all(name in top for name in BASELINES) and "ROC AUC" in top and "<table" in top
