"""Pictures of sweeps that vary something other than depth, and of each experiment's regions."""

import numpy as np
import pytest
from figure_helpers import lines_of
from trees_cli.render.results import draw_curves

import trees as library
from trees.display.curves import curves_of
from trees.display.dimensions import Dimension
from trees.display.figures.canvas import NARROW, WIDE, render
from trees.display.figures.regions import draw_regions, find_regions
from trees.display.figures.scores import draw_result
from trees.display.labels import scale_of
from trees.experiments.refit import load_scored_table

LEAF, CRITERION = "tree.min_samples_leaf", "tree.criterion"


def words(labels):
    return [label.get_text() for label in labels]


def in_terminal(result):
    return "\n".join(line.plain for line in draw_curves(curves_of(result), scale_of(result), 80))


@pytest.mark.parametrize(
    ("values", "positions"),
    [
        ([2, 4, 10], [2, 4, 10]),
        ([1, 10, 100], [0, 1, 2]),
        ([0.0, 0.001, 0.01, 1.0], [0, 1, 2, 3]),
        ([8, "sqrt", None], [0, 1, 2]),
        ([1, 1.0], [0, 1]),
    ],
)
def test_only_numbers_of_one_kind_are_drawn_to_scale(values, positions):
    assert Dimension("forest.max_features", values).positions == positions


def test_noise_at_one_depth_is_a_curve():
    result = library.sweep(noise=[0, 0.1, 0.2], depths=[3], folds=3)
    (axes,) = draw_result(result).axes
    assert axes.get_xlabel() == "noise" and words(axes.get_xticklabels()) == ["0%", "10%", "20%"]
    assert lines_of(axes)["test"] == [row.test for row in result.rows]
    assert "20%  noise" in in_terminal(result) and "★" not in in_terminal(result)


def test_names_keep_their_order_and_the_recommended_one_is_marked():
    result = library.sweep(
        "iris", vary={"forest.max_features": ["all", 1, "sqrt"]}, n_trees=9, depths=[4]
    )
    (axes,) = draw_result(result).axes
    assert words(axes.get_xticklabels()) == ["all", "1", "sqrt"]
    chosen = result.recommended.settings["forest.max_features"]
    assert f"recommended: max_features {chosen}" in words(axes.texts)


def test_numbers_rise_however_they_were_listed():
    result = library.sweep(vary={LEAF: [9, 1, 4]}, depths=[8])
    tests = {row.settings[LEAF]: row.test for row in result.rows}
    assert lines_of(draw_result(result).axes[0])["test"] == [tests[1], tests[4], tests[9]]


def test_a_learning_curve_has_its_sizes_across_and_shows_train_and_test():
    result = library.sweep(vary={LEAF: [1, 5], "split.train_size": [0.5, 1.0]}, depths=[4], folds=3)
    panels = draw_result(result).axes
    assert [axes.get_title() for axes in panels] == ["Train", "Test"]
    assert words(panels[0].get_xticklabels()) == ["50%", "100%"]


def test_a_third_dimension_makes_panels_and_no_line_mixes_cells():
    result = library.sweep(vary={LEAF: [1, 5], CRITERION: ["gini", "entropy"]}, depths=[2, 6])
    last = draw_result(result).axes[-1]
    assert last.get_title() == "Test · depth 6"
    rows = [row for row in result.rows if (row.depth, row.settings[CRITERION]) == (6, "entropy")]
    assert lines_of(last)["criterion entropy, depth 6"] == [row.test for row in rows]
    assert "criterion entropy, depth 6" in in_terminal(result)


@pytest.mark.parametrize("sample", [None, 7])
def test_many_lines_make_a_heat_map_of_the_cells_that_were_run(sample):
    result = library.sweep(vary={LEAF: [1, 3, 9]}, depths="1-8", folds=3, sample=sample)
    test = draw_result(result).axes[1]
    shown = np.ma.masked_invalid(test.collections[0].get_array()).compressed()
    assert sorted(shown) == sorted(row.test for row in result.rows)
    assert test.get_xlabel() == "min_samples_leaf" and len(test.patches) == 1
    assert "★ recommended" in in_terminal(result)
    assert render(lambda: draw_result(result, NARROW), "svg")


@pytest.mark.parametrize(
    ("command", "options", "count"),
    [
        ("prune", {}, 2),
        ("forest", {"n_trees": 5}, 1),
        ("compare", {"n_trees": 5}, 6),
        ("sweep", {"noise": [0, 0.2], "depths": [3]}, 2),
        ("sweep", {"vary": {"split.train_size": [0.3, 1.0], LEAF: [1, 9]}, "depths": [5]}, 4),
        ("sweep", {"vary": {LEAF: [1, 3, 9]}, "depths": "1-6", "folds": 3}, 9),
    ],
)
def test_regions_are_of_the_models_that_the_experiment_scored(command, options, count):
    result = getattr(library, command)(**options)
    panels = find_regions(result, load_scored_table(result))
    drawn = [(round(one.scores["train"], 5), round(one.scores["test"], 5)) for one in panels]
    scored = {id(row): (round(row.train, 5), round(row.test, 5)) for row in result.rows}
    assert len(panels) == count and set(drawn) <= set(scored.values())
    assert not result.recommended or scored[id(result.recommended)] in drawn
    assert render(lambda: draw_regions(result, panels, WIDE), "svg")
