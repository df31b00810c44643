"""Turning a failed validation into a place, a cause and a fix."""

import re
import reprlib
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from trees.errors import TreesError

from .settings import Key, dotted, fields_of, type_at, type_inside

# What people who come from other tools call our keys.
_OTHER_NAMES = {
    "n_estimators": "n_trees",
    "random_state": "seed",
    "cv": "folds",
    "scoring": "metric",
    "data": "dataset",
    "file": "source",
    "path": "source",
    "label": "target",
    "sep": "separator",
    "delimiter": "separator",
}
_FIXES = {
    "depths": "List depths from 1, ranges and none (unlimited), as in 1,2,3,none or 1-20,none.",
    "max_depth": "Use a depth from 1, or none for unlimited.",
    "rate": "Give the share of labels to change, from 0 to 1: 0.12 is 12%.",
    "test_size": "Give a share of the rows, such as 0.25, or a number of rows, such as 60.",
    "max_features": "Use sqrt, log2, all, a number of columns, or a share such as 0.5.",
    "folds": "Use 2 or more, such as 5, or none for no cross-validation.",
}
_WORDING = {
    r"^(Input|Value|Tuple|List|Dictionary|String) should": "should",
    r", (unable to|got a number|not \d).*| after validation.*": "",
    r"a valid (dictionary|dictionary or instance of \w+)$": "a group of `key: value` settings",
    r"a valid (tuple|list)": "a list",
    r"a valid integer": "a whole number",
    r"a valid string": "text",
    r"a valid boolean": "true or false",
    r"a valid ": "a ",
    r"greater than or equal to": "at least",
    r"less than or equal to": "at most",
    r"greater than": "above",
    r"'": "",
}


def explain(
    failure: ValidationError, model: type[BaseModel], place_of: Callable[[Key], str]
) -> TreesError:
    """The first problem only. `place_of` names the file and line, or the option, behind a key."""
    problems = failure.errors(include_url=False)
    # A misspelt key explains more than the missing key that follows from it.
    first = min(problems, key=lambda problem: problem["type"] != "extra_forbidden")
    if first["type"] == "extra_forbidden":
        key = first["loc"]
        return TreesError(f"{place_of(key)}: unknown key {dotted(key)}.", _suggest(key, model))

    key = _key_of(first, model)
    # Each member of a union fails in turn. The one that got furthest is the one that was meant.
    rivals = [problem for problem in problems if _key_of(problem, model)[: len(key)] == key]
    problem = max(rivals, key=lambda problem: _closeness(problem, model))
    key = _key_of(problem, model)
    setting = key[:-1] if key and isinstance(key[-1], int) else key
    name = dotted(setting) or "the top level"
    fix = _FIXES.get(name.rpartition(".")[2], "Correct it, or leave it out to take the default.")
    if problem["type"] == "model_type":
        fix = _list_keys(setting, model)
    return TreesError(f"{place_of(key)}: {_cause(problem, name)}.", fix)


def _key_of(problem: ErrorDetails, model: type[BaseModel]) -> Key:
    """Pydantic's location, without the labels that it adds for the members of a union."""
    key: Key = ()
    annotation: Any = model
    for part in problem["loc"]:
        if (inner := type_inside(annotation, part)) is not None:
            key, annotation = (*key, part), inner
    return key


def _closeness(problem: ErrorDetails, model: type[BaseModel]) -> tuple[int, bool, bool]:
    kind = problem["type"]
    is_wrong_type = kind.endswith(("_type", "_parsing", "_from_float", "literal_error"))
    return len(_key_of(problem, model)), not is_wrong_type, not kind.startswith("int_")


def _cause(problem: ErrorDetails, name: str) -> str:
    if problem["type"] == "missing":
        return f"{name} is missing"
    if problem["type"] == "value_error":
        return f"{name}: {problem['ctx']['error']}".rstrip(".")
    expectation = problem["msg"]
    for pattern, words in _WORDING.items():
        expectation = re.sub(pattern, words, expectation)
    given = problem["input"]
    if problem["type"] == "too_long":
        return f"{name} {expectation}"
    return f"{name} {expectation}, not {'none' if given is None else reprlib.repr(given)}"


def _suggest(key: Key, model: type[BaseModel]) -> str:
    siblings = list(fields_of(type_at(model, key[:-1])))
    typed = re.sub(r"[- ]", "_", str(key[-1]).lower())
    typed = _OTHER_NAMES.get(typed, typed)
    everywhere = {name: name for name in fields_of(model)}
    for group, annotation in fields_of(model).items():
        for name in fields_of(annotation):
            everywhere.setdefault(name, f"{group}.{name}")

    if typed in everywhere.values() and "." in typed:
        group, name = typed.split(".")
        return f"In a file, write it as `{group}: {{{name}: ...}}`."
    if ":" in typed:
        return "Put a space after the colon."
    if typed not in siblings and typed in everywhere:
        top = "" if "." in everywhere[typed] else ", at the top level"
        return f"Did you mean {everywhere[typed]}{top}?"
    if near := get_close_matches(typed[:100], siblings, n=1):
        return f"Did you mean {near[0]}?"
    if near := get_close_matches(typed[:100], everywhere, n=1, cutoff=0.8):
        return f"Did you mean {everywhere[near[0]]}?"
    return _list_keys(key[:-1], model)


def _list_keys(group: Key, model: type[BaseModel]) -> str:
    return f"The keys here are {', '.join(fields_of(type_at(model, group)))}."
