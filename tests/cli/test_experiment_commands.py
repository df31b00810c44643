"""What the experiments' commands have in common."""

import json
from pathlib import Path

import pytest

ROWS = "x,z,y\n" + "".join(f"{n}.5,{n % 2},{'a' if n < 20 else 'b'}\n" for n in range(40))


@pytest.fixture
def data(trees):
    Path("mine.csv").write_text(ROWS)
    return ["--data", "mine.csv", "--target", "y"]


def written():
    return sorted(path.name for path in Path("results").glob("*"))


@pytest.mark.parametrize("command", ["sweep", "forest", "boost", "prune", "compare"])
def test_an_experiment_writes_results_that_reproduce(trees, data, command):
    outcome = trees(command, *data)
    assert outcome.status == 0 and outcome.out
    assert written() == [f"mine-{command}.json"]
    assert trees("check", "results") == (0, f"results/mine-{command}.json reproduces.\n", "")


def test_json_prints_the_results_file_and_nothing_else(trees):
    assert trees("sweep", "--json").out == Path("results/apartments-sweep.json").read_text("utf-8")


def test_an_output_folder_gets_the_default_name(trees):
    trees("sweep", "iris", "-o", "fresh/")
    trees("prune", "iris", "-o", "fresh")
    assert sorted(path.stem for path in Path("fresh").iterdir()) == ["iris-prune", "iris-sweep"]


def test_a_quick_try_never_replaces_the_baseline(trees):
    trees("sweep", "iris")
    baseline = Path("results/iris-sweep.json").read_bytes()
    trees("sweep", "iris", "--seed", 7)
    trees("sweep", "iris", "--set", "seed=7", "--jobs", 1, "--json")
    trees("sweep", "iris", "--seed", 8)
    assert len(written()) == 3
    assert Path("results/iris-sweep.json").read_bytes() == baseline


def test_a_table_does_not_take_the_name_of_another_experiment(trees, data):
    for target in "yzyz":
        trees("sweep", "--data", "mine.csv", "--target", target)
    assert len(written()) == 2
    assert json.loads(Path("results/mine-sweep.json").read_bytes())["data"]["target"] == "y"


def test_a_sweep_of_a_forest_reproduces_as_one(trees):
    forest = json.loads(trees("sweep", "--n-trees", 5, "--json").out)
    tree = json.loads(trees("sweep", "--set", "forest.n_trees=5", "--json").out)
    assert (forest["config"]["sweep_forest"], tree["config"]["sweep_forest"]) == (True, False)
    assert forest["rows"] != tree["rows"]
    assert trees("check", "results").status == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--data", "none.csv", "--target", "y"], "none.csv"),
        (["missing.yaml"], "no config missing.yaml"),
        (["--depths", "-1"], "--depths: depths should be at least 1"),
        (["--noise", "1.5"], "--noise: noise.rate should be at most 1"),
        (["--set", "tree.max_dept=2"], "Did you mean max_depth?"),
        (["--set", "seed"], "KEY.PATH=VALUE"),
        (["--set", "\x1b[2J[red]=1"], r"\x1b[2J[red]"),
        (["--target", "nothing"], "nothing"),
        (["--depth", "3"], "--depths"),
        (["--scheduler", ""], "address is empty"),
    ],
)
def test_bad_input_ends_with_2_and_touches_no_file(trees, arguments, words):
    Path("out.json").write_text("old")
    outcome = trees("sweep", "-o", "out.json", "--force", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert words in outcome.err and "\x1b" not in outcome.err
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("sweep --jobs 2000", "a whole number from 1 to 1024"),
        ("fit -o m.npz --jobs 0", "a whole number from 1 to 1024"),
        ("show --tree -1", "a whole number from 0"),
        ("check results --tolerance x", "a number"),
        ("explain m.npz t.csv --row 1.5", "a whole number"),
        ("explain m.npz t.csv --top x", "a whole number"),
        ("explain m.npz t.csv --sample x", "a whole number"),
        ("explain m.npz t.csv --seed x", "a whole number"),
    ],
)
def test_a_bad_number_is_refused_in_plain_words(trees, line, wanted):
    *_, name, text = arguments = line.split()
    status, _, err = trees(*arguments)
    assert status == 2 and f"Invalid value for '{name}'" in err  # old Typers add to the name
    assert err.endswith(f": it should be {wanted}, not '{text}'.\n")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-o", "mine.csv"], "would overwrite"),
        (["-o", "./exp.yaml"], "would overwrite"),
        (["-o", "a.svg", "--plot", "a.svg"], "would overwrite"),
        (["-o", "mine.csv/out.json"], "Cannot write"),
        (["--plot", "mine.csv/a.png"], "Cannot write"),
    ],
)
def test_a_bad_output_is_refused_before_the_work(trees, data, monkeypatch, arguments, words):
    monkeypatch.setattr("trees.experiments.run.run_experiment", pytest.fail)
    Path("exp.yaml").write_text("dataset: {source: mine.csv, target: y}")
    outcome = trees("sweep", "exp.yaml", *arguments)
    assert outcome.status == 2 and words in outcome.err
    assert Path("mine.csv").read_text() == ROWS
