"""A node's question in words."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from math import floor, inf

from ..data.schema import Feature, Schema
from .forest import Forest


@dataclass(frozen=True)
class Question:
    """A split: to the left go values up to `threshold`, or else those among `levels`."""

    feature: Feature
    threshold: float | None
    levels: tuple[str, ...]
    missing_left: bool

    @property
    def yes_is_left(self) -> bool:
        """Only "is missing", asked of numbers, has its yes on the right."""
        return self.threshold != inf

    @property
    def text(self) -> str:
        name = self.feature.name
        if self.threshold == inf:
            return f"{name} is missing"
        if self.threshold is not None:
            return f"{name} <= {describe_threshold(self.feature, self.threshold)}"
        if not self.levels:
            return f"{name} is missing"
        return f"{name} in {{{', '.join(self.levels)}}}" + " or missing" * self.missing_left


def ask(forest: Forest, node: int, schema: Schema) -> Question:
    nodes = forest.nodes
    feature, missing_left = schema.features[nodes.feature[node]], bool(nodes.missing_left[node])
    if nodes.is_set[node]:
        levels = tuple(feature.levels[level] for level in nodes.left_levels(node))
        return Question(feature, None, levels, missing_left)
    return Question(feature, float(nodes.threshold[node]), (), missing_left)


def describe_threshold(feature: Feature, threshold: float) -> str:
    if feature.kind == "category":
        return f'"{feature.levels[floor(threshold)]}"'
    if feature.kind == "date":
        moment = datetime(1970, 1, 1) + timedelta(days=threshold)
        return moment.isoformat(" ").removesuffix(" 00:00:00")
    return f"{threshold:.15g}"
