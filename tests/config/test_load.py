"""Configs as people write them, and the options that change them."""

from pathlib import Path

import numpy as np
import pytest

from trees.config.dataset import BUILT_IN
from trees.config.experiment import Config
from trees.config.load import load_config
from trees.config.overrides import Option, expand
from trees.config.paths import IN_MEMORY
from trees.config.settings import by_dotted_key
from trees.errors import TreesError


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(text, options=None):
    Path("exp.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    typed = {key: Option(value, "--set") for key, value in (options or {}).items()}
    return load_config("exp.yaml", typed)


def refusal(text, options=None):
    with pytest.raises(TreesError) as caught:
        load(text, options)
    return str(caught.value)


def test_values_are_read_as_their_key_asks():
    config = load(
        "noise: 1e-3\nseed: 010\ndepths: [1, none]\nsplit: {stratify: yes}\n"
        "dataset: {target: no, features: [2019, 1.10, on, null, 12:30, 2024-03-15]}"
    ).config
    assert (config.noise.rate, config.seed, config.depths) == (0.001, 10, (1, None))
    assert config.split.stratify is True
    assert config.dataset.target == "no"
    assert config.dataset.features == ("2019", "1.10", "on", "null", "12:30", "2024-03-15")


def test_none_is_unset_unless_quoted_or_the_target():
    config = load("dataset: {target: None, weight: 'none'}\nsplit: {group: none}").config
    assert (config.dataset.target, config.dataset.weight) == ("None", "none")
    assert config.split.group is None


@pytest.mark.parametrize(
    ("typed", "depths"),
    [
        ("1,2,3,none", (1, 2, 3, None)),
        ("1-3, None", (1, 2, 3, None)),
        ("[null, 3, 1-2, 3]", (1, 2, 3, None)),
        ("4", (4,)),
        ("none", (None,)),
    ],
)
def test_depths_read_alike_in_a_file_and_an_option(typed, depths):
    assert load(f"depths: {typed}").config.depths == depths
    assert load("seed: 0", {"depths": typed}).config.depths == depths


@pytest.mark.parametrize(("typed", "value"), [("1", 1), ("1.0", 1.0), (".5", 0.5), ("ALL", "all")])
def test_max_features_tells_a_count_from_a_share(typed, value):
    found = load(f"forest: {{max_features: {typed}}}").config.forest.max_features
    assert repr(found) == repr(value)


@pytest.mark.parametrize(
    "saved",
    [
        "seed: 3\r\ndataset:\r\n  target: giá\r\n".encode("utf-8-sig"),
        "seed: 3\ndataset: {target: giá}".encode("utf-16"),
        "---\nseed: 3\ntree:\n  # max_depth: 3\ndataset: {target: giá}\n---\n".encode(),
        '{"seed": 3, "folds": null, "dataset": {"target": "giá"}}'.encode(),
    ],
)
def test_the_way_a_file_was_saved_changes_nothing(saved):
    assert load(saved).config == Config.model_validate({"seed": 3, "dataset": {"target": "giá"}})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("seed: 1\ntree:\n  max_dept: 3", ["exp.yaml, line 3", "Did you mean max_depth?"]),
        ("max_depth: 3", ["line 1", "tree.max_depth"]),
        ("tree:\n  seed: 3", ["line 2", "seed, at the top level"]),
        ("forest: {n_estimators: 3}", ["Did you mean n_trees?"]),
        ("compare:\n  a: {min_sample_leaf: 1}", ["line 2", "min_samples_leaf?"]),
        ("tree: {max_depth:3}", ["space after the colon"]),
        ("seed: 1\nfolds: 2\nseed: 2", ["line 3", "repeated from line 1"]),
        ("depths:\n  - 1\n  - -1", ["line 3", "at least 1, not -1"]),
        ("depths: 5-2", ["upwards"]),
        ("depths:", ["at least 1 item"]),
        ("seed: 0\nnoise: 1.5", ["line 2", "at most 1, not 1.5"]),
        ("seed: true", ["whole number"]),
        ("tree: {ccp_alpha: 1e999}", ["finite"]),
        ("forest: {max_features: none}", ["sqrt, log2 or all"]),
        ("compare: {a: {voting: soft}}", ["needs n_trees"]),
        ("dataset: iris", ["group of", "source"]),
        ("dataset: {source: }", ["dataset.source should be text"]),
        ("seed: 4294967296", ["seed should be at most 4294967295, not 4294967296."]),
        ("split: {test_size: 0}", ["split.test_size should be above 0, not 0."]),
        ("forest: {voting: x}", ["forest.voting should be soft or majority, not 'x'."]),
        ("depths: []", ["depths should have at least 1 item, not []."]),
        ("depths: [1, 2\nseed: 3", ["line 1", "not valid YAML"]),
        ("tree:\n\tmax_depth: 2", ["line 2", "indent with spaces"]),
        ("seed: 1\ntree:\n\xa0\xa0max_depth: 2", ["line 3", "no-break space"]),
        ("seed: !!python/name:os.getcwd", ["tags are not read"]),
        ("seed: 1\n---\nseed: 2", ["second document"]),
        ("dataset: {target: giá}".encode("cp1252"), ["not UTF-8"]),
        ("", ["holds no settings"]),
        ('{"format": 1, "command": "sweep", "config": {}}', ["trees check"]),
    ],
)
def test_a_mistake_is_named_with_its_line_and_fix(text, words):
    message = refusal(text)
    assert all(word in message for word in words), message


