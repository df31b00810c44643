"""The settings of gradient boosting."""

from typing import Annotated, Literal

from pydantic import Field

from .limits import MAX_ROWS, MAX_TREES
from .model import Depth, MaxFeatures
from .settings import Settings

Auto = Literal["auto"]
Loss = Literal["log_loss", "squared_error", "absolute_error", "quantile", "poisson"]

# The settings under `tree` that hold for a booster's trees too.
SHARED_WITH_TREES = ("class_weight", "text_splits", "monotonic")


class BoostSettings(Settings):
    """`n_trees` counts rounds: with three or more classes, a round has a tree for each.

    What is `auto` is chosen from the training rows, in `models/boosting/defaults.py`.
    """

    n_trees: Auto | Annotated[int, Field(ge=1, le=MAX_TREES)] = "auto"
    learning_rate: Auto | Annotated[float, Field(gt=0, le=1)] = "auto"
    max_leaf_nodes: Auto | Annotated[int, Field(ge=2, le=MAX_ROWS)] | None = "auto"
    max_depth: Depth | None = None
    min_samples_leaf: Auto | Annotated[int, Field(ge=1, le=MAX_ROWS)] = "auto"
    l2_regularization: Auto | Annotated[float, Field(ge=0)] = "auto"
    max_features: Auto | MaxFeatures = "auto"
    subsample: float = Field(default=0.8, gt=0, le=1)
    max_bins: int | None = Field(default=255, ge=2, le=255)
    loss: Auto | Loss = "auto"
    quantile: float = Field(default=0.5, gt=0, lt=1)  # the level, under `loss: quantile`
