"""From an encoded cell back to its column's own terms."""

import math

import numpy as np

from .schema import Feature

Cell = float | str | None  # a number; a level, a date or a time; or missing

NEW_LEVEL = "(new)"
_SECONDS_PER_DAY = 86_400
_MOST_DAYS = 1e7  # from 1970; a date further off stays a number


def decode_cell(feature: Feature, code: float) -> Cell:
    """An encoded cell, in its column's own terms."""
    if math.isnan(code):
        return None
    if math.isinf(code):
        return str(code)
    if feature.kind == "category":
        return NEW_LEVEL if code % 1 else feature.levels[int(code)]
    if feature.kind == "date" and abs(code) < _MOST_DAYS:
        moment = str(np.datetime64(round(code * _SECONDS_PER_DAY), "s"))
        return moment.removesuffix("T00:00:00").replace("T", " ")
    if feature.clock and code >= 0:
        minutes, seconds = divmod(round(code), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return float(code)
