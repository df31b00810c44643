"""`trees fit` and `trees.fit`: which model the options ask for, and its fit on all the rows."""

import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from .config.experiment import Config, Ensemble, boosters_key, is_not_for_boosters
from .config.load import LoadedConfig, Source, load_config, source_and_frame
from .config.merge import read_overrides
from .config.model import ForestSettings, TreeSettings
from .config.overrides import expand
from .config.paths import IN_MEMORY, data_files, shortest_way
from .data.dataset import Dataset
from .data.load import load_dataset
from .errors import Choice, TreesError, TreesWarning
from .experiments.fit import as_holdout, fit_spec, measure_coverage, training_set
from .experiments.kinds import find_experiment
from .experiments.kinds.compare import entry_spec
from .experiments.refit import config_of_row
from .experiments.splits import Holdout
from .files import exists
from .models.model import Model
from .models.quantiles import read_levels
from .models.spec import ForestSpec, ModelSpec, spec_of
from .models.textbook import criterion_notices
from .results.document import ROW_KEYS, Result, Row
from .results.files import find_damage, read_result
from .shell import assignment
from .text import listed, quoted

_KINDS = ("tree", "forest", "boost")
# The settings that a row of the results has decided.
_MODEL_GROUPS = (*_KINDS, "compare", "vary", "sample", "depths", "sweep_forest", "sweep_boost")
# With any of these, the threshold of that row no longer holds.
_THRESHOLD_KEYS = ("threshold", "costs", "metric", "dataset.positive")


@dataclass(frozen=True)
class Request:
    """What `fit` was told, beside the settings."""

    config: Source
    load: Callable[[Any], LoadedConfig]  # lays the options over a config
    keys: Collection[str]  # the settings that those options name, by dotted key
    best: Result | str | PathLike[str] | None = None
    model: str | None = None
    forest: bool = False
    tree: bool = False
    quantiles: str | float | Iterable[float] | None = None
    boost: bool = False

    def keys_in(self, *groups: str) -> list[str]:
        return sorted(key for key in self.keys if key.partition(".")[0] in groups)


class Fitted(NamedTuple):
    model: Model
    spec: ModelSpec
    rows: int


class _Listed(NamedTuple):
    """A model that a config lists. Only an entry of `compare` has a name."""

    name: str | None
    tree: TreeSettings
    ensemble: Ensemble

    @property
    def is_forest(self) -> bool:
        return isinstance(self.ensemble, ForestSettings)


@dataclass
class Recipe:
    """A request that has been checked. No data is read until `read`."""

    loaded: LoadedConfig
    levels: tuple[float, ...]
    noisy: bool
    # A model may choose a setting by cross-validation, and so needs the rows.
    spec: tuple[TreeSettings, Ensemble] | Callable[[Holdout], ModelSpec]
    choice: str = ""  # which row or entry it is, in words
    scored: Result | None = None  # under `--best`
    threshold: float | None = None  # that `scored` chose
    remarks: list[str] = field(default_factory=list)

    def read(self, frame: object = None) -> Dataset:
        config = self.loaded.config
        return load_dataset(config.dataset, config.split, config.seed, frame)

    def notices(self, data: Dataset) -> Iterator[str]:
        """The first only says what was read."""
        yield from data.reading.lines()
        yield from self.remarks
        if not callable(self.spec):
            yield from criterion_notices([self.spec[0]])
        if self.scored and self.scored.data.sha256 != data.sha256:
            yield (
                "The data has changed since these results were written. The model has their "
                "settings, but their scores may not hold for it."
            )
        rates = self.loaded.config.noise.rates
        if any(rates) and not (self.noisy or data.generated):
            yield "Trained without the config's noise, which only --noise adds to a saved model."
        elif len(rates) == 1 and rates[0]:
            yield f"Trained with {100 * rates[0]:g}% of the targets changed, as noise."

    def fit(self, data: Dataset, jobs: int | None) -> Fitted:
        config = self.loaded.config
        if self.threshold is not None:
            config = config.model_copy(update={"threshold": self.threshold})
        training = training_set(config, data, noisy=self.noisy, jobs=jobs)
        if callable(self.spec):
            spec = self.spec(as_holdout(config, data, training, jobs))
        else:
            spec = spec_of(*self.spec, training.n_classes)
        if self.levels and not isinstance(spec, ForestSpec):
            raise TreesError(
                f"Quantiles need a forest, but the chosen model is a {spec.noun}.",
                "Leave out --quantiles or choose a forest.",
            )
        model = fit_spec(spec, config, data, training, self.levels, jobs)
        if self.levels:
            coverage = measure_coverage(spec, config, data, self.levels, self.noisy, jobs)
            model = replace(model, coverage=coverage)
        return Fitted(model, spec, len(data.y) - data.given_test_rows)


