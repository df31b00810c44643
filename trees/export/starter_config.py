"""A first config for a data file: what was decided about it, written down to be changed."""

import json
import re

from trees.config.dataset import DatasetSettings, SplitSettings
from trees.data.dataset import Dataset
from trees.data.schema import Feature
from trees.text import counted, listed

_YAML_WORDS = {"yes", "no", "true", "false", "on", "off", "null", "none"}


def starter_config(data: Dataset, dataset: DatasetSettings, split: SplitSettings) -> str:
    """The YAML text. The paths in the settings must already be relative to where it will be."""
    schema = data.schema
    classes = f"  # {listed(schema.classes)}" if schema.classes else ""
    given = dataset.model_dump(exclude_defaults=True, exclude={"source", "target", "task"})
    given.pop("features", None)
    given.pop("drop", None)
    if has_parts := any(feature.part for feature in schema.features):
        given.pop("date_parts", None)
    rules = split.model_dump(exclude_defaults=True, exclude={"test_size"})
    examples = {
        "stratify": "true  # keep the classes' shares on both sides",
        "group": "auto  # or none, or a column: rows that share its value stay on one side",
        "time": "auto  # or none, or a column: test on the latest rows",
        "test_source": "FILE  # test on a file of its own",
    }
    lines = [
        f"# {data.reading.lines()[0]}",
        "dataset:",
        f"  source: {_yaml(dataset.source)}  # relative to this file",
        f"  target: {_yaml(schema.target)}",
        f"  task: {schema.task}{classes}",
        "  features:  # where two split equally well, the earlier wins",
        *(f"    - {_yaml(feature.name)}  # {_describe(feature)}" for feature in schema.features),
        *(
            f"    # - {_yaml(name)}  # left out: {why}"
            for name, why in data.reading.left_out.items()
        ),
        *["  date_parts: none  # adds none to those listed above"] * has_parts,
        *(f"  {key}: {_yaml(value)}" for key, value in given.items()),
        *([] if dataset.categorical else ["  # categorical: [COLUMN]  # numbers that are codes"]),
        *([] if dataset.weight else ["  # weight: COLUMN  # how much each row counts"]),
        "",
        "split:",
        f"  test_size: {split.test_size}",
        *(f"  {key}: {_yaml(value)}" for key, value in rules.items()),
        *(f"  # {key}: {example}" for key, example in examples.items() if key not in rules),
        "",
        "seed: 0",
        "depths: [1, 2, 3, 5, 8, none]  # for `trees sweep`; none is unlimited",
        "tree:",
        "  min_samples_leaf: 1",
        "forest:",
        "  n_trees: 100",
        "boost:",
        "  n_trees: auto  # stops early, by the training rows",
        "  learning_rate: auto",
    ]
    return "".join(_escaped(line) + "\n" for line in lines)


def _describe(feature: Feature) -> str:
    if feature.part:
        return "part of a date"
    if feature.kind != "category":
        return feature.kind
    levels = [level[:20] for level in feature.levels[:4]] + ["…"] * (len(feature.levels) > 4)
    return f"text, {counted(len(feature.levels), 'level')}: {', '.join(levels)}"


def _yaml(value: object) -> str:
    if value is None:
        return "none"
    is_bare = isinstance(value, str) and re.fullmatch(r"(?:[^\W\d]|\.\./|/)[\w./-]*", value)
    if is_bare and str(value).lower() not in _YAML_WORDS:
        return str(value)
    return json.dumps(value, ensure_ascii=False)


def _escaped(line: str) -> str:
    """A line break in a user's text would end a comment. In quotes, the escape reads back."""
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in line)
