"""Whatever a config or an option holds, loading it gives a config or our own error."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trees.config.experiment import Config
from trees.config.load import load_config
from trees.config.overrides import Option
from trees.config.settings import dotted, flatten
from trees.errors import TreesError

SAMPLE = load_config("apartments").path.read_bytes()
KEYS = [key for key, _ in flatten(load_config("apartments").config.model_dump())]
KEYS += sorted({key[:length] for key in KEYS for length in range(1, len(key))})
PIECES = [
    *"[]{}:,&*!|>'\"%#-~?\n\t\0 ",
    "<<: ",
    "*a",
    "&a ",
    "none",
    "1e999",
    "1-3",
    "0.5",
    "9" * 40,
]

words = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=5).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=5,
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged") / "exp.yaml"


def assert_loads_or_explains(source, overrides=None):
    try:
        config = load_config(source, overrides).config
    except TreesError as error:
        assert error.cause and error.fix
    else:
        written = json.dumps(config.model_dump(mode="json"), allow_nan=False)
        assert (
            json.dumps(Config.model_validate(json.loads(written)).model_dump(mode="json"))
            == written
        )


@settings(max_examples=300)
@given(
    start=st.integers(0, len(SAMPLE)),
    length=st.integers(0, 40),
    patch=words.map(str.encode) | st.binary(max_size=4),
)
def test_a_config_with_bytes_replaced(path, start, length, patch):
    path.write_bytes(SAMPLE[:start] + patch + SAMPLE[start + length :])
    assert_loads_or_explains(path)


@settings(max_examples=300)
@given(key=st.sampled_from(KEYS), value=values)
def test_any_value_under_any_key(path, key, value):
    for part in reversed(key):
        value = {part: value}
    path.write_text(json.dumps(value))
    assert_loads_or_explains(path)
    assert_loads_or_explains(value)


@settings(max_examples=300)
@given(key=st.sampled_from(KEYS).map(dotted) | words, text=words)
def test_any_text_in_any_option(key, text):
    assert_loads_or_explains("apartments", {key: Option(text, "--set")})