def fit(
    config: Source = None,
    *,
    data: object = None,
    best: Result | str | PathLike[str] | None = None,
    model: str | None = None,
    forest: bool | Mapping[str, Any] = False,
    tree: bool | Mapping[str, Any] = False,
    boost: bool | Mapping[str, Any] = False,
    quantiles: str | float | Iterable[float] | None = None,
    jobs: int | None = None,
    set: dict[str, Any] | None = None,
    **options: Any,
) -> Model:
    """Fit a tree, a forest or a booster on all rows. No file is written until its `save`.

    `config`, `data`, `target`, `set` and the other settings are as for `trees.sweep`. `n_trees` or
    `forest=True` asks for a forest, `boost=True` for a booster, and `model` for an entry of the
    config's `compare`. `best` is a result or a results file, whose recommended row is fitted.
    The model has its `threshold` and, with `quantiles`, their `coverage` on the test rows.
    """
    advice = "Give it by name: trees.fit(data=table, target=COLUMN), or trees.fit(best=result)."
    options["data"], frame = source_and_frame(config, data, advice)
    # Each is a flag, as in the command, or a group of settings, as in the experiments.
    groups = {"forest": forest, "tree": tree, "boost": boost}
    options |= {name: it for name, it in groups.items() if not isinstance(it, bool)}
    names = [*(name for name, it in options.items() if it is not None), *(set or ())]
    command = reading_command(boost is True, names)
    overrides = expand(command, options) | (set or {})
    keys = [".".join(map(str, one.key)) for one in read_overrides(overrides)]
    load = partial(load_config, overrides=overrides, command=command)
    flags = {name: it is True for name, it in groups.items()}
    flags["boost"] |= boost == {}
    recipe = plan(Request(config, load, keys, best, model, quantiles=quantiles, **flags))
    table = recipe.read(frame)
    fitted = recipe.fit(table, jobs)
    for notice in list(recipe.notices(table))[1:]:
        warnings.warn(notice, TreesWarning, stacklevel=2)
    return fitted.model


def reading_command(boost: bool, names: Iterable[str]) -> str:
    """The command whose meaning the options take: `boost`, if any of them asks for a booster."""
    asks = any(name.partition(".")[0] in ("boost", "learning_rate") for name in names)
    return "boost" if boost or asks else "fit"


def plan(request: Request) -> Recipe:
    """Refuses what can be refused before a large table is read."""
    levels = () if request.quantiles is None else sorted(set(read_levels(request.quantiles)))
    recipe = partial(Recipe, levels=tuple(levels), noisy=bool(request.keys_in("noise")))
    _check_one_choice(request)
    if request.best is not None:
        return _plan_best(request, request.best, recipe)

    loaded = request.load(request.config)
    config, name, remarks = loaded.config, request.model, []
    as_forest = bool(request.forest or levels or request.keys_in("forest"))
    as_booster = bool(request.boost or request.keys_in("boost"))
    ensemble: Ensemble = config.boost if as_booster else config.forest if as_forest else None
    if name is None and not (ensemble or request.tree) and (models := _only_ensembles(config)):
        name, ensemble = _the_one_ensemble(models)
        kind = "forests" if isinstance(ensemble, ForestSettings) else "boosters"
        remarks.append(f"The config lists only {kind}, so this is one. --tree fits one tree.")
        if kind == "boosters":
            _check_booster_takes(request.keys)
    if config.vary:
        remarks.append(
            f"The config varies {listed(list(config.vary))}, but fit tries none of those values. "
            "To fit the best, run `trees sweep` with --folds 5, and give its results to --best."
        )
    if name is None:
        return recipe(loaded, spec=(config.tree, ensemble), remarks=remarks)
    _check_name(name, config.compared_models)
    _check_entry_takes(request.keys_in(*_KINDS), name, config)
    choice = f"compare's model {quoted(name)}"
    return recipe(loaded, spec=partial(entry_spec, config, name), choice=choice, remarks=remarks)


