"""`Config`: every setting that decides an experiment's result."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    StringConstraints,
    field_validator,
    model_serializer,
    model_validator,
)

from .boost import SHARED_WITH_TREES, Auto, BoostSettings
from .claims import parse_claim
from .dataset import DatasetSettings, NoiseSettings, SplitSettings, Texts
from .limits import (
    MAX_COMPARED_MODELS,
    MAX_FOLDS,
    MAX_GRID_ROWS,
    MAX_REPEATS,
    MAX_SEED,
    MAX_SWEPT_DEPTHS,
)
from .model import Depth, ForestSettings, TreeSettings
from .settings import NONE_WORDS, Settings
from .vary import DATA_KEYS, Value, Vary, VaryError

THRESHOLD_METRICS = ("f1", "balanced_accuracy")  # under these, `threshold` is auto unless given

_RANGE = re.compile(r"(\d{1,9})\s*(?:-|–|\.\.)\s*(\d{1,9})")


def _expand(value: object) -> list[object]:
    """Depths as people type them, such as `1-20,none` or `[1, 2, null]`, as one list."""
    depths: list[object] = []
    for depth in _each_depth(value):
        if len(depths) == MAX_SWEPT_DEPTHS:
            raise ValueError(f"a sweep takes at most {MAX_SWEPT_DEPTHS:,} depths")
        depths.append(depth)
    return depths


def _each_depth(value: object) -> Iterator[object]:
    items = value if isinstance(value, Iterable) and not isinstance(value, str | dict) else [value]
    for item in items:
        if not isinstance(item, str):
            yield item
            continue
        for word in filter(None, map(str.strip, item.strip("[] ").split(","))):
            if word.lower() in NONE_WORDS:
                yield None
            elif ends := _RANGE.fullmatch(word):
                if int(ends[1]) > int(ends[2]):
                    raise ValueError(f"a range runs upwards, as in {ends[2]}-{ends[1]}")
                yield from range(int(ends[1]), int(ends[2]) + 1)
            else:
                yield word


def _in_order(depths: tuple[int | None, ...]) -> tuple[int | None, ...]:
    return tuple(sorted(set(depths), key=lambda depth: (depth is None, depth)))


# Always rising and without repeats. None, which is unlimited, comes last.
Depths = Annotated[
    tuple[Depth | None, ...],
    Field(min_length=1),
    BeforeValidator(_expand),
    AfterValidator(_in_order),
]


def _check_claim(text: str) -> str:
    parse_claim(text)
    return text


ClaimText = Annotated[str, AfterValidator(_check_claim)]
Ensemble = ForestSettings | BoostSettings | None  # None is a single tree


def is_not_for_boosters(key: str) -> bool:
    """Whether it is a setting of trees or forests that a booster would ignore."""
    group, _, name = key.partition(".")
    is_shared = name.partition(".")[0] in SHARED_WITH_TREES
    return group in ("forest", "sweep_forest") or (group == "tree" and not is_shared)


def boosters_key(key: str) -> str | None:
    """The setting that does for a booster what `key` does for a tree or a forest."""
    name = key.rpartition(".")[2]
    name = {"criterion": "loss", "max_samples": "subsample"}.get(name, name)
    return f"boost.{name}" if name in BoostSettings.model_fields else None


def _flag_as_group(given: object) -> object:
    """`boost: true` is a booster with no settings of its own."""
    if not isinstance(given, bool | str):
        return given
    if (word := str(given).lower()) not in ("true", "yes", "false", "no"):
        raise ValueError("write true, or the booster's own settings, as in {learning_rate: 0.05}")
    return {} if word in ("true", "yes") else None


class ComparedModel(ForestSettings, TreeSettings):
    """One of `compare`'s models. What it leaves unset comes from `tree`, `forest` and `boost`."""

    baseline: bool = False  # always answers with the majority class or the mean
    prune: bool = False  # a tree whose `ccp_alpha` cross-validation chooses
    boost: Annotated[BoostSettings | None, BeforeValidator(_flag_as_group)] = None

    def resolve(self, config: Config) -> tuple[TreeSettings, Ensemble]:
        """This model's settings in full. Only a model that sets `n_trees` is a forest."""
        tree = config.tree.model_copy(update=self._given(TreeSettings))
        if self.boost:
            return tree, config.boost.model_copy(update=self.own_boost)
        if "n_trees" not in self.model_fields_set:
            return tree, None
        return tree, config.forest.model_copy(update=self._given(ForestSettings))

    @property
    def own_boost(self) -> dict[str, Any]:
        return self.boost.model_dump(exclude_unset=True) if self.boost else {}

    def _given(self, group: type[Settings]) -> dict[str, Any]:
        names = self.model_fields_set
        return {name: getattr(self, name) for name in group.model_fields if name in names}

    @model_validator(mode="after")
    def _refuse_other_keys_on_a_booster(self) -> ComparedModel:
        others = sorted(self.model_fields_set - {"boost", *SHARED_WITH_TREES})
        if self.boost and others:
            key = boosters_key(others[0])
            place = f": write `boost: {{{key.partition('.')[2]}: ...}}`" if key else ""
            raise ValueError(f"a booster takes no {others[0]} beside `boost`{place}")
        return self

    @model_validator(mode="after")
    def _refuse_forest_keys_on_a_tree(self) -> ComparedModel:
        given = self._given(ForestSettings)
        if given and "n_trees" not in given:
            raise ValueError(f"{next(iter(given))} is for a forest, so this model needs n_trees")
        return self

    @model_validator(mode="after")
    def _check_one_kind(self) -> ComparedModel:
        if self.baseline and len(self.model_fields_set) > 1:
            raise ValueError("a baseline takes no other settings")
        if self.prune and self.model_fields_set & {"n_trees", "ccp_alpha"}:
            raise ValueError("prune chooses one tree's ccp_alpha: remove n_trees and ccp_alpha")
        return self

    @model_serializer(mode="wrap")
    def _write_only_what_is_set(self, write: SerializerFunctionWrapHandler) -> dict[str, Any]:
        values = write(self) | {"boost": self.own_boost or bool(self.boost)}
        return {name: value for name, value in values.items() if name in self.model_fields_set}


