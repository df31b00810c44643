"""The model file: a JSON header and flat arrays in one .npz archive, with no pickle in it.

A file is checked in full before any kernel sees its numbers.

Nothing is deflated: that is slow, and its bytes differ between builds of zlib. Arrays are made
small in three quicker ways. Flags are kept as bits, whole numbers in the narrowest type, and floats
that often repeat as their distinct values, with a code for each.
"""

import io
import json
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Annotated, BinaryIO

import numpy as np
from numpy.lib import format as npy
from pydantic import BaseModel, Field, ValidationError

from trees.arrays import Array, Flags, Floats, Ints
from trees.config.dataset import ReadSettings
from trees.config.limits import MAX_CLASSES, MAX_MODEL_BYTES, MAX_QUANTILES, MAX_TREES
from trees.config.model import Algorithm, Criterion, Voting
from trees.config.settings import Settings
from trees.data.schema import Schema
from trees.errors import TreesError
from trees.files import open_atomically
from trees.kernels.grow.criteria import CRITERIA

from .combiners import Average, Boosted, Combiner, Link, from_logarithms, links_for
from .flat import Damage, ForestLists, check_lists, require
from .forest import Forest
from .memory import narrowed
from .packing import pack_forest, unpack_forest
from .quantiles import Coverage, LeafTargets
from .summary import TrainingSummary

FORMAT = 2  # format 1 lacks some fields of `Feature` and `Schema`, whose defaults suit it
_SOFT_AVERAGE, _PLAIN_READING = Average(), ReadSettings()

HEADER = "model.json"

# A file that was zipped again may be deflated, but a model never shrinks by more than this.
_MOST_SHRINKING = 200
_UNIX = 3


def write_archive(file: BinaryIO, header: bytes, arrays: Mapping[str, Array]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_entry(HEADER), header)
        for name, array in arrays.items():
            for suffix, part in _compact(array).items():
                content = io.BytesIO()
                npy.write_array(content, part.astype(part.dtype.newbyteorder("<"), copy=False))
                archive.writestr(_entry(f"{name}{suffix}.npy"), content.getbuffer())


def _entry(name: str) -> zipfile.ZipInfo:
    """With no trace of the time or the system."""
    entry = zipfile.ZipInfo(name)
    entry.create_system, entry.external_attr = _UNIX, 0o644 << 16
    return entry


def _compact(array: Array) -> dict[str, Array]:
    if array.dtype == bool:
        return {"": np.packbits(np.append(array, True))}  # the last bit set marks the end
    if array.dtype.kind != "f":
        return {"": narrowed(array)}
    bits = array.view(np.int64)
    ordered = np.sort(bits)
    distinct = 1 + np.count_nonzero(ordered[1:] != ordered[:-1])
    if distinct > min(len(array) // 4, 2**16):
        return {"": array}
    values, codes = np.unique(bits, return_inverse=True)
    return {"": values.view(np.float64), ".codes": narrowed(codes)}


class Archive:
    """Whatever is wrong with the file raises `Damage`."""

    def __init__(self, file: BinaryIO) -> None:
        with _decoding("the list of its parts"):
            self._size = file.seek(0, io.SEEK_END)
            self._zip = zipfile.ZipFile(file)
        self._entries = {entry.filename: entry for entry in self._zip.infolist()}
        self.unpacked_size = sum(entry.file_size for entry in self._entries.values())

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def read(self, name: str) -> bytes:
        require(self.unpacked_size <= _MOST_SHRINKING * self._size, "the sizes of its parts")
        with _decoding(f"the part {name}"):
            entry = self._entries[name]
            require(entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), name)
            with self._zip.open(entry) as part:
                content = part.read(entry.file_size + 1)  # to its end, where its CRC is checked
        return content

    def flags(self, name: str) -> Flags:
        packed = self._array(name, "|u1")
        require(len(packed) and packed[-1], f"the part {name}")
        bits = np.unpackbits(packed).view(bool)
        return bits[: len(bits) - 1 - bits[::-1].argmax()]

    def whole_numbers(self, name: str) -> Ints:
        return self._array(name, "|u1", "<u2", "<u4")

    def floats(self, name: str) -> Floats:
        numbers = self.numbers(name)
        require(numbers.dtype.kind == "f", f"the part {name}")
        return numbers

    def numbers(self, name: str) -> Array:
        """Whole numbers or floats, whichever were written."""
        values = self._array(name, "|u1", "<u2", "<u4", "<f8")
        if f"{name}.codes.npy" not in self:
            return values.astype(values.dtype.newbyteorder("="))  # aligned, and free to change
        codes = self.whole_numbers(f"{name}.codes")
        require(codes.max(initial=0) < len(values), f"the part {name}")
        return np.asarray(values[codes])

    def _array(self, name: str, *types: str) -> Array:
        content = self.read(f"{name}.npy")
        with _decoding(f"the part {name}"):
            start = io.BytesIO(content)
            npy.read_magic(start)
            shape, _, dtype = npy.read_array_header_1_0(start)
            require(dtype.str in types, name)
            array = np.frombuffer(content, dtype, offset=start.tell())
            require(array.shape == shape, name)
        return array


@contextmanager
def _decoding(what: str) -> Iterator[None]:
    """On bad bytes, zipfile and NumPy raise errors of a dozen kinds."""
    try:
        yield
    except MemoryError:
        raise
    except Exception:
        raise Damage(what) from None