def _check_booster_takes(keys: Iterable[str]) -> None:
    if key := next(filter(is_not_for_boosters, keys), None):
        cause = f"The config lists only boosters, which have no use for {key}."
        raise TreesError(cause, "Add --boost to change the booster, or --tree to fit one tree.")


def _check_one_choice(request: Request) -> None:
    given = {
        "--best": request.best is not None,
        "--model": request.model is not None and request.best is None,  # else it names a row
        "--forest": request.forest,
        "--tree": request.tree,
        "--boost": request.boost,
    }
    flags = [flag for flag, is_given in given.items() if is_given]
    if len(flags) > 1:
        cause = f"{flags[0]} and {flags[1]} each say which model to fit."
        raise TreesError(cause, f"Leave out {flags[1]}.")
    for_forest = request.keys_in("forest") + ["--quantiles"] * (request.quantiles is not None)
    if request.tree and for_forest:
        raise TreesError(
            f"--tree fits one tree, but {for_forest[0]} is for a forest.", "Leave out one of them."
        )
    for_booster = request.keys_in("boost")
    if for_booster and (request.tree or request.forest):
        cause = f"{flags[0]} fits no booster, but {for_booster[0]} is for one."
        raise TreesError(cause, "Leave out one of them.")
    if request.quantiles is not None and (request.boost or for_booster):
        raise TreesError(
            "--quantiles is for a forest.",
            "Leave it out. "
            "A booster fits one level: --set boost.loss=quantile --set boost.quantile=0.9.",
        )


def _plan_best(request: Request, best: object, recipe: Callable[..., Recipe]) -> Recipe:
    if request.config is not None:
        raise TreesError(
            "--best takes its settings from the results, so it takes no config.",
            "Leave out the config.",
        )
    if keys := request.keys_in(*_MODEL_GROUPS):
        raise TreesError(
            f"--best takes the model's settings from the results, so it cannot set {listed(keys)}.",
            "Leave that out, or give the config in place of --best.",
        )
    result, name = _read_best(best)
    row = _choose_row(result, name, request.model)
    loaded = request.load(config_of_row(result, row))
    config, target = loaded.config, result.data.target
    if "dataset.target" in request.keys and target not in ("", config.dataset.target):
        raise TreesError(
            f"The scores of {name} are for the target {target}, and not {config.dataset.target}.",
            "Leave out --target.",
        )
    if "dataset.source" not in request.keys:
        _check_data_is_there(config, name)
    spec = partial(find_experiment(result.command).row_spec, result, row, config)
    choice = f"{_describe(row)}, from {name}"
    keeps = not any(key.startswith(_THRESHOLD_KEYS) for key in request.keys)
    threshold = row.threshold if keeps and config.threshold in (None, "auto") else None
    return recipe(loaded, spec=spec, choice=choice, scored=result, threshold=threshold)


def _read_best(best: object) -> tuple[Result, str]:
    """The results, and what to call them."""
    if isinstance(best, Result):
        return best, "the result"
    if not isinstance(best, str | PathLike):
        raise TreesError(
            f"best is a result or a results file, but was given a {type(best).__name__}.",
            "Give what an experiment returned, as in best=trees.prune(...).",
        )
    result = read_result(Path(best))
    if damage := find_damage(result):
        raise TreesError(f"{best} is damaged: {damage}.", "Run its experiment again.")
    return result, str(best)


