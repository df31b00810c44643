"""`export_graphviz`, `export_text` and `plot_tree`, against scikit-learn's."""

import inspect
import io
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from sklearn import tree as theirs
from sklearn.exceptions import NotFittedError

import trees as ours
from trees.estimators import exports


def twins(name):
    """The same tree from both libraries: no split ties, and every threshold has two decimals."""
    random = np.random.RandomState(3)
    X = random.randint(0, 200, (600, 3)) / 10
    y = X[:, 0] - 0.7 * X[:, 1] + 3 * random.randn(600)
    y = y if name == "DecisionTreeRegressor" else np.digitize(y, [0, 6])
    settings = {"max_depth": 3, "min_samples_leaf": 25}
    return [getattr(library, name)(**settings).fit(X, y) for library in (ours, theirs)]


@pytest.mark.parametrize("name", ["export_graphviz", "export_text", "plot_tree"])
def test_parameters_and_defaults_are_scikit_learns(name):
    own, other = (inspect.signature(getattr(one, name)).parameters for one in (exports, theirs))
    shared = [(p.name, p.default, p.kind) for p in other.values()]
    assert [(p.name, p.default, p.kind) for p in own.values()] == shared


@pytest.mark.parametrize("kind", ["DecisionTreeClassifier", "DecisionTreeRegressor"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_depth": 0},
        {"max_depth": 1, "spacing": 1, "decimals": 3},
        {
            "feature_names": np.array(["a", "b", "c"]),
            "show_weights": True,
            "class_names": list("xyz"),
        },
    ],
)
def test_text_is_scikit_learns(kind, options):
    own, other = twins(kind)
    assert ours.export_text(own, **options) == theirs.export_text(other, **options)


def labels_in(dot):
    """Each node's lines, with numbers read as numbers."""
    labels = re.findall(r'^\d+ \[label="(.*?)"', dot, re.MULTILINE)
    return [re.sub(r"-?\d+\.\d+", lambda m: f"{float(m[0]):g}", label) for label in labels]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"class_names": ["x", "y", "z"], "feature_names": ["a", "b", "c"], "filled": True},
        {"impurity": False, "label": "root", "rounded": True},
        {"proportion": True, "precision": 2, "label": "none"},
    ],
)
def test_dot_labels_are_scikit_learns(options):
    own, other = twins("DecisionTreeClassifier")
    expected = labels_in(theirs.export_graphviz(other, **options))
    assert labels_in(ours.export_graphviz(own, **options)) == expected


@pytest.mark.parametrize(
    "option",
    [
        {"max_depth": 0},
        {"class_names": True},
        {"filled": True},
        {"rounded": True},
        {"leaves_parallel": True},
        {"node_ids": True},
        {"rotate": True},
        {"special_characters": True},
        {"fontname": "serif"},
    ],
)
def test_no_option_is_ignored(option):
    own, _ = twins("DecisionTreeClassifier")
    assert ours.export_graphviz(own, **option) != ours.export_graphviz(own)


@pytest.mark.parametrize("kind", [ours.DecisionTreeClassifier, ours.DecisionTreeRegressor])
def test_fill_colors_take_the_place_of_the_palette(kind):
    tree = kind().fit([[0], [1]], [0, 1])
    colours = ["red", (0, 0, 1)][-len(getattr(tree, "classes_", [0])) :]
    dot = ours.export_graphviz(tree, filled=True, fill_colors=colours)
    assert re.findall('fillcolor="(#.*?)"', dot)[-1] == "#9494FF"  # blue, pale enough for text
    for wrong in [*colours, "green"], ["blurple"] * len(colours):
        with pytest.raises(ValueError, match="fill_colors"):
            ours.export_graphviz(tree, filled=True, fill_colors=wrong)


def test_node_ids_index_the_node_arrays():
    own, _ = twins("DecisionTreeClassifier")
    nodes = re.findall(r"node #(\d+).*?samples = (\d+)", ours.export_graphviz(own, node_ids=True))
    assert {int(node): int(rows) for node, rows in nodes} == dict(
        enumerate(own.tree_.n_node_samples)
    )