@dataclass(frozen=True, eq=False, repr=False)
class StoredModel:
    """What a model file holds."""

    forest: Forest
    schema: Schema
    combiner: Combiner = _SOFT_AVERAGE
    read_settings: ReadSettings = _PLAIN_READING
    quantiles: tuple[float, ...] = ()  # the levels that it gives unless others are asked for
    leaf_targets: LeafTargets | None = None  # kept only with `quantiles`
    training: TrainingSummary | None = None  # format 1 has none
    threshold: float | None = None  # on the positive class's probability. None is the likelier
    coverage: Coverage | None = None  # of its `quantiles`


class _Version(BaseModel):
    """The one key that every format has."""

    format: int = Field(ge=1, strict=True)


class _Header(Settings):
    format: int
    columns: Schema
    criterion: Criterion
    voting: Voting
    algorithm: Algorithm = "cart"
    directions: tuple[Annotated[int, Field(ge=-1, le=1)], ...] = ()
    link: Link | None = None  # only a booster has one
    log_target: bool = False  # of a tree or a forest; a booster's link says so
    read_settings: ReadSettings
    quantiles: tuple[Annotated[float, Field(ge=0, le=1)], ...] = Field(max_length=MAX_QUANTILES)
    training: TrainingSummary | None = None
    threshold: float | None = Field(default=None, ge=0, le=1)
    coverage: Coverage | None = None

    @property
    def combiner(self) -> Combiner:
        own = Boosted(self.link) if self.link else Average(self.voting)
        return from_logarithms(own) if self.log_target else own

    @property
    def leaf_classes(self) -> int:
        return 0 if self.link else len(self.columns.classes)

    @property
    def width(self) -> int:
        return len(self.columns.classes) if self.link == "softmax" else 1


def save_model(model: StoredModel, path: str | PathLike[str]) -> None:
    """Write the whole file or nothing. The same model always gives the same bytes."""
    forest, targets = model.forest, model.leaf_targets
    header = _Header(
        format=FORMAT,
        columns=model.schema,
        criterion=forest.criterion,
        voting=model.combiner.voting,
        algorithm=forest.algorithm,
        directions=forest.directions,
        link=model.combiner.link if isinstance(model.combiner, Boosted) else None,
        log_target=isinstance(model.combiner, Average) and model.combiner.link == "exp",
        read_settings=model.read_settings,
        quantiles=model.quantiles,
        training=model.training,
        threshold=model.threshold,
        coverage=model.coverage,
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
            "target_levels": targets.calibrated,
        }
    text = json.dumps(header.model_dump(mode="json", exclude_defaults=True), separators=(",", ":"))
    with open_atomically(Path(path)) as file:
        write_archive(file, text.encode(), arrays)


def read_model(path: str | PathLike[str]) -> StoredModel:
    try:
        with Path(path).open("rb") as file:
            return _unpack_model(_open_archive(file, path), path)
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


def _unpack_model(archive: Archive, path: object) -> StoredModel:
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
    return StoredModel(
        forest,
        header.columns,
        header.combiner,
        header.read_settings,
        header.quantiles,
        targets,
        training=header.training,
        threshold=header.threshold,
        coverage=header.coverage,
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
    require(bool(header.leaf_classes) == CRITERIA[header.criterion].is_for_classes, "the criterion")
    require(header.link in (None, *links_for(len(schema.classes))), "the link")
    require(not ((schema.classes or header.link) and header.quantiles), "the quantiles")
    require(not ((schema.classes or header.link) and header.log_target), "the link")
    require(header.threshold is None or len(schema.classes) == 2, "the threshold")
    require(not header.coverage or header.coverage.levels == header.quantiles, "the coverage")
    require(not header.training or header.training.suits(schema), "the columns' ranges")


def _are_distinct(names: Sequence[str]) -> bool:
    return len(set(names)) == len(names)


def _read_forest(archive: Archive, header: _Header) -> Forest:
    readers: dict[str, Callable[[str], Array]] = {
        **dict.fromkeys(["is_leaf", "missing_left", "high_left"], archive.flags),
        "weight": archive.numbers,
        **dict.fromkeys(
            ["threshold", "mean", "variance", "class_shares", "unclipped"], archive.floats
        ),
    }
    lacking = ForestLists._field_defaults if header.format == 1 else {}
    names = [name for name in ForestLists._fields if name not in lacking]
    lists = ForestLists(**{name: readers.get(name, archive.whole_numbers)(name) for name in names})
    uses_sets = archive.flags("uses_sets")
    rounds, left_over = divmod(len(lists.tree_sizes), header.width)
    require(rounds <= MAX_TREES and not left_over, "the number of trees")
    check_lists(lists, header.columns, uses_sets, header.leaf_classes)
    spacing, has_gaps = archive.floats("spacing"), archive.flags("has_gaps")
    require(len(spacing) == len(has_gaps) == len(uses_sets) and (spacing >= 0).all(), "the columns")
    sizes = len(header.directions), len(lists.unclipped)
    is_monotonic = header.leaf_classes in (0, 2) and sizes == (len(uses_sets), len(lists.rows))
    require(is_monotonic or sizes == (0, 0), "the monotonic constraints")
    levels = header.columns.level_counts * uses_sets
    forest = pack_forest(lists, levels, header.leaf_classes, header.criterion, spacing, has_gaps)
    return replace(
        forest, width=header.width, algorithm=header.algorithm, directions=header.directions
    )


def _read_targets(archive: Archive, forest: Forest) -> LeafTargets:
    is_calibrated = "target_levels.npy" in archive
    targets = LeafTargets(
        values=archive.floats("targets"),
        weights=archive.floats("target_weights"),
        counts=archive.whole_numbers("target_counts").astype(np.uint32),
        members=archive.whole_numbers("target_members").astype(np.uint32),
        calibrated=archive.floats("target_levels") if is_calibrated else np.empty(0),
    )
    targets.check(forest)
    return targets