ALIASES = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (ALIASES, "250,000 values"),
        ("a: &a [*a]", "no finished anchor"),
        ("a: " + "[" * 100, "nested more than 20"),
        ("#" * 4_000_001, "larger than 4 MB"),
        ("depths: 1-999999999", "10,000 depths"),
        ("repeats: 100001", "at most 100000"),
        ("forest: {n_trees: 100001}", "at most 100000"),
        ("seed: " + "9" * 5000, "seed"),
    ],
    ids=range(8),
)
def test_input_past_a_limit_is_refused(text, words):
    assert words in refusal(text)


def test_an_option_beats_the_config_which_beats_the_default():
    text = "seed: 1\nnoise: {rate: 0.1, rows: all}\ntree: {min_samples_leaf: 4, max_depth: 3}"
    config = load(text, {"seed": "2", "noise": "0.3,0,0.12", "tree": "{max_depth: none}"}).config
    assert (config.seed, config.noise.rates, config.noise.rows) == (2, (0, 0.12, 0.3), "all")
    assert (config.tree.min_samples_leaf, config.tree.max_depth, config.repeats) == (4, None, 1)


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("target", "[kg] a: b, #1", "[kg] a: b, #1"),
        ("target", "None", "None"),
        ("date_format", "%d/%m/%Y", "%d/%m/%Y"),
        ("features", "a, 1.10", ("a", "1.10")),
        ("missing", '["n.d.", "#DIV/0!"]', ("n.d.", "#DIV/0!")),
        ("strip", ",", (",",)),
        ("skip_rows", "[2, 151]", (2, 151)),
    ],
)
def test_text_in_an_option_stays_as_typed(key, typed, value):
    assert getattr(load("seed: 0", {f"dataset.{key}": typed}).config.dataset, key) == value


def test_a_bad_option_is_blamed_rather_than_the_file():
    assert refusal("depths: [1]", {"depths": "-1"}).startswith("--set: depths")
    assert refusal("depths: [0]", {"seed": "1"}).startswith("exp.yaml, line 1")
    assert "sqrt, log2 or all" in refusal("seed: 0", {"forest.max_features": "none"})
    assert "empty" in refusal("seed: 0", {"dataset.source": ""})


def test_python_values_serve_as_overrides():
    options = {"depths": range(1, 3), "seed": np.int64(4), "data": Path("iris"), "folds": None}
    config = load_config(None, expand("sweep", options)).config
    assert (config.depths, config.seed) == ((1, 2), 4)
    assert config.dataset.source == str(Path("iris").absolute())


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_packaged_config_loads_from_any_folder(name):
    loaded = load_config(name)
    assert (loaded.name, loaded.config.dataset.source, loaded.changes) == (name, name, {})


def test_the_default_config_is_apartments():
    assert load_config().config == load_config("apartments").config


@pytest.mark.parametrize("source", ["mine.csv", IN_MEMORY])
def test_data_alone_starts_from_the_plain_defaults(source):
    config = load_config(None, {"dataset.source": source}).config
    assert config.model_dump(exclude_defaults=True).keys() == {"dataset"}
    assert config.dataset.model_dump(exclude_defaults=True).keys() == {"source"}


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_packaged_configs_noise_and_columns_never_reach_other_data(name):
    config = load_config(name, {"dataset.source": "mine.csv"}).config
    assert (config.noise.rate, config.dataset.target, config.dataset.features) == (0, None, None)
    assert config.depths == load_config(name).config.depths


def test_a_users_config_applies_to_next_months_file():
    text = "dataset: {source: may.csv, target: y}\nnoise: 0.1"
    config = load(text, {"dataset.source": "june.csv"}).config
    assert (config.dataset.target, config.noise.rate) == ("y", 0.1)


