"""Saving a model and loading it again, whole or damaged."""

import io
import json
import pickle
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from model_helpers import KINDS, awkward_rows, fit_kind, fit_on, mixed_table
from sklearn import ensemble

import trees
from trees.errors import TreesError
from trees.models import storage as model_file
from trees.models.questions import ask

FIXTURES = Path(__file__).parent / "format_1"
reusing_a_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


@cache
def parts_of(name):
    with zipfile.ZipFile(FIXTURES / f"{name}.npz") as archive:
        return {part: archive.read(part) for part in archive.namelist()}


def write_parts(path, parts, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


def as_bytes(array):
    content = io.BytesIO()
    np.save(content, array)
    return content.getvalue()


def assert_refused_or_usable(path):
    try:
        model = trees.load(path)
    except TreesError as error:
        assert path.name in str(error)
        return
    forest, nodes = model.forest, model.forest.nodes
    X = np.random.RandomState(0).randint(-1, 90, (50, forest.n_features)).astype(float)
    X[::7] = np.nan
    assert nodes.is_leaf[forest.apply(X)].all()
    assert np.isfinite(forest.predict(X)).all()
    assert (nodes.depth >= 0).all() and np.isfinite(nodes.value).all()
    assert all(ask(forest, node, model.schema).text for node in np.flatnonzero(~nodes.is_leaf))
    if model.quantiles:
        assert np.isfinite(model.leaf_targets.predict(forest, X, model.quantiles, 1)).all()


@pytest.mark.parametrize("kind", KINDS)
def test_a_reloaded_model_is_the_same_to_the_bit(kind, path):
    model = fit_kind(kind)
    model.save(path)
    loaded, X = trees.load(str(path)), awkward_rows(model)
    assert (loaded.schema, loaded.combiner.voting) == (model.schema, model.combiner.voting)
    first, second = (it.forest.predict(X, it.combiner.voting) for it in (model, loaded))
    assert first.tobytes() == second.tobytes()
    names = "feature threshold left missing_left rows weight value impurity"
    for name in names.split():
        expected = getattr(model.forest.nodes, name)
        np.testing.assert_array_equal(getattr(loaded.forest.nodes, name), expected)
    for node in np.flatnonzero(~model.forest.nodes.is_leaf):
        assert ask(loaded.forest, node, loaded.schema) == ask(model.forest, node, model.schema)
    if model.quantiles:
        table = mixed_table(seed=1)
        assert (loaded.predict_quantiles(table) == model.predict_quantiles(table)).all()

    saved = path.read_bytes()
    for again in loaded, fit_kind(kind):
        again.save(path)
        assert path.read_bytes() == saved


@pytest.mark.parametrize("name", ["grade", "amount"])
def test_a_file_of_format_1_still_predicts_what_it_did(name):
    model, rows = trees.load(FIXTURES / f"{name}.npz"), FIXTURES / "rows.csv"
    expected = pl.read_csv(FIXTURES / f"{name}.csv")
    assert model.predict(rows).tolist() == expected["prediction"].to_list()
    extras = model.predict_quantiles(rows) if model.quantiles else model.predict_proba(rows)
    assert (extras == expected.drop("prediction").to_numpy()).all()


def test_a_chain_of_5000_questions_saves_and_loads(path):
    frame = {"x": np.arange(5000.0), "y": np.arange(5000) % 2}
    fit_on(frame, "y", ["x"]).save(path)
    assert (trees.load(path).predict(frame) == frame["y"]).all()


def test_infinite_and_neighbouring_values_keep_their_thresholds(path):
    x = np.array([-np.inf, -0.0, 5e-324, 1, np.nextafter(1, 2), np.inf, np.nan])
    frame = {"x": x, "y": np.arange(7) + 0.5}
    fit_on(frame, "y", ["x"]).save(path)
    assert (trees.load(path).predict(x[:, None]) == frame["y"]).all()


@pytest.mark.parametrize("name", ["RandomForestClassifier", "RandomForestRegressor"])
def test_a_file_is_under_a_quarter_of_scikit_learns_pickle(name, path):
    X = np.random.RandomState(0).random_sample((2000, 6))
    y = (X[:, 0] + X[:, 5]).round() if "Classifier" in name else X[:, 0] + X[:, 5]
    ours, theirs = (
        getattr(it, name)(10, random_state=0).fit(X[:, :5], y) for it in (trees, ensemble)
    )
    ours.model_.save(path)
    assert path.stat().st_size < len(pickle.dumps(theirs)) / 4


def test_numpy_can_open_the_file_without_pickle():
    with np.load(FIXTURES / "grade.npz", allow_pickle=False) as file:
        assert json.loads(file["model.json"])["format"] == 1
        assert all(file[name].ndim == 1 for name in file.files if name != "model.json")


def test_a_newer_format_asks_for_a_newer_release(path):
    write_parts(path, {"model.json": b'{"format": 3, "more": 1}'}, zipfile.ZIP_DEFLATED)
    with pytest.raises(TreesError, match=r"has format 3.*\n.*newer release"):
        trees.load(path)


def test_other_files_are_not_taken_for_models(path):
    other = io.BytesIO()
    np.savez(other, x=np.arange(3))
    for content in b"", b"a,b\n1,2\n", pickle.dumps({}), other.getvalue():
        path.write_bytes(content)
        with pytest.raises(TreesError, match="is not a model file"):
            trees.load(path)
    for absent in path.parent, path.with_name("absent.npz"):
        with pytest.raises(TreesError, match="Cannot read the model"):
            trees.load(absent)


def test_a_file_cut_short_anywhere_is_refused(path):
    content = (FIXTURES / "grade.npz").read_bytes()
    for size in range(4, len(content), 97):
        path.write_bytes(content[:size])
        with pytest.raises(TreesError, match="cut short or damaged"):
            trees.load(path)


def test_a_pickled_array_is_refused_unread(path):
    write_parts(path, parts_of("grade") | {"child.npy": as_bytes(np.array([{}], dtype=object))})
    with pytest.raises(TreesError, match="the part child"):
        trees.load(path)


def test_a_file_that_unpacks_to_too_much_is_refused(path, monkeypatch):
    write_parts(path, parts_of("grade") | {"child.npy": bytes(20_000_000)}, zipfile.ZIP_DEFLATED)
    with pytest.raises(TreesError, match="sizes of its parts"):
        trees.load(path)
    monkeypatch.setattr(model_file, "MAX_MODEL_BYTES", 10_000_000)
    with pytest.raises(TreesError, match="the limit"):
        trees.load(path)


@settings(reusing_a_folder, max_examples=150)
@given(st.data())
def test_a_changed_byte_is_noticed_or_changes_nothing(path, data):
    content = bytearray((FIXTURES / "amount.npz").read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content)
    try:
        trees.load(path).save(path)
    except TreesError as error:
        assert path.name in str(error)
    else:
        assert trees.load(path).schema == trees.load(FIXTURES / "amount.npz").schema
        assert parts_of("amount")["child.npy"] in path.read_bytes()


@settings(reusing_a_folder, max_examples=500)
@given(st.sampled_from(["grade", "amount"]), st.data())
def test_a_changed_array_with_a_sound_checksum_is_refused_or_usable(path, name, data):
    parts = dict(parts_of(name))
    part = data.draw(st.sampled_from(sorted(parts.keys() - {"model.json"})))
    array = np.load(io.BytesIO(parts[part]))
    place = data.draw(st.integers(0, max(0, len(array) - 1)))
    change = data.draw(st.sampled_from(["set", "set", "set", "roll", "cut", "add", "type", "drop"]))
    if change == "set" and array.dtype.kind == "f":
        array[place : place + 1] = data.draw(st.floats())
    elif change == "set":
        array = array.astype(array.dtype if place % 2 else np.uint32)
        extremes = [0, 1, 2, 63, 64, np.iinfo(array.dtype).max]
        array[place : place + 1] = data.draw(st.sampled_from(extremes) | st.integers(0, 255))
    elif change == "type":
        other = data.draw(st.sampled_from(["i1", "u8", ">u2", "f8", "f4", "?", "U2"]))
        array = np.nan_to_num(array, posinf=0).astype(other) if place % 2 else array[None]
    else:
        array = {"roll": np.roll(array, 1), "cut": array[:place]}.get(change, np.tile(array, 2))
    parts[part] = as_bytes(array)
    if change == "drop":
        del parts[part]
    write_parts(path, parts)
    assert_refused_or_usable(path)


@settings(reusing_a_folder, max_examples=200)
@given(st.sampled_from(["grade", "amount"]), st.data())
def test_a_changed_header_is_refused_or_usable(path, name, data):
    parts = dict(parts_of(name))
    value = header = json.loads(parts["model.json"])
    while True:
        holder = value
        key = data.draw(
            st.sampled_from(list(holder if type(holder) is dict else range(len(holder))))
        )
        value = holder[key]
        if not (value and isinstance(value, dict | list) and data.draw(st.integers(0, 3))):
            break
    others = [None, [], {}, -1, 2, 0.5, "", "date", "category", "gini", ["a"], [0.5], "drop"]
    holder[key] = data.draw(st.sampled_from(others))
    if holder[key] == "drop":
        del holder[key]
    write_parts(path, parts | {"model.json": json.dumps(header)})
    assert_refused_or_usable(path)
