"""Turning a failed validation into a place, a cause and a fix."""

import re
import reprlib
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from trees.errors import TreesError
from trees.shell import quote
from trees.text import counted

from .settings import Key, dotted, fields_of, type_at, type_inside
from .vary import KEYS, VaryError, group_of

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
    "monotonic_cst": "monotonic",
}
_FIXES = {
    "depths": "List depths from 1, ranges and none (unlimited), as in 1,2,3,none or 1-20,none.",
    "max_depth": "Use a depth from 1, or none for unlimited.",
    "rate": "Give the share of labels to change, from 0 to 1: 0.12 is 12%.",
    "test_size": "Give a share of the rows, such as 0.25, or a number of rows, such as 60.",
    "train_size": "Give the share of the training rows to learn from, such as 0.3; 1 is all.",
    "max_features": "Use sqrt, log2, all, a number of columns, or a share such as 0.5.",
    "n_trees": "Give a whole number from 1, such as 200. A booster also takes auto.",
    "learning_rate": "Use auto, or a rate above 0 and up to 1, such as 0.05.",
    "max_samples": "Give a share of the training rows, such as 0.5, or a number of rows.",
    "class_weight": "Use balanced, balanced_subsample, or weights by class such as {fraud: 9}.",
    "monotonic": "Give columns 1 to rise or -1 to fall, as in {area: 1, distance: -1}.",
    "threshold": "Give a probability from 0 to 1, such as 0.3, or auto.",
    "folds": "Use 2 or more, such as 5, or none for no cross-validation.",
}
_UNION_LABEL = re.compile(r"(literal|function-before)\[.*\]")
_GROUP = "be a group of `key: value` settings"
# What a value should be, by the type of Pydantic's error. Braces take the error's context.
_EXPECTATIONS = {
    "bool_parsing": "be true or false",
    "bool_type": "be true or false",
    "dict_type": _GROUP,
    "finite_number": "be a finite number",
    "float_parsing": "be a number",
    "float_type": "be a number",
    "greater_than": "be above {gt:.15g}",
    "greater_than_equal": "be at least {ge:.15g}",
    "int_from_float": "be a whole number",
    "int_parsing": "be a whole number",
    "int_parsing_size": "be a whole number",
    "int_type": "be a whole number",
    "invalid_key": "have text for keys",
    "less_than": "be less than {lt:.15g}",
    "less_than_equal": "be at most {le:.15g}",
    "list_type": "be a list",
    "literal_error": "be {expected}",
    "model_type": _GROUP,
    "string_type": "be text",
    "string_unicode": "be text",
    "tuple_type": "be a list",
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

    if isinstance(entry := first.get("ctx", {}).get("error"), VaryError):
        return _explain_vary(entry, place_of(("vary", entry.name) if entry.name else ("vary",)))

    key = _key_of(first, model)
    # A union reports one problem for each of its members. Explain the member that came closest.
    candidates = [problem for problem in problems if _key_of(problem, model)[: len(key)] == key]
    problem = max(candidates, key=lambda problem: _closeness(problem, model))
    key = _key_of(problem, model)
    setting = key[:-1] if key and isinstance(key[-1], int) else key
    name = dotted(setting) or "the top level"
    # Inside these two, the last part of a key is the name of a column or a class.
    about = next((it for it in ("monotonic", "class_weight") if it in setting), name)
    fix = _FIXES.get(about.rpartition(".")[2], "Correct it, or leave it out to take the default.")
    if problem["type"] == "model_type":
        fix = _list_keys(setting, model)
    if name in KEYS and name != "noise.rate" and (values := _as_list(problem["input"])):
        fix = f"To try several, use `trees sweep --vary {quote(f'{name}={values}')}`."
    return TreesError(f"{place_of(key)}: {_cause(problem, name)}.", fix)


def _explain_vary(entry: VaryError, place: str) -> TreesError:
    if entry.failure is None:
        return TreesError(f"{place}: {entry}.", entry.fix)
    return explain(entry.failure, group_of(entry.name), lambda _: place)


def _as_list(given: Any) -> str:
    """Several values as `--vary` takes them; empty if it is one value."""
    text = ",".join(map(str, given[:20])) if isinstance(given, list | tuple) else given
    is_list = isinstance(text, str) and re.fullmatch(r"[\w.+ -]{1,30}(,[\w.+ -]{1,30}){1,20}", text)
    return text.replace(" ", "").lower() if is_list else ""


def _key_of(problem: ErrorDetails, model: type[BaseModel]) -> Key:
    """Pydantic's location, without the labels that it adds for the members of a union."""
    key: Key = ()
    annotation: Any = model
    for part in problem["loc"]:
        inner = type_inside(annotation, part)
        if inner is not None and not _UNION_LABEL.fullmatch(str(part)):
            key, annotation = (*key, part), inner
    return key


def _closeness(problem: ErrorDetails, model: type[BaseModel]) -> tuple[int, bool, bool]:
    """Ranks the members of a union: a deeper key, then the right type, then any but `int`."""
    kind = problem["type"]
    is_wrong_type = kind.endswith(("_type", "_parsing", "_from_float", "literal_error"))
    return len(_key_of(problem, model)), not is_wrong_type, not kind.startswith("int_")


def _cause(problem: ErrorDetails, name: str) -> str:
    kind, context = problem["type"], problem.get("ctx", {})
    if kind == "missing":
        return f"{name} is missing"
    if kind == "value_error":  # raised by one of our own validators
        return f"{name}: {context['error']}".rstrip(".")
    cause, given = f"{name} should " + expectation(problem).replace("'", ""), problem["input"]
    if kind == "too_long":
        return cause
    return f"{cause}, not {'none' if given is None else reprlib.repr(given)}"


def expectation(problem: ErrorDetails) -> str:
    """What the value should do, as in `be at least 1`."""
    kind, context = problem["type"], problem.get("ctx", {})
    if kind == "too_long":
        return f"have at most {counted(context['max_length'], 'item')}"
    if kind == "too_short":
        return f"have at least {counted(context['min_length'], 'item')}"
    return _EXPECTATIONS.get(kind, "be another value").format_map(context)


def _suggest(key: Key, model: type[BaseModel]) -> str:
    """Advice for an unknown key: the key that was probably meant, or else the valid ones."""
    siblings = list(fields_of(type_at(model, key[:-1])))
    given = re.sub(r"[- ]", "_", str(key[-1]).lower())
    given = _OTHER_NAMES.get(given, given)
    everywhere = {name: name for name in fields_of(model)}
    for group, annotation in fields_of(model).items():
        for name in fields_of(annotation):
            everywhere.setdefault(name, f"{group}.{name}")

    if given in everywhere.values() and "." in given:
        group, name = given.split(".")
        return f"In a file, write it as `{group}: {{{name}: ...}}`."
    if ":" in given:
        return "Put a space after the colon."
    if given not in siblings and given in everywhere:
        top = "" if "." in everywhere[given] else ", at the top level"
        return f"Did you mean {everywhere[given]}{top}?"
    if near := get_close_matches(given[:100], siblings, n=1):
        return f"Did you mean {near[0]}?"
    if near := get_close_matches(given[:100], everywhere, n=1, cutoff=0.8):
        return f"Did you mean {everywhere[near[0]]}?"
    return _list_keys(key[:-1], model)


def _list_keys(group: Key, model: type[BaseModel]) -> str:
    return f"The keys here are {', '.join(fields_of(type_at(model, group)))}."
