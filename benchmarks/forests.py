"""Fitting and predicting with forests, beside every peer, on every table."""

import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from trees.arrays import Array, Floats

from .peers import LIBRARIES, Entrant, Unsupported, ours, scikit_learn
from .tables import Case, numbers
from .timing import PAUSE, best_in_turns, best_time, duration, geometric_mean, markdown, timed

_MOST_ROWS_TO_SCORE, _SPLITS = 10_000, 20
_MORE_FITS, _QUICK_FIT = 4, 3  # for each library whose fit takes under so many seconds


@dataclass
class Race:
    """Seconds and test scores by library. One that cannot do the case is absent."""

    name: str
    shape: str
    has_text: bool
    fit: dict[str, float] = field(default_factory=dict)
    first_predict: dict[str, float] = field(default_factory=dict)
    predict: dict[str, float] = field(default_factory=dict)
    score: dict[str, float] = field(default_factory=dict)

    def fit_cell(self, library: str) -> str:
        score = f" ({self.score[library]:.3f})" if library in self.score else ""
        return _cell(self.fit, library) + score


def _cell(times: dict[str, float], library: str) -> str:
    return duration(times[library]) if library in times else "–"


def lead(times: dict[str, float]) -> float:
    """How many times as fast we are as the fastest peer."""
    return min(seconds for name, seconds in times.items() if name != "trees") / times["trees"]


def race(case: Case, libraries: Mapping[str, Callable[[Case], Entrant]] = LIBRARIES) -> Race:
    outcome = Race(
        case.name, f"{len(case.train):,} × {case.X.shape[1]}, {case.n_trees}", bool(case.levels)
    )
    entrants, models, fits, firsts = {}, {}, defaultdict(list), defaultdict(list)

    def take_turn(library: str) -> Array:
        time.sleep(PAUSE)
        seconds, models[library] = timed(entrants[library].fit)
        first, predicted = timed(partial(entrants[library].predict, models[library]))
        fits[library].append(seconds)
        firsts[library].append(first)
        return predicted

    for library, prepare in libraries.items():
        with suppress(Unsupported):
            entrants[library] = prepare(case)
            outcome.score[library] = case.score(take_turn(library))
    for _ in range(_MORE_FITS):
        for library in [name for name in outcome.score if min(fits[name]) < _QUICK_FIT]:
            take_turn(library)
            if fits[library][-1] < PAUSE:
                fits[library].append(best_time(entrants[library].fit, budget=PAUSE))
    outcome.fit = {name: min(fits[name]) for name in outcome.score}
    outcome.first_predict = {name: statistics.median(firsts[name]) for name in outcome.score}
    predictions = {name: partial(entrants[name].predict, models[name]) for name in outcome.score}
    outcome.predict = best_in_turns(predictions, rounds=5)
    print(
        f"{case.name}: fit {lead(outcome.fit):.1f}×, first {lead(outcome.first_predict):.1f}×",
        file=sys.stderr,
    )
    return outcome


def compare_forests(cases: Iterable[Case], chart: Path | None) -> str:
    races = [race(case) for case in cases]
    if chart:
        _draw(races, chart)

    summary = [
        summarise("fit", races, lambda one: lead(one.fit)),
        summarise("a fresh model's first prediction", races, lambda one: lead(one.first_predict)),
        summarise("later predictions", races, lambda one: lead(one.predict)),
        summarise(
            "fit, against scikit-learn",
            races,
            lambda one: one.fit["scikit-learn"] / one.fit["trees"],
        ),
    ]
    fits = [
        [
            one.name,
            one.shape,
            *map(one.fit_cell, LIBRARIES),
            f"{lead(one.fit):.1f}×",
        ]
        for one in races
    ]
    predictions = [
        [
            one.name,
            *(_cell(one.first_predict, name) for name in LIBRARIES),
            f"{lead(one.first_predict):.1f}×",
            f"{lead(one.predict):.1f}×",
        ]
        for one in races
    ]
    return "\n\n".join(
        [
            markdown(["lead over the fastest peer", "tables", "geometric mean", "worst"], summary),
            markdown(["fit (test score)", "rows × columns, trees", *LIBRARIES, "lead"], fits),
            markdown(["first prediction", *LIBRARIES, "lead", "lead at later ones"], predictions),
        ]
    )


