"""How scores, rows and experiments are written: in tables, findings and figures alike."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from trees.config.experiment import Config
from trees.config.load import load_config
from trees.config.vary import DATA_KEYS, Cell, Value
from trees.metrics.metric import Metric
from trees.metrics.registry import find_metric
from trees.results.document import Count, Result, Row, Score
from trees.text import counted, listed

UNDEFINED = "–"
TRUNK = "│  "
_BRANCH, _LAST_BRANCH, _CLEAR = "├─ ", "└─ ", "   "


@dataclass(frozen=True)
class Scale:
    """How one result writes its metric's name and its scores."""

    metric: Metric
    label: str
    style: str = ".3f"

    @classmethod
    def of(cls, metric: Metric, positive: str | None, largest: float) -> Scale:
        """A score in the target's unit gets as many decimals as the `largest` needs."""
        label = metric.label
        if metric.of_positive:
            label = f"macro {label}" if positive is None else f"{label} of {positive}"
        return cls(metric, label, style_for(largest) if metric.unit == "target" else ".3f")

    @property
    def is_percent(self) -> bool:
        return self.metric.unit == "percent"

    def score(self, value: Score) -> str:
        """`85.0%` or `0.646`."""
        return self.number(value) + ("%" if self.is_percent and value is not None else "")

    def gap(self, value: float) -> str:
        """A difference of scores: `3.3 points` or `0.021`."""
        return self.number(value) + (" points" if self.is_percent else "")

    def number(self, value: Score) -> str:
        if value is None:
            return UNDEFINED
        return format(100 * value, "z.1f") if self.is_percent else format(value, f"z{self.style}")


def scale_of(result: Result) -> Scale:
    errors = (error for row in result.rows for error in (row.train, row.test, row.cv, row.oob))
    largest = max(filter(None, errors), default=0.0)
    return Scale.of(find_metric(result.metric), result.data.positive, largest)


def style_for(size: float) -> str:
    """A format that gives about four digits to numbers of this size."""
    if size and not 1e-3 <= abs(size) < 1e9:
        return ".3g"
    digits = int(f"{size:e}".split("e")[1]) + 1
    return f",.{max(0, 4 - digits)}f"


def number(value: float) -> str:
    return format(value, style_for(value))


def count(value: Count | None) -> str:
    return counts([value])[0]


def counts(values: Sequence[Count | None]) -> list[str]:
    """A column of counts or their means. The small ones get a decimal, unless all are whole."""
    decimals = int(any(value and value % 1 for value in values))
    return [UNDEFINED if it is None else f"{it:,.{decimals * (it < 1000)}f}" for it in values]


def share(value: Score) -> str:
    """A whole percentage that says 0% or 100% only when it is exactly that."""
    if value is None:
        return UNDEFINED
    return "<1%" if 0 < value <= 0.005 else ">99%" if 0.995 <= value < 1 else f"{value:.0%}"


def depth_label(depth: int | None) -> str:
    return "none" if depth is None else str(depth)


def alpha_label(alpha: float | None) -> str:
    return f"{alpha:,.0f}" if alpha and 1e3 <= alpha < 1e12 else f"{alpha or 0:.3g}"


def rate_label(rate: float | None) -> str:
    return f"{100 * (rate or 0):g}%"


def _pruned_name(row: Row) -> str:
    leaves = "1 leaf" if row.leaves == 1 else f"{count(row.leaves)} leaves"
    is_mean = row.has("test_sd")
    return f"alpha {alpha_label(row.alpha)}, with {leaves}" if is_mean else f"the tree of {leaves}"


def key_label(key: str) -> str:
    """`max_features` for `forest.max_features`."""
    return {"noise.rate": "noise", "noise.rows": "noise rows"}.get(key, key.rpartition(".")[2])


def value_label(key: str, value: Value) -> str:
    """A setting's value as it is typed, but a noise rate as a percentage."""
    return rate_label(float(value or 0)) if key == "noise.rate" else str(value).lower()


def cell_of(row: Row) -> Cell:
    """Everything that a sweep varied, by key, with this row's values."""
    noise: Cell = {"noise.rate": row.noise} if row.has("noise") else {}
    depth: Cell = {"depth": row.depth} if row.has("depth") else {}
    return noise | (row.settings or {}) | depth


def cell_name(cell: Cell) -> str:
    return ", ".join(f"{key_label(key)} {value_label(key, it)}" for key, it in cell.items())


class KeyWords(NamedTuple):
    """The words for rows of one key, such as `depth`."""

    heading: str  # of the table's first column
    subject: str  # the end of its title
    cell: Callable[[Row], str]
    name: Callable[[Row], str]  # how a sentence refers to a row


_KEY_WORDS = {
    "model": KeyWords("model", "by model", lambda row: str(row.model), lambda row: str(row.model)),
    "depth": KeyWords(
        "depth",
        "by depth",
        lambda row: depth_label(row.depth),
        lambda row: "unlimited depth" if row.depth is None else f"depth {row.depth}",
    ),
    "n_trees": KeyWords(
        "trees",
        "by the size of the forest",
        lambda row: count(row.n_trees),
        lambda row: f"the forest of {counted(row.n_trees or 0, 'tree')}",
    ),
    "alpha": KeyWords(
        "alpha", "along the pruning path", lambda row: alpha_label(row.alpha), _pruned_name
    ),
}


_BOOSTER_WORDS = _KEY_WORDS["n_trees"]._replace(
    subject="by the number of boosted trees",
    name=lambda row: f"the booster of {counted(row.n_trees or 0, 'tree')}",
)