def test_paths_start_from_the_config_but_an_options_from_here(tmp_path):
    Path("configs").mkdir()
    Path("configs/a.yaml").write_text("dataset: {source: ../data/a.csv}")
    loaded = load_config("configs/a.yaml", {"split.test_source": "b.csv"})
    assert loaded.inputs == [tmp_path / "data/a.csv", tmp_path / "b.csv", Path("configs/a.yaml")]


@pytest.mark.parametrize(
    ("name", "words"),
    [("irsi", "Did you mean iris?"), ("a.csv", "data='a.csv' target=COLUMN"), (".", "directory")],
)
def test_something_that_is_no_config_is_explained(name, words):
    with pytest.raises(TreesError, match=words):
        load_config(name)


def test_compared_models_inherit_only_what_they_leave_unset():
    config = load(
        "tree: {max_depth: 3, min_samples_leaf: 2}\nforest: {voting: majority}\n"
        "compare:\n  deep: &deep {max_depth: none}\n  many: {<<: *deep, n_trees: 5}"
    ).config
    tree, forest = config.compare["deep"].resolve(config)
    assert (tree.max_depth, tree.min_samples_leaf, forest) == (None, 2, None)
    tree, forest = config.compare["many"].resolve(config)
    assert (tree.max_depth, forest.n_trees, forest.voting) == (None, 5, "majority")


def test_only_asking_for_it_sweeps_a_forest():
    assert not load("forest: {n_trees: 200}").config.sweep_forest
    assert not load_config("iris", expand("forest", {"n_trees": 5})).config.sweep_forest
    assert load_config("iris", expand("sweep", {"n_trees": 5})).config.sweep_forest


def test_n_trees_resizes_every_compared_forest_and_makes_no_new_one():
    settings = {"compare": {"tree": {"max_depth": 3}, "v1.5": {"n_trees": 200}}}
    config = load_config(settings, expand("compare", {"n_trees": 7})).config
    assert config.model_dump()["compare"] == {"tree": {"max_depth": 3}, "v1.5": {"n_trees": 7}}


def test_repeating_what_the_config_says_is_no_change():
    assert load("seed: 1\ndepths: [1, 2]", {"seed": "1", "depths": "2,1"}).changes == {}
    changed = load("forest: {max_features: 1}", {"forest.max_features": "1.0"})
    assert changed.changes == {"forest.max_features": 1.0}


def test_a_configs_row_numbers_are_for_its_own_file_only(tmp_path):
    config = tmp_path / "sales.yaml"
    config.write_text("dataset: {source: a.csv, target: y, skip_rows: [9]}\n")
    for name, expected in ("a.csv", (9,)), ("b.csv", ()):
        dataset = load_config(config, {"dataset.source": str(tmp_path / name)}).config.dataset
        assert (dataset.target, dataset.skip_rows) == ("y", expected)


def test_settings_by_dotted_key():
    config = Config.model_validate({"depths": "1,none", "compare": {"small": {"max_depth": 2}}})
    flat = by_dotted_key(config)
    assert flat["depths"] == [1, None] and flat["compare.small.max_depth"] == 2
    assert by_dotted_key(config, undivided=["compare"])["compare"] == {"small": {"max_depth": 2}}


def test_a_config_is_laid_over_the_one_that_it_extends(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "base.yaml").write_text(
        "run: []\ndataset: {source: a.csv, target: y, skip_rows: 2}\n"
        "noise: {rate: 0.1, rows: all}\n"
        "depths: 1-5\ncompare: {small: {max_depth: 1, min_samples_leaf: 9}}\nseed: -1\n"
    )
    child = tmp_path / "sub" / "child.yaml"
    child.write_text(
        "extends: ../base.yaml\nnoise: 0.2\ndepths: 7\ncompare: {small: {max_depth: 2}}"
    )
    with pytest.raises(TreesError, match=r"base\.yaml, line 6: seed"):
        load_config(child)
    config = load_config(child, {"seed": 1}).config
    assert (config.dataset.source, config.dataset.skip_rows) == (str(tmp_path / "a.csv"), (2,))
    assert (config.noise.rate, config.noise.rows, config.depths) == (0.2, "all", (7,))
    assert config.compare["small"].model_dump() == {"max_depth": 2, "min_samples_leaf": 9}
    assert config.run == ("sweep",)
    child.write_text("extends: ../base.yaml\nseed: 0\ndataset: {source: b.csv}")
    dataset = load_config(child).config.dataset
    assert (dataset.source, dataset.skip_rows) == (str(tmp_path / "sub" / "b.csv"), ())
