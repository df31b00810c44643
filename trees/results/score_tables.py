"""The main table of a result: a row for each model, or depth against noise."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from .document import Result, Row, Score
from .grid import MARK, Column, Table, aligned, fits, narrowed
from .scales import Scale, count, scale_of, share
from .words import alpha_label, depth_label, rate_label, rows_by_rate, setting, title

MOST_ROWS = {"sweep": 60, "prune": 24}  # a longer table is cut to two thirds of this
LEAST_NEEDED_FIRST = ("clean test", "oob rows", "memorised", "first", "leaves", "chosen", "train")

Cells = Callable[[list[Row]], list[str]]


def score_tables(result: Result) -> list[Table]:
    if len(result.config.noise.rates) > 1:
        return _two_way_tables(result)
    scale = scale_of(result)
    rows = _abridge(result.rows, MOST_ROWS.get(result.command, len(result.rows)), scale)
    columns = _columns(result, rows, scale, train_spread=True)
    if not fits(columns):
        columns = narrowed(_columns(result, rows, scale, train_spread=False), LEAST_NEEDED_FIRST)
    note = setting(result)
    if len(rows) < len(result.rows):
        note += f"; {len(rows)} of {len(result.rows):,} rows shown"
    marked = frozenset(position for position, row in enumerate(rows) if row.recommended)
    return [Table(title(result), columns, note, marked)]


def _abridge(rows: list[Row], limit: int, scale: Scale) -> list[Row]:
    """Both ends, the chosen row and its neighbours, the best, and others ever further apart."""
    if len(rows) <= limit:
        return rows
    chosen = next((position for position, row in enumerate(rows) if row.recommended), 0)
    best = [scale.best(getattr(row, name) for row in rows) or 0 for name in ("cv", "test")]
    kept = {0, len(rows) - 1, chosen, max(chosen - 1, 0), min(chosen + 1, len(rows) - 1), *best}
    while len(kept) < limit * 2 // 3:
        ordered = sorted(kept)
        gaps = [(low, high) for low, high in pairwise(ordered) if high - low > 1]
        low, high = max(gaps, key=lambda gap: (gap[1] + 1) / (gap[0] + 1))
        kept.add(max(low + 1, math.isqrt((low + 1) * (high + 1)) - 1))
    return [rows[position] for position in sorted(kept)]


def _columns(result: Result, rows: list[Row], scale: Scale, train_spread: bool) -> list[Column]:
    def column(name: str, field: str, write: Callable[[Score], str]) -> list[Column]:
        cells = [write(getattr(row, field)) for row in rows]
        return [Column(name, cells)] if rows[0].has(field) else []

    def with_spread(name: str, field: str, spread: str) -> list[Column]:
        if not rows[0].has(spread):
            return column(name, field, scale.score)
        return [Column(name, _spread_cells(rows, field, spread, scale))]

    is_forest, is_sweep = result.command == "forest", result.command == "sweep"
    columns = [_names(rows)]
    columns += [] if is_forest else column("leaves", "leaves", count)
    columns += with_spread("train", "train", "train_sd" if train_spread else "")
    columns += with_spread("cv ± se", "cv", "cv_se")
    columns += with_spread("test", "test", "test_sd")
    columns += column("out-of-bag", "oob", scale.score)
    columns += column("oob rows", "oob_rows", count)
    columns += column("mean tree", "mean_tree_test", scale.score)
    columns += column("first", "first", share) + column("chosen", "chosen", share)
    if is_sweep and rows[0].has("memorised"):
        columns.append(Column("memorised", _memorised_cells(rows)))
    if result.config.noise.rows == "all" and not is_forest:
        columns += column("clean test", "clean_test", scale.score)
    return columns


def _names(rows: list[Row]) -> Column:
    if rows[0].has("model"):
        return Column("model", [str(row.model) for row in rows], is_text=True)
    if rows[0].has("n_trees"):
        return Column("trees", [count(row.n_trees) for row in rows])
    if rows[0].has("alpha"):
        return Column("alpha", [alpha_label(row.alpha) for row in rows])
    return Column("depth", [depth_label(row.depth) for row in rows])


def _spread_cells(rows: list[Row], field: str, spread: str, scale: Scale) -> list[str]:
    scores = [scale.score(getattr(row, field)) for row in rows]
    return aligned(scores, [scale.number(getattr(row, spread)) for row in rows])


def _memorised_cells(rows: list[Row]) -> list[str]:
    return [f"{count(row.memorised)} of {count(row.flipped)}" for row in rows]


def _two_way_tables(result: Result) -> list[Table]:
    scale, first = scale_of(result), result.rows[0]

    def test_cells(rows: list[Row]) -> list[str]:
        cells = [scale.score(row.test) for row in rows]
        if result.repeats:
            cells = _spread_cells(rows, "test", "test_sd", scale)
        return [f"{MARK} " * row.recommended + cell for row, cell in zip(rows, cells, strict=True)]

    def scores(field: str) -> Cells:
        return lambda rows: [scale.score(getattr(row, field)) for row in rows]

    views: dict[str, Cells] = {f"Test {scale.label} by depth and noise": test_cells}
    if result.config.noise.rows == "all":
        views[f"Test {scale.label} against the clean labels"] = scores("clean_test")
    views[f"Training {scale.label}"] = scores("train")
    if result.repeats:
        views["How often each depth tested best"] = lambda rows: [share(row.first) for row in rows]
    if first.has("memorised"):
        views["Flipped training labels memorised"] = _memorised_cells
    tables = [table for name, cells in views.items() for table in _by_rate(result, name, cells)]
    return [replace(tables[0], note=setting(result)), *tables[1:]]


def _by_rate(result: Result, name: str, cells: Cells) -> list[Table]:
    """A column for each rate, in as many tables as they need."""
    groups = rows_by_rate(result)
    depths = _names(next(iter(groups.values())))
    pages = [[depths]]
    for rate, rows in groups.items():
        column = Column(f"noise {rate_label(rate)}", cells(rows))
        if not fits([*pages[-1], column]):
            pages.append([depths])
        pages[-1].append(column)
    return [Table(name, page) for page in pages]
