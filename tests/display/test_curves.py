"""Curves in the terminal."""

import io

import pytest
from rich.console import Console
from trees_cli.render.results import draw_curves, print_curves

import trees as library
from trees.display.curves import curves_of
from trees.display.labels import scale_of


def drawn(result, width=80):
    return [line.plain for line in draw_curves(curves_of(result), scale_of(result), width)]


def has_braille(text):
    return any("\u2800" < character <= "\u28ff" for character in text)


def test_the_highest_and_lowest_scores_lie_beside_their_labels():
    result = library.sweep("iris", depths=[1, 2, 3])
    top, *_, bottom, _, ticks, legend, _ = drawn(result)
    assert top.startswith("100.0% ┤") and top.endswith("●")
    assert bottom.startswith(f" {result.rows[0].test:.1%} ┤●")
    assert ticks.split() == ["1", "2", "3", "depth"] and legend.split() == [
        "■",
        "train",
        "●",
        "test",
    ]


def test_the_recommended_depth_is_starred():
    result = library.sweep(folds=5, depths="1-6")
    *_, axis, ticks, _, _ = drawn(result)
    assert ticks[axis.index("★")] == str(result.recommended.depth)


@pytest.mark.parametrize("width", [40, 80, 200])
def test_curves_fit_the_terminal(width):
    results = [
        library.sweep("boston", depths="1-300,none", metric="rmse"),
        library.sweep(noise=[k / 100 for k in range(12)], folds=3),
        library.forest("iris", n_trees=30, folds=3),
        library.prune("boston"),
    ]
    for result in results:
        lines = drawn(result, width)
        assert has_braille("".join(lines)) and max(map(len, lines)) <= width


def test_a_single_depth_has_no_curve():
    assert drawn(library.sweep("iris", depths=[2])) == []


@pytest.mark.parametrize(
    ("is_terminal", "environment", "is_drawn"),
    [(True, {}, True), (True, {"NO_COLOR": "1"}, False), (False, {}, False)],
)
def test_only_a_colour_terminal_gets_a_curve(monkeypatch, is_terminal, environment, is_drawn):
    screen = io.StringIO()
    console = Console(
        file=screen, force_terminal=is_terminal, _environ={"TERM": "xterm"} | environment
    )
    monkeypatch.setattr("trees_cli.render.results.out", console)
    print_curves(library.sweep("iris"))
    assert has_braille(screen.getvalue()) == is_drawn == bool(screen.getvalue())
