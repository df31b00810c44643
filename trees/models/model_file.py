"""Saving and loading a model. A file is checked in full before any kernel sees its numbers."""

import json
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Annotated, BinaryIO

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from ..arrays import Array
from ..config.base import Settings
from ..config.dataset import ReadSettings
from ..config.limits import MAX_CLASSES, MAX_MODEL_BYTES, MAX_QUANTILES, MAX_TREES
from ..config.model import Criterion, Voting
from ..data.schema import Schema
from ..errors import TreesError
from ..files import open_atomically
from .archive import HEADER, Archive, write_archive
from .forest import Forest
from .lists import Damage, ForestLists, check_lists, require
from .model import Model
from .packing import pack_forest, unpack_forest
from .quantiles import LeafTargets

FORMAT = 2  # format 1 lacks some fields of `Feature` and `Schema`, whose defaults suit it


class _Version(BaseModel):
    """The one key that every format has."""

    format: int = Field(ge=1, strict=True)


class _Header(Settings):
    format: int
    columns: Schema
    criterion: Criterion
    voting: Voting
    read_settings: ReadSettings
    quantiles: tuple[Annotated[float, Field(ge=0, le=1)], ...] = Field(max_length=MAX_QUANTILES)


def save_model(model: Model, path: str | PathLike[str]) -> None:
    """Write the whole file or nothing. The same model always gives the same bytes."""
    forest, targets = model.forest, model.leaf_targets
    header = _Header(
        format=FORMAT,
        columns=model.schema,
        criterion=forest.criterion,
        voting=model.voting,
        read_settings=model.read_settings,
        quantiles=model.quantiles,
    )
    arrays = unpack_forest(forest)._asdict() | {
        "uses_sets": forest.set_levels > 0,
        "spacing": forest.spacing,
        "has_gaps": forest.has_gaps,
    }
    if targets:
        arrays |= {
            "targets": targets.values,
            "target_weights": targets.weights,
            "target_counts": targets.counts,
            "target_members": targets.members,
        }
    text = json.dumps(header.model_dump(mode="json", exclude_defaults=True), separators=(",", ":"))
    with open_atomically(Path(path)) as file:
        write_archive(file, text.encode(), arrays)


def load_model(path: str | PathLike[str]) -> Model:
    """Read a file that `trees fit` or `Model.save` wrote. No code in it can run."""
    try:
        with Path(path).open("rb") as file:
            return _read_model(_open_archive(file, path), path)
    except OSError as error:
        reason = str(error.strerror or error).lower()
        raise TreesError(f"Cannot read the model {path}: {reason}.", "Check the path.") from None
    except Damage as damage:
        raise TreesError(
            f"The model {path} is cut short or damaged: something is wrong with {damage}.",
            "Copy it again, or fit it again with `trees fit`.",
        ) from None


def _open_archive(file: BinaryIO, path: object) -> Archive:
    archive = Archive(file) if file.read(4) == b"PK\3\4" else None
    if archive is None or HEADER not in archive:
        raise TreesError(f"{path} is not a model file.", "Give a file that `trees fit` wrote.")
    if archive.unpacked_size > MAX_MODEL_BYTES:
        raise TreesError(
            f"The model {path} unpacks to more than {MAX_MODEL_BYTES // 10**9} GB, the limit.",
            "Fit it again with fewer trees, or with a larger --min-samples-leaf.",
        )
    return archive


def _read_model(archive: Archive, path: object) -> Model:
    text = archive.read(HEADER)
    try:
        if (version := _Version.model_validate_json(text).format) > FORMAT:
            raise TreesError(
                f"The model {path} has format {version}, and this release reads up to {FORMAT}.",
                "Use a newer release of trees, or fit the model again with this one.",
            )
        header = _Header.model_validate_json(text)
    except ValidationError:
        raise Damage("its header") from None
    _check_header(header)
    forest = _read_forest(archive, header)
    targets = _read_targets(archive, forest) if header.quantiles else None
    return Model(
        forest, header.columns, header.voting, header.read_settings, header.quantiles, targets
    )


def _check_header(header: _Header) -> None:
    schema = header.columns
    require(schema.features and _are_distinct(schema.names), "the columns' names")
    for feature in schema.features:
        require(feature.kind == "category" or not feature.levels, "the columns' levels")
        is_in_order = feature.ordered or list(feature.levels) == sorted(feature.levels)
        require(is_in_order and _are_distinct(feature.levels), "the columns' levels")
    require(schema.positive in (None, *schema.classes), "the classes")
    require(len(schema.classes) <= MAX_CLASSES and _are_distinct(schema.classes), "the classes")
    require(bool(schema.classes) != (header.criterion == "squared_error"), "the criterion")
    require(not (schema.classes and header.quantiles), "the quantiles")


def _are_distinct(names: Sequence[str]) -> bool:
    return len(set(names)) == len(names)


def _read_forest(archive: Archive, header: _Header) -> Forest:
    readers: dict[str, Callable[[str], Array]] = {
        **dict.fromkeys(["is_leaf", "missing_left"], archive.flags),
        "weight": archive.numbers,
        **dict.fromkeys(["threshold", "mean", "variance", "class_shares"], archive.floats),
    }
    lists = ForestLists(
        **{name: readers.get(name, archive.whole_numbers)(name) for name in ForestLists._fields}
    )
    uses_sets = archive.flags("uses_sets")
    require(len(lists.tree_sizes) <= MAX_TREES, "the number of trees")
    check_lists(lists, header.columns, uses_sets)
    spacing, has_gaps = archive.floats("spacing"), archive.flags("has_gaps")
    require(len(spacing) == len(has_gaps) == len(uses_sets) and (spacing >= 0).all(), "the columns")
    set_levels, n_classes = header.columns.level_counts * uses_sets, len(header.columns.classes)
    return pack_forest(lists, set_levels, n_classes, header.criterion, spacing, has_gaps)


def _read_targets(archive: Archive, forest: Forest) -> LeafTargets:
    targets = LeafTargets(
        values=archive.floats("targets"),
        weights=archive.floats("target_weights"),
        counts=archive.whole_numbers("target_counts").astype(np.uint32),
        members=archive.whole_numbers("target_members").astype(np.uint32),
    )
    targets.check(forest)
    return targets