def _choose_row(result: Result, name: str, model: str | None) -> Row:
    if model is not None:
        if not (rows := {row.model: row for row in result.rows if row.model is not None}):
            raise TreesError(
                f"--model names a model of compare, but {name} is from {result.command}.",
                "Leave out --model.",
            )
        _check_name(model, rows)
        return rows[model]
    if row := find_experiment(result.command).row_to_fit(result):
        return row
    by_name = " Or choose yourself, with --model NAME." * any(row.model for row in result.rows)
    raise TreesError(
        f"No row of {name} is recommended: it has no cross-validation, and test rows never choose.",
        f"Run the same {result.command} with --folds 5, and fit from its results.{by_name}",
    )


def _describe(row: Row) -> str:
    fields = {key: getattr(row, key) for key in ("noise", *ROW_KEYS) if row.has(key)}
    fields |= fields.pop("settings", None) or {}
    if row.alpha is not None:
        fields["alpha"] = float(f"{row.alpha:.3g}")
    return ", ".join(assignment(key, "none" if it is None else it) for key, it in fields.items())


def _check_data_is_there(config: Config, name: str) -> None:
    if config.dataset.source == IN_MEMORY:
        raise TreesError(
            f"The table of {name} was in memory, and results do not keep it.",
            "Give it again with --data TABLE.",
        )
    source = Path(config.dataset.source)
    if source in data_files(config) and not exists(source):
        raise TreesError(
            f"The data of {name} is no longer at {shortest_way(source)}.",
            "Say where it is with --data FILE.",
        )


def _check_name(name: str, known: Collection[str]) -> None:
    if name not in known:
        raise TreesError(
            f"compare has no model {quoted(str(name))}.",
            f"Its models are {', '.join(map(quoted, known))}.",
        )


def _check_entry_takes(keys: list[str], name: str, config: Config) -> None:
    """Refuse an option that this entry of `compare` would ignore, or that it sets itself."""
    entry = config.compared_models[name]
    tree, ensemble = entry.resolve(config)
    for key in keys:
        group, _, setting = key.partition(".")
        own = tree if group == "tree" else ensemble
        is_foreign = is_not_for_boosters(key) if entry.boost else group == "boost" or own is None
        if entry.baseline or is_foreign or (entry.prune and setting == "ccp_alpha"):
            instead = boosters_key(key) if entry.boost else None
            fix = f"Leave it out, or set {instead}." if instead else "Leave it out."
            raise TreesError(f"The model {quoted(name)} has no use for {key}.", fix)
        wanted = getattr(getattr(config, group), setting, None)
        if getattr(own, setting, None) != wanted:
            inner = key if group == "boost" else setting
            change = Choice("To change the model", {f"compare.{name}.{inner}": wanted})
            raise TreesError(
                f"The model {quoted(name)} sets its own {setting}.",
                f"Leave out the option that sets {key}.",
                *[change] * bool(config.compare),
            )


def _only_ensembles(config: Config) -> list[_Listed]:
    """The forests and boosters of a config that is about nothing else."""
    entries = [
        _Listed(name, *model.resolve(config))
        for name, model in config.compare.items()
        if not model.baseline
    ]
    if not all(entry.ensemble for entry in entries):
        entries = []
    own: dict[str, Ensemble] = {"forest": config.forest, "boost": config.boost}
    # Under `run`, any other command is about trees, unless `compare` shows otherwise.
    run = config.run if entries or set(config.run) <= set(own) else ()
    ensembles = [it for command, it in own.items() if command in run or it is config.swept_ensemble]
    return entries + [_Listed(None, config.tree, ensemble) for ensemble in ensembles]


def _the_one_ensemble(models: list[_Listed]) -> tuple[str | None, Ensemble]:
    first = models[0]
    if all((one.tree, one.ensemble) == (first.tree, first.ensemble) for one in models):
        return first.name, first.ensemble
    names = " or ".join(quoted(one.name) for one in models if one.name is not None)
    ways = [f"{names} with --model NAME"] * bool(names) + [
        f"the config's own {'forest with --forest' if one.is_forest else 'booster with --boost'}"
        for one in models
        if one.name is None
    ]
    kinds = "forests" if all(one.is_forest for one in models) else "models"
    raise TreesError(
        f"The config lists several {kinds} and no tree, so it is not clear which to fit.",
        f"Choose {', or '.join(ways)}. For one tree, add --tree.",
    )
