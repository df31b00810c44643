"""An output replaces only an earlier output of its own kind."""

import json
from pathlib import Path

import pytest

DATA = "x,y\n1,a\n2,b\n3,b\n4,a\n"
WRITERS = {
    "out.json": ["sweep", "iris", "-o"],
    "out.npz": ["fit", "iris", "-o"],
    "out.csv": ["predict", "m.npz", "t.csv", "--proba", "--keep", "x", "-o"],
    "out.html": ["report", "r.json", "-o"],
    **{f"plot.{kind}": ["sweep", "iris", "--plot"] for kind in ("png", "svg", "pdf")},
    **{f"out.{kind}": ["export", "m.npz", "-o"] for kind in ("dot", "svg", "png", "txt", "onnx")},
}


@pytest.fixture
def files(trees):
    Path("t.csv").write_text(DATA)
    trees("fit", "--data", "t.csv", "--target", "y", "-o", "m.npz")
    trees("sweep", "--data", "t.csv", "--target", "y", "--depths", 1, "-o", "r.json")


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_of_another_kind_takes_force(trees, files, name):
    other = Path("r.json" if name == "out.npz" else "m.npz").read_bytes()
    for content in (DATA.encode(), other):
        Path(name).write_bytes(content)
        outcome = trees(*WRITERS[name], name)
        assert (outcome.status, Path(name).read_bytes()) == (2, content)
        assert "--force" in outcome.err and "Read " not in outcome.err
    assert trees(*WRITERS[name], name, "--force").status == 0
    written = Path(name).read_bytes()
    assert (trees(*WRITERS[name], name).status, Path(name).read_bytes()) == (0, written)


def test_force_never_reaches_an_input(trees, files):
    assert trees("predict", "m.npz", "t.csv", "-o", "t.csv", "--force").status == 2
    assert Path("t.csv").read_text() == DATA


def test_training_data_with_a_column_called_prediction_is_no_earlier_output(trees, files):
    Path("train.csv").write_text("x,prediction\n1,a\n")
    assert trees("predict", "m.npz", "t.csv", "-o", "train.csv").status == 2


def test_python_keeps_other_files_too(files):
    import trees
    from trees.results.files import write_result

    for write in (
        trees.load("m.npz").save,
        lambda *to, **how: write_result(trees.sweep(), *to, **how),
    ):
        Path("mine").write_text(DATA)
        with pytest.raises(trees.TreesError, match="force=True"):
            write(Path("mine"))
        write(Path("mine"), force=True)
        assert Path("mine").read_bytes() != DATA.encode()


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        (["sweep", "iris"], '{\n  "format"'),
        (["predict", "m.npz", "t.csv"], "prediction\n"),
        (["export", "m.npz"], "digraph"),
        (["init", "t.csv", "--target", "y"], "# Read 4 rows"),
        (["report", "r.json"], "<!"),
    ],
)
def test_a_dash_is_stdout(trees, files, arguments, start):
    before = sorted(Path().iterdir())
    outcome = trees(*arguments, "-o", "-")
    assert outcome.out.startswith(start) and sorted(Path().iterdir()) == before


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_log_behind_a_device_is_added_to(files, start_trees, stream):
    Path("log.txt").write_text("earlier\n")
    with Path("log.txt").open("a") as log:
        start_trees("predict", "m.npz", "t.csv", "-o", f"/dev/{stream}", **{stream: log}).wait()
    assert Path("log.txt").read_text().startswith("earlier\nprediction\na\n")


def test_configs_of_one_name_keep_their_own_results(trees):
    configs = ["eu/base.yaml", "us/base.yaml", "old/us/base.yaml", "eu/base.yml", "iris.yaml"]
    for edit in (0, 10):
        for seed, name in list(enumerate(configs))[:: -1 if edit else 1]:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(f"dataset: {{source: iris}}\nseed: {seed + edit}\n")
            assert trees("sweep", name).status == 0
        trees("sweep", "iris")
        stored = {it.name: json.loads(it.read_text()) for it in Path("results").iterdir()}
        owners = {it.get("config_file"): it["config"]["seed"] - edit for it in stored.values()}
        assert len(stored) == 6 and [owners[f"../{name}"] for name in configs] == [0, 1, 2, 3, 4]
    assert stored["base-sweep.json"]["config_file"] == "../eu/base.yaml"
    assert stored["us-base-sweep.json"]["config_file"] == "../us/base.yaml"


def test_a_config_that_moved_keeps_its_results_file(trees):
    Path("a.yaml").write_text("dataset: {source: iris}")
    trees("sweep", "a.yaml")
    Path("configs").mkdir()
    trees("sweep", Path("a.yaml").rename("configs/a.yaml"))
    assert [path.name for path in Path("results").iterdir()] == ["a-sweep.json"]


@pytest.mark.parametrize("command", ["sweep", "forest", "prune", "compare"])
def test_a_report_on_results_with_a_row_deleted_is_no_crash(trees, command):
    small = ["--set", "forest.n_trees=5", "--repeats", 1, "--set", "depths=1,2"]
    trees(command, "--data", "iris", "--target", "species", *small, "-o", "whole.json")
    statuses = set()
    for row in range(len(json.loads(Path("whole.json").read_text())["rows"])):
        document = json.loads(Path("whole.json").read_text())
        del document["rows"][row]
        Path("r.json").write_text(json.dumps(document))
        statuses.add(trees("report", "r.json").status)
    assert statuses == ({0, 2} if command == "prune" else {2})  # a path may be of any length
