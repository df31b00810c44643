"""The settings of a tree and of a forest."""

from typing import Annotated, Literal, TypeVar

from pydantic import BeforeValidator, Field

from .limits import MAX_DEPTH, MAX_ROWS, MAX_TREES
from .settings import Settings

Criterion = Literal["gini", "entropy", "squared_error", "poisson"]
Algorithm = Literal["cart", "id3", "c4.5"]
Voting = Literal["soft", "majority"]
Depth = Annotated[int, Field(ge=1, le=MAX_DEPTH)]
CountOrShare = (
    Annotated[int, Field(ge=1, strict=True)] | Annotated[float, Field(gt=0, le=1, strict=True)]
)
MaxFeatures = Literal["sqrt", "log2", "all"] | CountOrShare
_Value = TypeVar("_Value")


def _with_text_keys(given: object) -> object:
    """From Python, a class or a column may be named by a number."""
    return {str(name): it for name, it in given.items()} if isinstance(given, dict) else given


ByName = Annotated[dict[str, _Value], BeforeValidator(_with_text_keys)]
ClassWeight = Literal["balanced", "balanced_subsample"] | ByName[Annotated[float, Field(gt=0)]]


class TreeSettings(Settings):
    """How one tree grows. `criterion` left unset is Gini for classes, else squared error."""

    algorithm: Algorithm = "cart"
    criterion: Criterion | None = None
    splitter: Literal["best", "random"] = "best"
    max_depth: Depth | None = None
    min_samples_leaf: int = Field(default=1, ge=1, le=MAX_ROWS)
    min_samples_split: int = Field(default=2, ge=2, le=MAX_ROWS)
    min_weight_fraction_leaf: float = Field(default=0.0, ge=0, le=0.5)
    min_impurity_decrease: float = Field(default=0.0, ge=0)
    max_leaf_nodes: int | None = Field(default=None, ge=2, le=MAX_ROWS)
    ccp_alpha: float = Field(default=0.0, ge=0)
    confidence: float | None = Field(default=0.25, ge=1e-9, le=0.5)  # of C4.5's pruning
    class_weight: ClassWeight | None = None
    monotonic: ByName[Literal[-1, 0, 1]] | None = None
    text_splits: Literal["auto", "sets", "ordered", "sets_unless_rare"] = "auto"


class ForestSettings(Settings):
    """How trees make a forest. `max_features` left unset is `sqrt` for classes, else `all`."""

    n_trees: int = Field(default=100, ge=1, le=MAX_TREES)
    max_features: MaxFeatures | None = None
    feature_sampling: Literal["split", "tree"] = "split"
    voting: Voting = "soft"
    bootstrap: bool = True
    max_samples: CountOrShare | None = None
    row_sampling: Literal["auto", "even"] = "auto"  # auto draws by weight, and whole groups