class Costs(Settings):
    """What the two kinds of mistake cost, in any one unit."""

    false_positive: float = Field(default=1.0, gt=0, le=1e100)
    false_negative: float = Field(default=1.0, gt=0, le=1e100)


class Config(Settings):
    """`metric` left unset is accuracy for classes, else R². No `compare` means the usual five."""

    dataset: DatasetSettings = Field(default_factory=DatasetSettings)
    noise: NoiseSettings = Field(default_factory=NoiseSettings)
    split: SplitSettings = Field(default_factory=SplitSettings)
    seed: int = Field(default=0, ge=0, le=MAX_SEED)
    repeats: int = Field(default=1, ge=1, le=MAX_REPEATS)
    folds: int | None = Field(default=None, ge=2, le=MAX_FOLDS)
    metric: Annotated[str, StringConstraints(to_lower=True)] | None = None
    threshold: Auto | Annotated[float, Field(ge=0, le=1)] | None = None
    # Costs choose the threshold in place of the metric. `costs: none` arrives as an empty group.
    costs: Annotated[Costs | None, BeforeValidator(lambda given: given or None)] = None
    log_target: bool = False
    depths: Depths = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, None)
    sweep_forest: bool = False  # `sweep` cuts the forest at each depth, in place of one tree
    sweep_boost: bool = False  # `sweep` fits the booster
    vary: Vary = Field(default={})
    sample: int | None = Field(default=None, ge=1, le=MAX_GRID_ROWS)  # of the models in `vary`
    tree: TreeSettings = Field(default_factory=TreeSettings)
    forest: ForestSettings = Field(default_factory=ForestSettings)
    boost: BoostSettings = Field(default_factory=BoostSettings)
    compare: dict[str, ComparedModel] = Field(default={}, max_length=MAX_COMPARED_MODELS)
    # For `trees run` and `trees check`. They decide no result.
    run: Texts = ("sweep",)
    expect: dict[str, tuple[ClaimText, ...]] = Field(default={})

    @property
    def sweeps_forest(self) -> bool:
        is_asked = self.sweep_forest or any(key.startswith("forest.") for key in self.vary)
        return is_asked and not self.sweeps_boost

    @property
    def sweeps_boost(self) -> bool:
        return self.sweep_boost or any(key.startswith("boost.") for key in self.vary)

    @property
    def swept_ensemble(self) -> Ensemble:
        return self.boost if self.sweeps_boost else self.forest if self.sweeps_forest else None

    @property
    def depth_key(self) -> str:
        """The setting whose place the `depths` take."""
        return "boost.max_depth" if self.sweeps_boost else "tree.max_depth"

    @property
    def sweeps_depths(self) -> bool:
        """With `vary`, only if `depths` is given, and `max_depth` is not itself varied."""
        is_given = "depths" in self.model_fields_set and self.depth_key not in self.vary
        return is_given or not self.vary

    @property
    def compared_models(self) -> dict[str, ComparedModel]:
        """Those under `compare`, or else the usual five."""
        return self.compare or {
            "baseline": ComparedModel(baseline=True),
            "pruned": ComparedModel(prune=True),
            "unlimited": ComparedModel(max_depth=None, max_leaf_nodes=None, ccp_alpha=0.0),
            "forest": ComparedModel(n_trees=self.forest.n_trees),
            "boosted": ComparedModel(boost=BoostSettings()),
        }

    @property
    def has_noise(self) -> bool:
        return any(self.vary.get("noise.rate", self.noise.rates))

    @property
    def uses_poisson(self) -> bool:
        """Whether any of its models has that criterion or loss."""
        used = [self.tree.criterion, self.boost.loss]
        used += [*self.vary.get("tree.criterion", ()), *self.vary.get("boost.loss", ())]
        for model in self.compare.values():
            used += [model.criterion, model.own_boost.get("loss")]
        return "poisson" in used

    @property
    def sweep_rows(self) -> int:
        """How many rows `sweep` gives."""
        sizes = {key: len(values) for key, values in self.vary.items()}
        conditions = math.prod(sizes.pop(key, 1) for key in DATA_KEYS) * len(self.noise.rates)
        models = math.prod(sizes.values())
        depths = len(self.depths) if self.sweeps_depths else 1
        return conditions * min(models, self.sample or models) * depths

    def at_cell(self, cell: Mapping[str, Value]) -> Config:
        """The config that has these values, by dotted key, and varies nothing."""
        update: dict[str, Any] = {"vary": {}, "sample": None}
        update |= {"sweep_forest": self.sweeps_forest, "sweep_boost": self.sweeps_boost}
        for key, value in cell.items():
            group, name = key.split(".")
            update[group] = update.get(group, getattr(self, group)).model_copy(update={name: value})
        return self.model_copy(update=update)

    @model_validator(mode="after")
    def _check_grid(self) -> Config:
        if "noise.rate" in self.vary and len(self.noise.rates) > 1:
            cause = "noise.rate is varied, and `noise` lists several rates too"
            raise VaryError("noise.rate", cause, "List the rates in one of the two places.")
        if self.vary and self.sweep_rows > MAX_GRID_ROWS:
            cause = f"the grid has {self.sweep_rows:,} cells, and may have {MAX_GRID_ROWS:,}"
            raise VaryError("", cause, "List fewer values, or try some of them: --sample 50.")
        return self

    @model_validator(mode="after")
    def _check_swept_booster(self) -> Config:
        if self.sweeps_boost and (key := next(filter(is_not_for_boosters, self.vary), None)):
            own = boosters_key(key)
            fix = f"Use {own}." if own else "Sweep one kind of model at a time."
            raise VaryError(key, f"the sweep is of a booster, which has no use for {key}", fix)
        return self

    @model_serializer(mode="wrap")
    def _leave_out_unswept_depths(self, write: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """If they were written, a grid that is read back would sweep them too."""
        return {key: it for key, it in write(self).items() if key != "depths" or self.sweeps_depths}

    @field_validator("run")
    @classmethod
    def _run_each_once(cls, commands: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(commands))

    @field_validator("noise")
    @classmethod
    def _sort_rates(cls, noise: NoiseSettings) -> NoiseSettings:
        """The same rates make the same config, however they were typed."""
        rates = tuple(sorted(set(noise.rates)))
        return noise.model_copy(update={"rate": rates if len(rates) > 1 else rates[0]})
