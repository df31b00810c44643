"""The settings of a table: where it is, how it is read, split and noised."""

import codecs
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, field_validator, model_validator

from .limits import MAX_NOISE_RATES, MAX_ROWS
from .settings import Settings

BUILT_IN = ("apartments", "iris", "boston")
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
MARKS = {"point": ".", "comma": ",", "space": " ", "apostrophe": "'", "none": ""}
DatePart = Literal["weekday", "month", "hour"]
DATE_PARTS: tuple[DatePart, ...] = get_args(DatePart)


def _as_list(value: Any) -> Any:
    """One item may be given without brackets."""
    if value is None:
        return ()
    return [value] if isinstance(value, str | int | float) else value


def _mark_name(value: Any) -> Any:
    """A mark may be given as itself or by its name."""
    names = {mark: name for name, mark in (SEPARATORS | MARKS).items()} | {"\\t": "tab"}
    return "none" if value is None else names.get(str(value), value)


def _boolean_as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


Text = Annotated[str, Field(coerce_numbers_to_str=True)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_as_list)]
RowNumber = Annotated[int, Field(ge=1, le=MAX_ROWS)]
RowNumbers = Annotated[tuple[RowNumber, ...], BeforeValidator(_as_list)]
Rate = Annotated[float, Field(ge=0, le=1)]


class ReadSettings(Settings):
    """How a file's cells are read. `auto` decides from the file, and stops where it is unsure."""

    encoding: str = "utf-8"
    sheet: Text | None = None
    separator: Annotated[Text, BeforeValidator(_mark_name)] = "auto"
    quote: Literal["auto", "double", "single", "none"] = "auto"
    header: Literal["auto", "none"] | RowNumber = "auto"
    skip_rows: RowNumbers = ()
    missing: Texts = ()
    not_missing: Texts = ()
    decimal: Annotated[Literal["auto", "point", "comma"], BeforeValidator(_mark_name)] = "auto"
    thousands: Annotated[
        Literal["auto", "none", "point", "comma", "space", "apostrophe"],
        BeforeValidator(_mark_name),
    ] = "auto"
    strip: Texts = ()
    date_format: str | None = None
    similar_text: Literal["auto", "merge", "keep"] = "auto"

    def for_another_file(self) -> ReadSettings:
        """Only the settings for what cells mean. Those for this file's layout are reset."""
        layout = {"encoding", "sheet", "separator", "quote", "header", "skip_rows"}
        return ReadSettings(**self.model_dump(include=set(ReadSettings.model_fields) - layout))

    @field_validator("header", "quote", mode="before")
    @classmethod
    def _accept_none(cls, value: Any) -> Any:
        return "none" if value is None or value is False else value

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, name: str) -> str:
        try:
            "".encode(codecs.lookup(name).name)
        except LookupError, ValueError:
            raise ValueError("use a text encoding such as utf-8, cp1252 or utf-16") from None
        return name

    @field_validator("separator")
    @classmethod
    def _check_separator(cls, mark: str) -> str:
        is_character = len(mark) == 1 and mark.isascii() and mark not in '"\r\n'
        if not (is_character or mark == "auto" or mark in SEPARATORS):
            raise ValueError(f"use {', '.join(SEPARATORS)} or one ASCII character")
        return mark

    @model_validator(mode="after")
    def _check_marks(self) -> Self:
        if self.decimal == self.thousands != "auto":
            raise ValueError("decimal and thousands cannot be the same mark")
        return self


class DatasetSettings(ReadSettings):
    """The table and the role of each column. A column is given by name or by position from 1."""

    source: str = "apartments"
    target: Text | None = None
    task: Literal["auto", "classification", "regression"] = "auto"
    features: Texts | None = None
    drop: Texts = ()
    categorical: Texts = ()
    numeric: Texts = ()
    date_parts: Literal["auto", "none"] | tuple[DatePart, ...] = "auto"
    positive: Annotated[Text | None, BeforeValidator(_boolean_as_text)] = None
    weight: Text | None = None
    skip_test_rows: RowNumbers = ()  # `skip_rows` for `split.test_source`
    size: int = Field(default=200, ge=2, le=MAX_ROWS)  # rows of generated data

    @field_validator("date_parts", mode="before")
    @classmethod
    def _read_date_parts(cls, value: Any) -> Any:
        parts = _as_list(value)
        if not isinstance(parts, list | tuple):
            return value
        if list(parts) in ([], [None], ["none"], ["auto"]):
            return "auto" if "auto" in parts else "none"
        if any(part not in DATE_PARTS for part in parts):
            raise ValueError(f"use auto, none, or some of {', '.join(DATE_PARTS)}")
        return tuple(part for part in DATE_PARTS if part in parts)


class NoiseSettings(Settings):
    """The share of labels to corrupt. Several rates make a two-way sweep."""

    rate: Rate | Annotated[tuple[Rate, ...], Field(min_length=1, max_length=MAX_NOISE_RATES)] = 0.0
    rows: Literal["train", "all"] = "train"

    @model_validator(mode="before")
    @classmethod
    def _accept_bare_rate(cls, value: Any) -> Any:
        return value if isinstance(value, dict | NoiseSettings) else {"rate": value}

    @property
    def rates(self) -> tuple[float, ...]:
        return self.rate if isinstance(self.rate, tuple) else (self.rate,)

    def at(self, rate: float) -> Self:
        """These settings with just one rate."""
        return self.model_copy(update={"rate": rate})


class SplitSettings(Settings):
    """Which rows are held out. `test_size` is a share of the rows or, from 1 up, their number."""

    test_size: int | float = Field(default=0.25, gt=0, le=MAX_ROWS)
    train_size: float = Field(default=1.0, gt=0, le=1)  # the share of the other rows to learn from
    stratify: bool = False
    stable: bool = False
    group: Text | None = "auto"
    time: Text | None = "auto"
    test_source: str | None = None

    @property
    def group_column(self) -> str | None:
        return None if self.group == "auto" else self.group

    @property
    def time_column(self) -> str | None:
        return None if self.time == "auto" else self.time

    def without_auto(self) -> Self:
        return self.model_copy(update={"group": self.group_column, "time": self.time_column})

    @field_validator("group", "time", mode="before")
    @classmethod
    def _read_none(cls, value: Any) -> Any:
        return None if value == "none" else value

    @field_validator("test_size")
    @classmethod
    def _check_test_size(cls, size: float) -> float:
        if size >= 1 and not isinstance(size, int):
            raise ValueError("use a share between 0 and 1, such as 0.25, or a whole number of rows")
        return size