def key_words(row: Row) -> KeyWords:
    if row.key == "n_trees" and row.has("rounds"):
        return _BOOSTER_WORDS
    if row.key in _KEY_WORDS:
        return _KEY_WORDS[row.key]
    keys = list(map(key_label, cell_of(row)))
    return KeyWords(
        ", ".join(keys),
        f"by {listed(keys, len(keys))}",
        lambda it: ", ".join(value_label(*pair) for pair in cell_of(it).items()),
        lambda it: f"the model with {cell_name(cell_of(it))}",
    )


def row_name(row: Row) -> str:
    return key_words(row).name(row)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def summary_of(result: Result) -> Row:
    """The headline row. Format 1 did not record it, so there it is found among the rows."""
    if recorded := result.summary or result.recommended:
        return recorded
    rows = next(iter(rows_by_rate(result).values()))
    return rows[-1 if result.forest else scale_of(result).metric.best(it.test for it in rows) or 0]


def rows_by_rate(result: Result) -> dict[float | None, list[Row]]:
    """The rows at each noise rate. Only a two-way sweep has more than one."""
    groups: dict[float | None, list[Row]] = {}
    for row in result.rows:
        groups.setdefault(row.noise, []).append(row)
    return groups


def rows_by_condition(result: Result) -> dict[str, list[Row]]:
    """The rows that compete with each other: those of one noise and one training size."""
    groups: dict[str, list[Row]] = {}
    for row in result.rows:
        condition = {key: it for key, it in cell_of(row).items() if key in DATA_KEYS}
        groups.setdefault(cell_name(condition), []).append(row)
    return groups


def swept_forest(result: Result) -> str:
    """`forest of 100 trees`, if a sweep's rows all have that many; `booster`; or else empty."""
    config = result.config
    if result.command == "sweep" and config.sweeps_boost:
        is_open = config.boost.n_trees == "auto" or "boost.n_trees" in config.vary
        return "booster" if is_open else f"booster of {counted(int(config.boost.n_trees), 'tree')}"
    if result.command == "sweep" and config.sweeps_forest and "forest.n_trees" not in config.vary:
        return f"forest of {counted(config.forest.n_trees, 'tree')}"
    return ""


def importance_name(result: Result) -> str:
    """What the splits on a column lowered: impurity, or a booster's loss."""
    return "gain" if result.command == "boost" else "impurity"


def title(result: Result) -> str:
    """Of a grid's settings, it names only those that have several values."""
    subject, cells = key_words(result.rows[0]).subject, list(map(cell_of, result.rows))
    # By `repr`, since 1 is a count and 1.0 a share.
    varied = [key_label(key) for key in cells[0] if len({repr(it[key]) for it in cells}) > 1]
    if result.config.vary and varied:
        subject = f"by {listed(varied, len(varied))}"
    if forest := swept_forest(result):
        subject += f", in a {forest}"
    return f"{capitalised(scale_of(result).label)} {subject}"


def setting(result: Result) -> str:
    """The rows, noise, folds and repeats behind the scores, in a line."""
    config = result.config
    parts = [_sides(result)]
    if config.has_noise:
        rates = config.vary.get("noise.rate", config.noise.rates)
        rate = f"{rate_label(rates[0])} " if len(rates) == 1 else ""
        where = f" on {'all' if config.noise.rows == 'all' else 'training'} rows"
        parts.append(f"{rate}noise{where * ('noise.rows' not in config.vary)}")
    if config.log_target:
        parts.append("fitted on logarithms")
    if result.folds:
        parts.append(counted(result.folds, "fold"))
    if result.repeats:
        parts.append(f"mean ± sd of {len(result.repeats):,} repeats")
    return "; ".join(parts)


def _sides(result: Result) -> str:
    up_to = "up to " * ("split.train_size" in result.config.vary)
    return f"{up_to}{result.data.train_rows:,} rows train, {result.data.test_rows:,} test"


def subject_of(config: Config, target: str) -> str:
    """`iris · target species`."""
    return f"{load_config(config).name} · target {target}"


def describe_run(result: Result) -> str:
    data, config = result.data, result.config
    rates = config.vary.get("noise.rate", config.noise.rates)
    parts = [
        subject_of(config, data.target),
        _sides(result),
        f"{rate_label(rates[0])} noise" if len(rates) == 1 and rates[0] else "",
    ]
    return " · ".join(filter(None, parts))


def figure_title(result: Result, heading: str = "") -> str:
    return (heading or title(result)) + " (lower is better)" * (scale_of(result).metric.sign < 0)


def branch_guides(nodes: Iterable[tuple[int, bool]], levels: int) -> Iterator[tuple[str, str]]:
    """The lines that join a tree in text, from each node's depth and whether a sibling follows.

    Gives what goes before the node's first line, and before any later ones. A node deeper than
    `levels` keeps only its last trunks, with its depth written over them.
    """
    trunks: list[str] = []
    for depth, has_sibling in nodes:
        if not depth:
            yield "", ""
            continue
        trunks[depth - 1 :] = [TRUNK if has_sibling else _CLEAR]
        above = "".join(trunks[-levels:-1])
        if depth > levels:
            mark = f"{depth}… "
            above = mark + above[len(mark) :]
        later = " " * len(above) if depth > levels else above
        yield above + (_BRANCH if has_sibling else _LAST_BRANCH), later + trunks[-1]