def test_dot_goes_to_a_path_or_an_open_file(tmp_path):
    own, stream = twins("DecisionTreeRegressor")[0], io.StringIO()
    assert ours.export_graphviz(own, str(tmp_path / "tree.dot")) is None
    ours.export_graphviz(own, out_file=stream)
    assert (tmp_path / "tree.dot").read_text() == stream.getvalue() == ours.export_graphviz(own)


def test_a_threshold_keeps_the_digits_that_it_needs():
    own = ours.DecisionTreeClassifier().fit([[0], [1e-9]], [0, 1])
    assert "<= 5e-10" in ours.export_text(own) and "<= 5e-10" in ours.export_graphviz(own)


def test_a_frames_names_and_levels_are_shown():
    frame = pd.DataFrame({"island": ["Dream", "Biscoe", "Biscoe"]})
    text = ours.export_text(ours.DecisionTreeClassifier().fit(frame, ["x", "y", "y"]))
    assert text.startswith("|--- island = Dream\n|   |--- class: x\n|--- island != Dream\n")


@pytest.mark.parametrize("export", ["export_graphviz", "export_text"])
def test_what_cannot_be_drawn_is_refused(export):
    export, (own, other) = getattr(ours, export), twins("DecisionTreeClassifier")
    with pytest.raises(NotFittedError):
        export(ours.DecisionTreeClassifier())
    with pytest.raises(ValueError, match="not a tree of this package"):
        export(other)
    with pytest.raises(ValueError, match="estimators_"):
        export(ours.RandomForestClassifier(2).fit([[0], [1]], [0, 1]))
    with pytest.raises(ValueError, match="feature_names has 1 name"):
        export(own, feature_names=["a"])
    with pytest.raises(ValueError, match="max_depth is -1"):
        export(own, max_depth=-1)


def new_axes():
    return FigureCanvasAgg(Figure((9, 5))).figure.add_subplot()


@pytest.mark.parametrize("kind", ["DecisionTreeClassifier", "DecisionTreeRegressor"])
@pytest.mark.parametrize(
    "options",
    [{}, {"node_ids": True, "impurity": False}, {"label": "root"}, {"feature_names": list("abc")}],
)
def test_plot_tree_has_scikit_learns_boxes(kind, options):
    def read(notes):
        texts = [note.get_text() for note in notes if "\n" in note.get_text()]
        return [re.split(r"(-?\d[\d.]*)", text) for text in texts]

    own, other = twins(kind)
    drawn = read(exports.plot_tree(own, ax=new_axes(), **options))
    expected = read(theirs.plot_tree(other, ax=new_axes(), **options))
    assert [box[::2] for box in drawn] == [box[::2] for box in expected]
    for box, wanted in zip(drawn, expected, strict=True):
        assert list(map(float, box[1::2])) == pytest.approx(
            list(map(float, wanted[1::2])), abs=0.01
        )


def test_plotted_boxes_lie_apart_within_the_axes_and_replace_what_was_there():
    axes, tree = new_axes(), twins("DecisionTreeClassifier")[0]
    axes.plot([0, 1])
    notes = exports.plot_tree(tree, ax=axes, filled=True, class_names=["$a", "b$", r"$\c$"])
    axes.figure.canvas.draw()
    boxes = [note.get_bbox_patch().get_window_extent() for note in notes]
    assert len(boxes) == tree.tree_.node_count and not axes.lines
    assert all(axes.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert {note.get_fontsize() for note in exports.plot_tree(tree, ax=axes, fontsize=7)} == {7}


@pytest.mark.parametrize(
    "options", [{"fontsize": 0}, {"ax": [1]}, {"label": "x"}, {"precision": -1}]
)
def test_plot_tree_refuses_bad_parameters(options):
    with pytest.raises(ours.TreesError, match=next(iter(options))):
        exports.plot_tree(twins("DecisionTreeClassifier")[0], **options)
