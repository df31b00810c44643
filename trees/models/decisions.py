"""From the probabilities of two classes to a decision, at a threshold."""

import math

import numpy as np

from trees.arrays import Flags, Floats, Ints
from trees.data.schema import Schema
from trees.errors import TreesError
from trees.text import quoted

EVEN = 0.5  # the threshold that gives the likelier class


def positive_of(schema: Schema) -> int:
    """The class that a threshold is on. Where a model does not name one, it is the second."""
    return 1 if schema.positive is None else schema.classes.index(schema.positive)


def describe_threshold(schema: Schema, threshold: float) -> str:
    label = quoted(schema.classes[positive_of(schema)])
    return f"It answers {label} from a probability of {threshold:g} up"


def require_two_classes(schema: Schema, setting: str = "--threshold") -> None:
    if len(schema.classes) != 2:
        holds = f"has {len(schema.classes):,}" if schema.classes else "holds numbers"
        raise TreesError(
            f"A threshold decides between two classes, but {quoted(schema.target)} {holds}.",
            f"Leave out {setting}.",
        )


def read_threshold(threshold: object, schema: Schema) -> float:
    """A user's threshold as a probability, if it is one and the target has two classes."""
    require_two_classes(schema)
    try:
        probability = float(str(threshold))
    except ValueError:
        probability = math.nan
    if not 0 <= probability <= 1:
        raise TreesError(
            f"Cannot use {quoted(threshold)} as a threshold.",
            "Give a probability from 0 to 1, such as --threshold 0.3.",
        )
    return probability + 0.0  # adding zero turns -0.0 into 0.0


def likeliest(probabilities: Floats) -> Ints:
    """The index of the first of the largest along the last axis, where argmax is slow for two."""
    if probabilities.shape[-1] == 2:
        return (probabilities[..., 1] > probabilities[..., 0]).astype(np.intp)
    return np.asarray(probabilities.argmax(axis=-1))


def flag(probabilities: Floats, positive: int, threshold: float) -> Flags:
    """Whether each probability of the `positive` class reaches the threshold.

    The last axis holds the two classes. `EVEN` decides just as having no threshold does, so there
    a tie goes to the first class.
    """
    if threshold == EVEN:
        return np.asarray(likeliest(probabilities) == positive)
    return probabilities[..., positive] >= threshold


def classify(probabilities: Floats, positive: int, threshold: float) -> Ints:
    """The index of each row's class."""
    return np.where(flag(probabilities, positive, threshold), positive, 1 - positive)
