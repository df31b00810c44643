"""`trees export`: DOT, pictures and rules."""

import io
import itertools
import shutil
import subprocess

import pytest
from figure_helpers import texts_in
from PIL import Image

from trees.display.fonts import text_width, wrap
from trees.display.tree.drawing import draw_tree
from trees.display.tree.view import TreeView
from trees.export.tree_files import to_dot, tree_picture
from trees.models.storage import save_model

needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


def through_dot(source):
    done = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, check=True)
    assert not done.stderr
    return done.stdout


def test_dot_shows_question_impurity_samples_value_and_class(trees, tmp_path):
    assert trees("export", "iris", "--set", "tree.max_depth=2", "-o", "iris.dot").status == 0
    dot = (tmp_path / "iris.dot").read_text()
    assert (
        r"petal width <= 0.8\ngini = 0.667\nsamples = 120\nvalue = [40, 41, 39]\nclass = v" in dot
    )
    assert r'"gini = 0.206\nsamples = 43\nvalue = [0, 5, 38]\nclass = virginica"' in dot
    assert 'style="filled,rounded"' in dot


@needs_dot
def test_graphviz_shows_names_as_typed(trees, tmp_path, awkward_table, awkward_names):
    trees("export", *awkward_table, "-o", "tree.dot")
    texts = texts_in(through_dot((tmp_path / "tree.dot").read_bytes()))
    assert {f"{name} <= 0.5" for name in awkward_names} | {"class = <b>&amp;$x$"} <= set(texts)


@needs_dot
@pytest.mark.parametrize("n_classes", [0, 4])
def test_graphviz_takes_sets_and_gaps(messy_model, n_classes):
    view = TreeView(messy_model(1, n_classes, text_splits="sets")[0], max_depth=4)
    texts = texts_in(through_dot(to_dot(view).encode()))
    assert sum(text.startswith("samples") for text in texts) == len(view.nodes)


def test_svg_shows_names_as_typed(trees, tmp_path, awkward_table, awkward_names):
    trees("export", *awkward_table, "-o", "tree.svg")
    texts = texts_in(tmp_path / "tree.svg")
    assert {f"{name} ≤ 0.5" for name in awkward_names} | {"<b>&amp;$x$", "bán <i>"} <= set(texts)


def test_a_long_name_breaks_between_its_words():
    width = text_width("adoption-of-the-bud", 10)
    assert wrap("adoption-of-the-budget", width, 10) == ["adoption-of-the-", "budget"]


@pytest.mark.parametrize("seed", range(4))
def test_cards_never_overlap_nor_leave_the_picture(messy_model, seed):
    scene = draw_tree(TreeView(messy_model(seed, n_classes=3 * (seed % 2))[0]))
    cards = [box for box in scene.boxes if box.height > 30]
    assert all(0 < box.x < box.x + box.width < scene.width for box in cards)
    assert all(box.y + box.height < scene.height for box in cards)
    for one, other in itertools.combinations(sorted(cards), 2):
        assert one.y != other.y or one.x + one.width < other.x


@pytest.mark.parametrize("ending", ["dot", "svg", "png", "pdf", "txt"])
def test_the_same_bytes_again_without_graphviz(trees, tmp_path, monkeypatch, ending):
    monkeypatch.setenv("PATH", "")
    for name in "ab":
        assert trees("export", "iris", "--max-depth", 2, "-o", f"{name}.{ending}").status == 0
    assert (tmp_path / f"a.{ending}").read_bytes() == (tmp_path / f"b.{ending}").read_bytes()


def test_a_png_has_two_pixels_for_each_of_the_svgs(messy_model):
    view = TreeView(messy_model(0)[0], max_depth=1)
    width = Image.open(io.BytesIO(tree_picture(view, "png"))).width
    assert width == pytest.approx(2 * draw_tree(view).width, abs=1)


def test_a_tree_5000_deep_is_whole_as_text_and_cut_as_a_picture(trees, tmp_path, chain):
    save_model(chain, tmp_path / "chain.npz")
    for name, mark in ("chain.dot", "samples = 1\\n"), ("chain.txt", "then "):
        assert "Cut" not in trees("export", "chain.npz", "-o", name).err
        assert (tmp_path / name).read_text().count(mark) == 5000
    err = trees("export", "chain.npz", "--max-depth", "none", "-o", "chain.svg").err
    assert (
        "Cut at depth 2,499" in err and "Cut at depth 2,499" in (tmp_path / "chain.svg").read_text()
    )


@pytest.mark.parametrize("ending", ["dot", "svg", "png", "txt"])
def test_a_tree_that_never_splits(trees, tmp_path, ending):
    outcome = trees("export", "boston", "--min-samples-leaf", 400, "-o", f"stump.{ending}")
    assert outcome.status == 0 and (tmp_path / f"stump.{ending}").stat().st_size


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["model.npz", "-o", "tree.jpg"], ".dot, .svg, .png, .pdf, .txt, .onnx"),
        (["iris", "-o", "tree.onnx"], "trees fit"),
        (["model.npz", "--tree", 0, "-o", "tree.onnx"], "whole model"),
        (["model.txt", "-o", "model.txt"], "would overwrite"),
    ],
)
def test_bad_requests_write_nothing(trees, tmp_path, arguments, message):
    trees("fit", "iris", "-o", "model.npz")
    shutil.copy(tmp_path / "model.npz", tmp_path / "model.txt")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, _, err = trees("export", *arguments)
    assert status == 2 and message in err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
