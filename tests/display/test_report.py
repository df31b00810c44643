"""`trees report`."""

import json
import shlex
from base64 import b64decode
from html.parser import HTMLParser
from pathlib import Path

import pytest

from trees.display.findings import findings
from trees.display.labels import cell_name, cell_of
from trees.display.report import command_for
from trees.display.tables import tables
from trees.results.files import read_result

SMALL = ["--set", "forest.n_trees=5"]


class Page(HTMLParser):
    def __init__(self, path="report.html"):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), [], []
        self.feed(Path(path).read_text("utf-8"))
        self.text = "\n".join(self.texts)
        self.figures = [value for name, value in self.attributes if name == "alt"]

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, text):
        self.texts.append(text)


def test_a_page_holds_every_experiment_and_fetches_nothing(trees):
    commands = "sweep", "forest", "boost", "prune", "compare"
    for command in commands:
        small = ["--n-trees", 5] if command == "boost" else [*SMALL, "--set", "depths=1,2"]
        assert trees(command, "iris", *small).status == 0
    assert trees("report", "results").status == 0
    page = Page()
    for path in Path("results").iterdir():
        result = read_result(path)
        cells = {cell for table in tables(result) for row in table.rows for cell in row if cell}
        assert {*findings(result), *cells, command_for(result)} <= set(page.texts)
    assert [text for text in page.texts if text.startswith("iris · ")] == [
        f"iris · {command}" for command in commands
    ]
    assert page.figures.count("Decision regions") == 5
    assert "Which columns matter" in page.figures and "petal width ≤ 0.8" in page.texts

    addresses = [value for name, value in page.attributes if name in ("src", "srcset", "href")]
    assert all(address.startswith(("data:", "#")) for address in addresses)
    assert "script" not in page.tags and "url(" not in page.text and "@import" not in page.text


def test_the_same_results_give_the_same_page(trees):
    trees("sweep", *SMALL, "--depths", "1,none", "-o", "sweep.json")
    for name in "a.html", "b.html":
        trees("report", "sweep.json", "-o", name)
    assert Path("a.html").read_bytes() == Path("b.html").read_bytes()


def test_the_tree_is_the_one_that_pruning_chose(trees):
    trees("prune", "boston", "-o", "prune.json")
    trees("report", "prune.json")
    leaves = read_result(Path("prune.json")).recommended.leaves
    assert f"404 training rows: {leaves} leaves" in Page().text


def test_the_report_shows_the_tree_of_the_recommended_cell(trees):
    trees(
        "sweep", "boston", "--vary", "tree.min_samples_leaf=20,60", "--folds", 3, "-o", "grid.json"
    )
    assert trees("report", "grid.json").status == 0
    row, page = read_result(Path("grid.json")).recommended, Path("report.html").read_text()
    assert f"({cell_name(cell_of(row))}), grown on" in page
    assert f"404 training rows: {row.leaves} leaves" in page
    status, _, err = trees("show", "grid.json")
    assert status == 2 and "is a results file" in err


def test_a_tree_grown_on_a_sample_says_so(trees):
    trees("forest", *SMALL, "-o", "forest.json")
    trees("report", "forest.json")
    page = Page()
    assert "grown on 90 of the 140 training rows" in page.text and "90 rows, 140 draws" in page.text


def test_the_headline_model_is_explained_on_its_test_rows(trees):
    trees("forest", "boston", *SMALL, "-o", "forest.json")
    trees("report", "forest.json")
    page = Page()
    assert "What drives the prediction of MEDV" in page.figures
    assert "mean absolute SHAP value over 102 rows" in page.text
    assert any(text.startswith(("RM matters most", "LSTAT matters most")) for text in page.texts)


def test_names_stay_text(trees, awkward_table, awkward_names):
    trees("forest", *awkward_table, *SMALL, "-o", "<u>.json")
    trees("report", "<u>.json")
    page = Page()
    assert not page.tags & {"b", "i", "u"}
    assert {*awkward_names, "<b>&amp;$x$"} <= set(page.texts)
    importances = [value for name, value in page.attributes if name == "src"][1]
    assert ">R&amp;D&lt;2<" in b64decode(importances.split(",")[1]).decode()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (Path.unlink, "awkward.csv is no longer where it was"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"1,", b"2,")), "has changed"),
        (lambda path: path.write_text("other,columns\n1,2\n"), "has changed"),
    ],
)
def test_without_its_data_the_tree_is_left_out_and_the_page_says_so(
    trees, awkward_table, change, message
):
    trees("sweep", *awkward_table, "-o", "sweep.json")
    change(awkward_table[1])
    status, _, err = trees("report", "sweep.json")
    page = Page()
    assert status == 0 and message in err and message in page.text
    assert "svg" not in page.tags and page.figures == ["Accuracy by depth"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["sweep"],
        ["sweep", "--noise", "0,0.2", "--depths", "1-3", "--n-trees", 3, "--repeats", 2],
        ["sweep", "iris", "--vary", "forest.max_features=all,1", "--n-trees", 3],
        ["sweep", "--vary", "tree.max_leaf_nodes=4,none", "--vary", "noise.rate=0,0.1"],
        ["sweep", "iris", "--vary", "tree.ccp_alpha=0,0.1", "--depths", "1-10,none", "--sample", 1],
        ["compare", "--n-trees", 3, "--test-size", 50],
        ["compare", "--data", "apartments", *SMALL],
        ["forest", "boston", "--n-trees", 3, "--max-features", "1.0", "--set", "dataset.drop=B"],
        ["prune", "iris", "--criterion", "entropy", "--set", "split.stratify=true"],
    ],
)
def test_the_command_on_the_page_gives_the_same_results(trees, arguments):
    assert trees(*arguments, "-o", "first.json").status == 0
    _, *again = shlex.split(command_for(read_result(Path("first.json"))))
    trees(*again, "-o", "again.json")
    assert Path("again.json").read_bytes() == Path("first.json").read_bytes()


def test_the_command_quotes_awkward_names(trees, awkward_table, awkward_names):
    features = f"dataset.features={json.dumps(awkward_names[::-1])}"
    trees("sweep", *awkward_table, "--set", features, "-o", "first.json")
    trees(*shlex.split(command_for(read_result(Path("first.json"))))[1:], "-o", "again.json")
    assert Path("again.json").read_bytes() == Path("first.json").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sweep.json", "-o", "sweep.json"], ".html"),
        (["absent.json"], "absent.json"),
        (["sweep.json", "empty.json"], "has no rows"),
    ],
)
def test_bad_input_writes_no_page(trees, arguments, message):
    trees("sweep", "iris", "-o", "sweep.json")
    empty = json.loads(Path("sweep.json").read_text("utf-8")) | {"rows": []}
    Path("empty.json").write_text(json.dumps(empty))
    status, _, err = trees("report", *arguments)
    assert status == 2 and message in err and not Path("report.html").exists()