def summarise(name: str, races: list[Race], ratio: Callable[[Race], float]) -> list[object]:
    """Without the tables that oneDAL cannot do, since those flatter us."""
    races = [one for one in races if "oneDAL" in one.fit]
    worst = min(races, key=ratio)
    mean = geometric_mean(map(ratio, races))
    return [name, len(races), f"{mean:.1f}×", f"{ratio(worst):.1f}× ({worst.name})"]


def compare_scores(cases: Iterable[Case]) -> str:
    """Our test scores beside scikit-learn's on ordinal codes, over the same random splits."""
    rows, gains = [], {}
    for case in map(_shortened, chain(cases, _long_columns())):
        splits = [replace(case, seed=seed) for seed in range(_SPLITS)]
        us, them = _score_each(ours, splits), _score_each(scikit_learn, splits)
        error = np.std(us - them, ddof=1) / np.sqrt(len(splits))
        sorted_text = "–"
        if case.levels:
            ordered = _score_each(partial(ours, text_splits="ordered"), splits).mean()
            sorted_text, gains[case.name] = f"{ordered:.4f}", us.mean() - ordered
        scores = f"{us.mean():.4f}", sorted_text, f"{them.mean():.4f}"
        rows.append([case.name, *scores, f"{np.mean(us - them):+.4f} ± {error:.4f}"])
        print(*rows[-1], file=sys.stderr)
    header = ["table", "trees", "with sorted text", "scikit-learn", "lead ± its error"]
    worst = min(gains, key=gains.__getitem__)
    return (
        f"{markdown(header, rows)}\n\nOn the {len(gains)} tables with text, the default scores "
        f"{np.mean(list(gains.values())):+.4f} over sorted text on average, and "
        f"{gains[worst]:+.4f} at worst ({worst})."
    )


def _score_each(library: Callable[[Case], Entrant], splits: list[Case]) -> Floats:
    entrants = zip(splits, map(library, splits), strict=True)
    return np.array([split.score(entrant.predict(entrant.fit())) for split, entrant in entrants])


def _shortened(case: Case) -> Case:
    rows = np.random.RandomState(0).permutation(len(case.y))[:_MOST_ROWS_TO_SCORE]
    weight = None if case.weight is None else case.weight[rows]
    return replace(case, X=case.X[rows], y=case.y[rows], weight=weight)


def _long_columns() -> Iterator[Case]:
    """Five columns of numbers, and one of text whose levels shift the target or do not."""
    for count, use in product((50, 500, 5_000), ("informative", "useless")):
        random, (X, y) = np.random.RandomState(count), numbers(_MOST_ROWS_TO_SCORE, 6)
        chances = random.permutation(1 / (np.arange(count) + count / 50))  # most levels are rare
        X[:, 5] = codes = random.choice(count, len(y), p=chances / chances.sum())
        y += 3 * random.randn(len(y)) + 4 * random.randn(count)[codes] * (use == "informative")
        levels = {5: tuple(f"level {code:04}" for code in range(count))}
        for task, target in ("regression", y), ("two classes", (y > np.median(y)).astype(int)):
            yield Case(f"{count:,} {use} levels, {task}", X, target, n_trees=40, levels=levels)


def _draw(races: list[Race], path: Path) -> None:
    races = sorted((one for one in races if "oneDAL" in one.fit), key=lambda one: lead(one.fit))
    figure = Figure(figsize=(8, 0.9 + 0.2 * len(races)), layout="constrained")
    titles = {"fit": "fit", "first_predict": "first prediction"}
    for axes, stage in zip(figure.subplots(1, 2, sharey=True), titles, strict=True):
        leads = [lead(getattr(one, stage)) for one in races]
        bars = axes.barh([one.name for one in races], leads, color="#0072B2")
        axes.bar_label(bars, fmt="%.1f×", padding=3, fontsize=8)
        axes.axvline(1, color="#D55E00", linewidth=1)
        axes.set_title(
            f"{titles[stage]}: {geometric_mean(leads):.1f}× the fastest peer", loc="left"
        )
        axes.set_xticks([1], ["fastest peer"], color="#D55E00")
        axes.margins(x=0.12, y=0.01)
        axes.tick_params(length=0, labelsize=9)
        axes.spines[:].set_visible(False)
    figure.savefig(path, dpi=130)
