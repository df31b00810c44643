"""What every experiment shares: repeats, threads, refusals and notices."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from model_helpers import setup_of

import trees
from trees.display.notices import notices
from trees.experiments import schedule
from trees.experiments.kinds import experiment_names, find_experiment
from trees.experiments.running import Execution
from trees.results.files import to_json

COMMANDS = experiment_names()


def test_the_table_summarises_repeats_that_each_rerun_from_their_seed():
    result = trees.sweep(repeats=12)
    tests = np.array([[row.test for row in repeat.rows] for repeat in result.repeats])
    is_first = tests == tests.max(axis=1, keepdims=True)
    firsts = (is_first / is_first.sum(axis=1, keepdims=True)).mean(axis=0)
    found = np.array([(row.test, row.test_sd, row.first) for row in result.rows]).T
    assert found == pytest.approx(np.array([tests.mean(0), tests.std(0, ddof=1), firsts]), abs=2e-6)
    for repeat in result.repeats[::5]:
        assert trees.sweep(seed=repeat.seed).rows == repeat.rows


def test_nearby_seeds_share_no_repeats():
    runs = [trees.sweep(seed=seed, repeats=5) for seed in range(3)]
    assert len({repeat.seed for run in runs for repeat in run.repeats}) == 15


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("config", ["apartments", "boston"])
def test_the_bytes_do_not_depend_on_threads_or_on_the_size_of_tasks(command, config, monkeypatch):
    def run(jobs):
        options = {"repeats": 3, "folds": 2, "noise": 0.1, "n_trees": 6, "jobs": jobs}
        return to_json(getattr(trees, command)(config, **options), Path())

    monkeypatch.setattr(schedule, "WORK_PER_JOB", 10**12)
    in_one_task = run(jobs=1)
    monkeypatch.setattr(schedule, "WORK_PER_JOB", 0)
    assert run(jobs=3) == in_one_task


@pytest.mark.parametrize("command", COMMANDS)
def test_an_experiment_can_be_sent_to_a_worker(command):
    experiment = find_experiment(command)(setup_of(trees.sweep("iris", n_trees=3).config))
    experiment.prepare(Execution())
    plan = schedule.Plan(experiment, jobs=1)
    plan.holdouts(0)
    copy = pickle.loads(pickle.dumps(plan))
    (ours,), (theirs,) = (schedule._run_repeats(one, range(1)) for one in (plan, copy))
    assert ours.columns["test"].tolist() == theirs.columns["test"].tolist()


@pytest.mark.parametrize(
    ("command", "options", "message"),
    [
        ("sweep", {"config": "boston", "metric": "roc_auc"}, "roc_auc is for classification"),
        ("forest", {"metric": "rmse"}, "rmse is for regression"),
        ("prune", {"config": "iris", "folds": 500}, "500 folds cannot be made"),
        ("prune", {"config": "boston", "folds": 404, "max_depth": 1}, "undefined in every fold"),
        ("forest", {"noise": [0, 0.1]}, "one noise rate"),
        ("forest", {"max_features": 3}, "only 2 feature columns"),
        ("sweep", {"criterion": "squared_error"}, "does not suit"),
        ("compare", {"config": "iris", "compare": {"one": {"max_depth": 1}}}, "at least two"),
        ("compare", {"compare": {"x": {"prune": True, "n_trees": 3}}}, "remove n_trees"),
        ("sweep", {"depths": "1-5000", "repeats": 5000}, "Use repeats=400"),
        ("sweep", {"depth": 3}, "depths"),
    ],
)
def test_an_impossible_request_names_its_cause(command, options, message):
    with pytest.raises(trees.TreesError, match=message):
        getattr(trees, command)(**options)


def test_test_rows_that_repeat_training_rows_get_a_notice(make_table):
    table = make_table(rows=100)
    assert len(notices(trees.sweep(data=table, target="y"))) == 1
    copies = {name: it.repeat(5) for name, it in table.items()}
    copied = trees.sweep(data=copies, target="y", split={"group": None})
    assert copied.data.repeated_test_rows > 110
    assert "repeat a training row" in notices(copied)[-1]


def test_a_file_and_a_frame_give_the_same_rows(make_table, tmp_path):
    table, path = make_table(), tmp_path / "table.csv"
    np.savetxt(
        path, np.column_stack([*table.values()]), "%.17g", ",", header="a,b,c,y", comments=""
    )
    options = {"target": "y", "set": {"split.stratify": True}}
    assert trees.sweep(data=path, **options).rows == trees.sweep(data=table, **options).rows
    assert list(tmp_path.iterdir()) == [path]


def test_a_test_file_that_shares_groups_with_the_training_rows_is_pointed_out(tmp_path):
    for name, customers in (("train", range(30)), ("test", range(18, 35))):
        rows = "".join(f"c{k},{k % 7},{k % 2}\n" for k in customers)
        (tmp_path / f"{name}.csv").write_text("customer,x,y\n" + rows)
    split = {"group": "customer", "test_source": tmp_path / "test.csv"}
    *_, shared, repeated = notices(
        trees.sweep(data=tmp_path / "train.csv", target="y", split=split)
    )
    assert "has 12 rows whose customer is in the training rows" in shared
    assert repeated.endswith("remove them.")
