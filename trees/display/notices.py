"""What there is to say before a result's tables: how the data was read and split."""

from collections.abc import Iterator

from trees.config.model import TreeSettings
from trees.models.textbook import criterion_notices
from trees.results.document import Result
from trees.text import counted, listed, quoted

from .labels import share

_MANY_REPEATED = 0.1  # of the test rows


def notices(result: Result) -> list[str]:
    data = result.data
    lines = [*(data.reading.lines() if data.reading else []), *_split(result)]
    lines += criterion_notices(_tree_settings(result))
    if data.repeated_test_rows >= _MANY_REPEATED * data.test_rows and data.repeated_test_rows > 10:
        can_group = not (data.split.group or data.split.time or result.config.split.test_source)
        advice = ", or keep them together with split.group" if can_group else ""
        lines.append(
            f"{share(data.repeated_test_rows / data.test_rows)} of the test rows "
            f"({data.repeated_test_rows:,}) repeat a training row, which flatters models that "
            f"memorise. If they are copies, remove them{advice}."
        )
    if rare := list(map(quoted, data.rare_classes)):
        subject = f"Class {rare[0]} has" if len(rare) == 1 else f"Classes {listed(rare)} have"
        lines.append(
            f"{subject} fewer training rows than the {result.folds} folds, so some lack it."
        )
    return lines


def _tree_settings(result: Result) -> list[TreeSettings]:
    config = result.config
    if result.command == "compare":
        return [model.resolve(config)[0] for model in config.compared_models.values()]
    cells = (row.settings or {} for row in result.rows)
    names = "algorithm", "criterion"
    varied = ({name: it[key] for name in names if (key := f"tree.{name}") in it} for it in cells)
    return [config.tree.model_copy(update=own) for own in varied]


def _split(result: Result) -> Iterator[str]:
    """Each choice that `auto` made, with the setting that undoes it."""
    data, asked, rule = result.data, result.config.split, result.data.split
    sides = "each fold" if asked.test_source else "the split"
    if asked.group == "auto" and (rule.group or rule.copies):
        by_column = [f"rows with the same {rule.group}"] * bool(rule.group)
        kinds = " and ".join(by_column + ["copies of a row"] * rule.copies)
        yield f"Kept {kinds} on one side of {sides}. To undo it, set split.group=none."
    if asked.time == "auto" and rule.time:
        yield (
            f"Rows close in {rule.time} have alike targets, so {sides} goes by time, and tests on "
            "later rows. To undo it, set split.time=none."
        )
    if rule.time and asked.stratify and not asked.test_source:
        yield "Time decides the test rows, so split.stratify cannot keep the classes' shares."
    is_thinned = max(result.config.vary.get("split.train_size", [asked.train_size])) < 1
    if (unused := data.rows - data.train_rows - data.test_rows) and not is_thinned:
        yield (
            f"Left {counted(unused, 'row')} unused, so that no group is on both sides of the cut "
            "in time."
        )
