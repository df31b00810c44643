"""Fitting and predicting with forests, beside every peer, on every table."""

import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from .peers import LIBRARIES, Unsupported, ours, scikit_learn
from .tables import Case
from .timing import best_in_turns, duration, geometric_mean, markdown, timed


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


def lead(times: dict[str, float]) -> float:
    """How many times as fast we are as the fastest peer."""
    return min(seconds for name, seconds in times.items() if name != "trees") / times["trees"]


def race(case: Case) -> Race:
    outcome = Race(
        case.name, f"{len(case.train):,} × {case.X.shape[1]}, {case.n_trees}", bool(case.levels)
    )
    entrants, models = {}, {}
    for library, prepare in LIBRARIES.items():
        with suppress(Unsupported):
            entrant = prepare(case)
            outcome.fit[library], model = timed(entrant.fit)
            entrants[library] = entrant
            outcome.first_predict[library], predicted = timed(partial(entrant.predict, model))
            outcome.score[library], models[library] = case.score(predicted), model
    quick = {name: entrants[name].fit for name, seconds in outcome.fit.items() if seconds < 3}
    outcome.fit |= best_in_turns(quick, rounds=3)
    predictions = {name: partial(entrants[name].predict, model) for name, model in models.items()}
    outcome.predict = best_in_turns(predictions, rounds=5)
    print(
        f"{case.name}: fit {lead(outcome.fit):.1f}×, predict {lead(outcome.predict):.1f}×",
        file=sys.stderr,
    )
    return outcome


def compare_forests(cases: Iterable[Case], chart: Path | None) -> str:
    races = [race(case) for case in cases]
    if chart:
        _draw(races, chart)

    def cell(times: dict[str, float], library: str, score: float | None = None) -> str:
        text = duration(times[library]) if library in times else "–"
        return text if score is None else f"{text} ({score:.3f})"

    numeric, text = ([one for one in races if one.has_text == wanted] for wanted in (False, True))
    summary = [
        _summarise("fit", races, lambda one: lead(one.fit)),
        _summarise(
            "fit, against scikit-learn",
            races,
            lambda one: one.fit["scikit-learn"] / one.fit["trees"],
        ),
        _summarise("predict", races, lambda one: lead(one.predict)),
        _summarise("predict, numbers only", numeric, lambda one: lead(one.predict)),
        _summarise("predict, with text columns", text, lambda one: lead(one.predict)),
        _summarise("a model's first predict", races, lambda one: lead(one.first_predict)),
    ]
    fits = [
        [
            one.name,
            one.shape,
            *(cell(one.fit, name, one.score.get(name)) for name in LIBRARIES),
            f"{lead(one.fit):.1f}×",
        ]
        for one in races
    ]
    predictions = [
        [
            one.name,
            *(cell(one.predict, name) for name in LIBRARIES),
            f"{lead(one.predict):.1f}×",
            f"{lead(one.first_predict):.1f}×",
        ]
        for one in races
    ]
    return "\n\n".join(
        [
            markdown(["lead over the fastest peer", "tables", "geometric mean", "worst"], summary),
            markdown(["fit (test score)", "rows × columns, trees", *LIBRARIES, "lead"], fits),
            markdown(["predict", *LIBRARIES, "lead", "lead at first predict"], predictions),
        ]
    )


def _summarise(name: str, races: list[Race], ratio: Callable[[Race], float]) -> list[object]:
    worst = min(races, key=ratio)
    mean = geometric_mean(map(ratio, races))
    return [name, len(races), f"{mean:.1f}×", f"{ratio(worst):.1f}× ({worst.name})"]


def compare_scores(cases: Iterable[Case]) -> str:
    """On the tables with text columns: our sets of levels, against ordinal codes."""
    rows = []
    for case in cases:
        if case.levels:
            splits = [replace(case, seed=seed) for seed in range(5)]
            us, them = (
                np.mean(
                    [
                        split.score((entrant := library(split)).predict(entrant.fit()))
                        for split in splits
                    ]
                )
                for library in (ours, scikit_learn)
            )
            rows.append([case.name, f"{us:.4f}", f"{them:.4f}", f"{us - them:+.4f}"])
    return markdown(["mean of 5 splits", "trees", "scikit-learn", "difference"], rows)


def _draw(races: list[Race], path: Path) -> None:
    races = sorted(races, key=lambda one: lead(one.fit))
    figure = Figure(figsize=(8, 0.9 + 0.2 * len(races)), layout="constrained")
    for axes, stage in zip(figure.subplots(1, 2, sharey=True), ("fit", "predict"), strict=True):
        leads = [lead(getattr(one, stage)) for one in races]
        bars = axes.barh([one.name for one in races], leads, color="#0072B2")
        axes.bar_label(bars, fmt="%.1f×", padding=3, fontsize=8)
        axes.axvline(1, color="#D55E00", linewidth=1)
        axes.set_title(f"{stage}: {geometric_mean(leads):.1f}× the fastest peer", loc="left")
        axes.set_xticks([1], ["fastest peer"], color="#D55E00")
        axes.margins(x=0.12, y=0.01)
        axes.tick_params(length=0, labelsize=9)
        axes.spines[:].set_visible(False)
    figure.savefig(path, dpi=130)
