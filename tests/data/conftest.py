"""Small files written on the spot, and the advice of a message followed as a user would."""

import re
import shlex

import pytest

from trees.config.dataset import DatasetSettings, SplitSettings
from trees.config.load import load_config
from trees.config.overrides import Option
from trees.data.load import load_dataset
from trees.errors import TreesError


@pytest.fixture
def load(tmp_path):
    """`load(content, "dataset.drop=x")` reads text, bytes or a path, with those `--set` values."""

    def load(content, *assignments, target="y", name="table.csv"):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / name
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        overrides = {"dataset.source": str(path), "dataset.target": target}
        for assignment in assignments:
            key, _, text = assignment.partition("=")
            overrides[key] = Option(text, "--set")
        config = load_config(None, overrides).config
        return load_dataset(config.dataset, config.split, config.seed)

    return load


@pytest.fixture
def load_frame():
    def load_frame(frame, target="y", **settings):
        return load_dataset(DatasetSettings(target=target, **settings), SplitSettings(), 0, frame)

    return load_frame


@pytest.fixture
def refusal(load):
    """The message for a file, and the `--set` values that it advises."""

    def refusal(*arguments, **options):
        with pytest.raises(TreesError) as raised:
            load(*arguments, **options)
        fix = re.sub(r": --task ", ": --set dataset.task=", raised.value.fix)
        advised = re.findall(r"--set (.+)$", fix, re.MULTILINE)
        message = f"{raised.value.cause}\n{raised.value.fix}"
        return message, [shlex.split(advice)[0] for advice in advised]

    return refusal


@pytest.fixture(params=["short", "long"])
def flats(request):
    """The lines of a clean file. A long one goes through Polars, a short one through `csv`."""
    towns = ["Bern", "Genève", "New York"]
    rows = [
        f"{30 + (row * 37) % 90}.5,{towns[row % 3]},{1 + row % 4},{'yes' if row % 5 else 'no'}"
        for row in range(30 if request.param == "short" else 4000)
    ]
    return ["area,town,rooms,y", *rows]
