"""--plot and --regions."""

import matplotlib
import numpy as np
import pytest
from figure_helpers import lines_of, texts_in

import trees as library
from trees.config.load import load_config
from trees.display.figures.canvas import NARROW, WIDE, render
from trees.display.figures.regions import draw_regions, find_regions
from trees.display.figures.scores import draw_result
from trees.experiments.refit import load_scored_table
from trees.export.figures import save_plot

SMALL = ["--set", "forest.n_trees=5"]


def regions_of(result):
    return find_regions(result, load_scored_table(result))


def test_the_curves_are_the_tables_scores():
    result = library.forest("iris", n_trees=10)
    lines = lines_of(draw_result(result).axes[0])
    for name, column in {
        "train": "train",
        "out of bag": "oob",
        "average tree": "mean_tree_test",
    }.items():
        assert lines[name] == [getattr(row, column) for row in result.rows]


def test_each_noise_rate_has_a_line():
    result = library.sweep(noise=[0, 0.12, 0.3])
    lines = lines_of(draw_result(result).axes[1])
    assert list(lines) == ["0% noise", "12% noise", "30% noise"]
    assert lines["30% noise"] == [row.test for row in result.rows if row.noise == 0.3]


def test_repeats_show_their_spread_and_folds_the_recommended_depth(tmp_path):
    result = library.sweep(repeats=5, folds=3)
    band = draw_result(result).axes[0].collections[-1].get_paths()[0].vertices[:, 1]
    assert band.min() == min(row.test - row.test_sd for row in result.rows)
    save_plot(result, tmp_path / "sweep.svg")
    assert f"recommended: depth {result.recommended.depth}" in texts_in(tmp_path / "sweep.svg")


def test_the_comparison_shows_the_leaders_paired_leads():
    result = library.compare("iris", n_trees=5, repeats=4)
    pairs = result.verdict.pairs
    leads = [x for line in draw_result(result).axes[1].lines[1:] for x in line.get_xdata()]
    assert sorted(leads) == sorted(pair.lead for pair in pairs if pair.better == pairs[0].better)


@pytest.mark.parametrize(
    ("command", "ending", "start"),
    [
        ("sweep", "png", b"\x89PNG"),
        ("forest", "pdf", b"%PDF"),
        ("prune", "SVG", b"<?xml"),
        ("compare", "svg", b"<?xml"),
    ],
)
def test_every_experiment_plots_the_same_bytes_whatever_the_users_style(
    trees, tmp_path, command, ending, start
):
    assert trees(command, "iris", *SMALL, "--plot", f"a.{ending}").status == 0
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        trees(command, "iris", *SMALL, "--plot", f"b.{ending}")
    content = (tmp_path / f"a.{ending}").read_bytes()
    assert content.startswith(start) and content == (tmp_path / f"b.{ending}").read_bytes()


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_one_depth_and_undefined_scores_still_plot(width):
    table = {"x": np.arange(12.0) % 5, "y": [1.5] * 11 + [2.5]}
    for result in (
        library.sweep("iris", depths=[2]),
        library.prune(data=table, target="y", task="regression"),
    ):
        assert render(lambda result=result: draw_result(result, width), "svg").startswith(b"<?xml")


def test_names_come_out_as_typed(trees, tmp_path, awkward_table):
    features = "dataset.features=['cost $ per $', 'back\\']"
    trees("sweep", *awkward_table, *SMALL, "--set", features, "--regions", "regions.svg")
    assert {"cost $ per $", "back\\", "<b>&amp;$x$"} <= set(texts_in(tmp_path / "regions.svg"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--plot", "curve.jpg"], ".png, .svg, .pdf"),
        (["--plot", "same.png", "--regions", "same.png"], "would overwrite"),
        (["boston", "--regions", "regions.png"], "exactly two features"),
    ],
)
def test_an_impossible_figure_is_refused_before_the_work(trees, tmp_path, arguments, message):
    status, _, err = trees("sweep", *arguments)
    assert status == 2 and message in err and not list(tmp_path.iterdir())


def test_a_failed_plot_does_not_cost_the_results(trees, tmp_path, monkeypatch):
    monkeypatch.setattr("trees.export.figures.draw_result", lambda _: 1 / 0)
    status, _, err = trees("sweep", "-o", "kept.json", "--plot", "curve.png")
    assert status == 2 and "Could not draw curve.png" in err and "only the figure is missing" in err
    assert [path.name for path in tmp_path.iterdir()] == ["kept.json"]


def test_regions_are_those_of_the_scored_models_with_the_flipped_labels_ringed():
    sweep = library.sweep(load_config("apartments", {"forest.n_trees": 5}).config)
    panels = regions_of(sweep)
    scored = [*sweep.rows, library.forest(n_trees=5).rows[-1]]
    assert [panel.scores["test"] for panel in panels] == pytest.approx(
        [row.test for row in scored], abs=1e-6
    )

    # The unlimited tree has an island, however thin, around each training row.
    deep, holdout = panels[3], panels[3].refit.holdout
    x, y = holdout.X[holdout.fit_rows].T
    cells = np.searchsorted(deep.y_edges, y) - 1, np.searchsorted(deep.x_edges, x) - 1
    assert (deep.outputs[cells].argmax(axis=1) == holdout.y[holdout.fit_rows]).all()
    rings = draw_regions(sweep, panels, WIDE).axes[0].collections[-1]
    assert len(rings.get_offsets()) == sweep.rows[-1].flipped


def test_regions_of_a_regression_with_gaps_and_a_constant_column(trees, tmp_path):
    rows = "".join(f"{k / 2 if k % 7 else ''},{k % 1},{k / 3}\n" for k in range(40))
    (tmp_path / "gaps.csv").write_text(f"a,b,y\n{rows}")
    arguments = ["--data", "gaps.csv", "--target", "y", "--depths", "1,none", *SMALL]
    outcome = trees("sweep", *arguments, "--set", "dataset.features=[a, b]", "--regions", "r.svg")
    assert outcome.status == 0 and "Forest, 5 trees" in texts_in(tmp_path / "r.svg")
