"""What comes before a result's tables: what was read, how it was split, and what may flatter."""

from collections.abc import Iterator

from trees.data.wording import counted, listed, quoted

from .document import Result
from .scales import share

_MANY_REPEATED = 0.1  # of the test rows


def notices(result: Result) -> list[str]:
    data = result.data
    lines = [*(data.reading.lines() if data.reading else []), *_split(result)]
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
    if unused := data.rows - data.train_rows - data.test_rows:
        yield (
            f"Left {counted(unused, 'row')} unused, so that no group is on both sides of the cut "
            "in time."
        )
