"""ONNX Runtime must give the very same predictions."""

import json

import numpy as np
import onnx
import onnxruntime
import pytest
from model_helpers import FEATURES, KINDS, awkward_rows, fit_kind, fit_on, mixed_table

import trees
from trees.export.onnx import to_onnx


def run(model, X):
    exported = to_onnx(model)
    onnx.checker.check_model(exported, full_check=True)
    return onnxruntime.InferenceSession(exported).run(None, {"X": X})


@pytest.mark.parametrize("kind", KINDS)
def test_onnx_runtime_predicts_the_same_bits(kind):
    model = fit_kind(kind)
    X = awkward_rows(model)
    expected, found = model.forest.predict(X, model.combiner.voting), run(model, X)
    assert found[-1].tobytes() == expected.tobytes()
    if model.schema.classes:
        assert found[0].tolist() == model.classes[expected.argmax(axis=1)].tolist()


@pytest.mark.parametrize("levels", [2, 31, 33, 63, 64, 65, 700])
def test_sets_of_any_length_survive(levels):
    random = np.random.RandomState(levels)
    a, b = random.randint(0, levels, (2, 3000))
    frame = {"a": [f"a{k}" for k in a], "b": [f"b{k}" for k in b], "y": np.sin(a) + np.cos(b)}
    model = fit_on(frame, "y", ["a", "b"])
    X = np.ascontiguousarray(model.encode(frame))
    X = np.vstack([X, X - [0.25, 0], X * [np.nan, 1]])
    assert (run(model, X)[0] == model.forest.predict(X)[:, 0]).all()


def test_a_text_column_may_be_asked_only_whether_it_is_missing():
    frame = {"x": ["a", "b", "a", None], "y": [0, 0, 0, 1]}
    model = fit_on(frame, "y", ["x"])
    assert run(model, model.encode(frame))[0].tolist() == frame["y"]


def test_dates_written_as_numbers_stay_apart():
    frame = {"x": [20240315, 20240316], "y": [0, 1]}
    X = np.array([[20240315], [20240315.5], [20240316]])
    assert run(fit_on(frame, "y", ["x"]), X)[0].tolist() == [0, 0, 1]


def test_a_chain_of_5000_questions_exports():
    frame = {"x": np.arange(5000.0), "y": np.arange(5000) % 2}
    assert (run(fit_on(frame, "y", ["x"]), frame["x"][:, None])[0] == frame["y"]).all()


def test_the_file_says_how_to_encode_rows():
    model = fit_kind("regression tree")
    (entry,) = onnx.load_from_string(to_onnx(model)).metadata_props
    colour = {"name": "colour", "kind": "category", "levels": ["blue", "green", "red", "đỏ"]}
    assert json.loads(entry.value)["features"][3] == colour


def test_a_tree_too_deep_for_onnx_runtime_is_refused():
    frame = {"x": np.arange(5100.0), "y": np.arange(5100) % 2}
    with pytest.raises(ValueError, match="limit for ONNX is 5,000"):
        to_onnx(fit_on(frame, "y", ["x"]))


@pytest.mark.parametrize(
    ("target", "settings"),
    [
        ("passed", {}),
        ("grade", {}),
        ("grade", {"max_bins": None}),
        ("amount", {}),
        ("amount", {"loss": "quantile", "quantile": 0.9}),
        ("amount", {"loss": "poisson"}),
    ],
)
def test_a_booster_predicts_the_same_through_each_link(target, settings):
    table = mixed_table()
    if settings.get("loss") == "poisson":
        table = {name: table[name] for name in FEATURES} | {target: np.abs(table[target])}
    groups = {"dataset": {"features": FEATURES}, "tree": {"text_splits": "sets"}}
    model = trees.fit(data=table, target=target, boost=settings | {"n_trees": 30}, **groups)
    X = awkward_rows(model)
    expected, found = model.outputs(X), run(model, X)
    np.testing.assert_allclose(found[-1].reshape(expected.shape), expected, rtol=1e-12, atol=0)
    if model.schema.classes:
        assert found[0].tolist() == model.classes[expected.argmax(axis=1)].tolist()


def test_a_boosters_tied_classes_tie_in_onnx_too():
    frame = {"x": [1.0, 2.0, 1.0, 2.0], "y": ["a", "a", "b", "b"]}
    model = trees.fit(data=frame, target="y", boost={"n_trees": 3, "subsample": 1})
    assert run(model, model.encode(frame))[0].tolist() == ["a"] * 4


@pytest.mark.parametrize("y", [[0.0, 0, 0, 9, 8, 7], [7.0, 8, 9, 0, 0, 0]])
def test_roots_with_one_leaf_as_a_child(y):
    """ONNX Runtime 1.23 takes a leaf and a question of the same number for one node."""
    table, forest = {"x": [1.0, 2, 3, 4, 5, 6], "y": y}, {"n_trees": 4, "bootstrap": False}
    model = trees.fit(data=table, target="y", task="regression", forest=forest)
    assert run(model, model.encode(table))[0].tolist() == y
