"""The parts of a sweep's error, against those of models that are fitted one by one."""

import json
from pathlib import Path

import numpy as np
import pytest
from model_helpers import setup_of

import trees
from trees.display.bias_variance import PARTS
from trees.display.figures.scores import draw_result
from trees.experiments.bias_variance import probe_rows
from trees.experiments.refit import refit_row

REPEATS = 4
SWEEPS = {
    "tree": {},
    "pruned": {"tree": {"ccp_alpha": 0.01}, "folds": 2},
    "c4.5": {"tree": {"algorithm": "c4.5"}},
    "forest": {"sweep_forest": True, "forest": {"n_trees": 30, "voting": "majority"}},
    "booster": {"sweep_boost": True, "boost": {"n_trees": 10}},
    "rates": {"noise": {"rate": [0, 0.2]}},
    "clean test rows": {"noise": {"rows": "train"}},
    "grid": {"vary": {"forest.n_trees": [7, 2], "split.train_size": [0.5, 1.0]}},
}


@pytest.mark.parametrize("name", SWEEPS)
def test_the_parts_are_those_of_each_model_fitted_alone(name):
    options = SWEEPS[name] | {"depths": [1, 3, None]}
    result = trees.sweep("apartments", repeats=REPEATS, **options)
    X = probe_rows(setup_of(result.config), 1)
    sells_fast = X[:, 0] <= 6 - 0.07 * (X[:, 1] - 75)
    alone = [trees.sweep("apartments", seed=one.seed, **options) for one in result.repeats]

    for row in result.rows:
        fits = [refit_row(one, row) for one in alone]
        p = np.array([rows.fit(spec).outputs(X, spec.combiner)[:, 1] for rows, spec in fits])
        rate = 0 if name == "clean test rows" else 0.12 if row.noise is None else row.noise
        truth = np.where(sells_fast, 1 - rate, rate)
        variance = p.var(axis=0, ddof=1).mean()
        bias_squared = np.mean((p.mean(axis=0) - truth) ** 2) - variance / REPEATS
        brier = np.mean(truth * (1 - p) ** 2 + (1 - truth) * p**2)
        found = [getattr(row, part) for part in PARTS]
        assert found == pytest.approx([bias_squared, variance, rate * (1 - rate), brier], abs=1e-6)
        assert sum(found[:3]) == pytest.approx(found[3], abs=2e-6)


def test_the_error_is_the_brier_score_that_test_rows_come_to():
    options = {"dataset": {"size": 2_140}, "split": {"test_size": 2_000}}
    result = trees.sweep("apartments", repeats=20, metric="brier", **options)
    errors = [row.probe_error for row in result.rows]
    assert errors == pytest.approx([row.test for row in result.rows], abs=0.005)


def test_the_probe_rows_have_the_columns_that_are_kept():
    one, other = (
        trees.sweep("apartments", repeats=5, depths=[1], dataset={"features": [name]}).rows[0]
        for name in ("distance_km", "area_m2")
    )
    assert one.bias_squared < 0.08 < other.bias_squared < 0.15


@pytest.mark.parametrize(
    ("config", "options"),
    [
        ("iris", {"repeats": 2}),
        ("apartments", {}),
        ("apartments", {"repeats": 2, "depths": "1-201"}),
        ("apartments", {"repeats": 2, "dataset": {"categorical": ["area_m2"]}}),
        (
            "apartments",
            {
                "repeats": 2,
                "criterion": "poisson",
                "dataset": {"target": "area_m2", "features": None},
            },
        ),
    ],
)
def test_other_sweeps_go_without(config, options):
    result = trees.sweep(config, **options)
    assert not any(row.has("probe_error") for row in result.rows)
    assert "bias" not in str(result)


def test_the_table_the_finding_and_the_figure_show_the_parts():
    result = trees.sweep("apartments", repeats=30)
    text, deepest = " ".join(str(result).split()), result.rows[-1]
    assert " ".join(["none", *(f"{getattr(deepest, part):.4f}" for part in PARTS)]) in text
    assert "Their sum is least at depth 3." in text
    lines = {line.get_label(): line.get_ydata() for line in draw_result(result).axes[1].lines}
    for part, (name, _) in PARTS.items():
        assert list(lines[name]) == [getattr(row, part) for row in result.rows]


def test_threads_change_no_byte(trees):
    forest = ["--set", "sweep_forest=true", "--set", "dataset.size=2000", "--repeats", 2]
    for jobs in (1, 3):
        trees("sweep", *forest, "--depths", "2,5", "--jobs", jobs, "-o", f"{jobs}.json")
    assert Path("1.json").read_bytes() == Path("3.json").read_bytes()
    assert json.loads(Path("1.json").read_text())["summary"]["variance"] > 0
