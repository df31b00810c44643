"""Every question about a table in one message, with one fix for all.

A question is an error that has choices. Some only come up once others are settled, so the table is
read again with the first choice of each, until it can be read.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from trees.config.dataset import ReadSettings
from trees.errors import Choice, TreesError
from trees.shell import assignment

_MOST_READINGS = 8
_MOST_SHOWN = 30


class Questions(TreesError):
    """Several errors with choices, collected from different columns and raised as one."""

    def __init__(self, errors: Iterable[TreesError] = ()) -> None:
        super().__init__("")
        self.errors = list(errors)

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Keep an error that has choices for later. Any other error is raised at once."""
        try:
            yield
        except TreesError as error:
            if not error.choices:
                raise
            self.errors.append(error)

    def ask(self) -> None:
        """Raise the collected errors, if there are any."""
        if self.errors:
            self.cause = "\n".join(error.cause for error in self.errors)
            self.choices = self.errors[0].choices
            raise self


def read_or_ask[Settings: ReadSettings, Read](
    read: Callable[[Settings], Read], settings: Settings
) -> Read:
    """What `read` gives with these settings, or else one error that asks all its questions."""
    asked: list[TreesError] = []
    answers: dict[str, Any] = {}
    for _ in range(_MOST_READINGS):
        try:
            result = read(_with_answers(settings, answers))
        except Questions as questions:
            errors = questions.errors
        except TreesError as error:
            errors = [error]
        else:
            if not asked:
                return result
            break
        errors = [_with_choices_of(settings, error) for error in errors]
        new = [error for error in errors if error.choices and _adds_to(answers, error.choices[0])]
        if not new:
            asked = asked or errors[:1]
            break
        asked += new
        answers = _joined([answers, *(error.choices[0].settings for error in new)])
    raise _as_one_error(asked, answers, settings) from None


def _with_choices_of(settings: ReadSettings, error: TreesError) -> TreesError:
    """Without the choices that these settings lack: `predict` cannot make a column text."""
    keys = {f"dataset.{name}" for name in type(settings).model_fields}
    choices = [one for one in error.choices if keys.issuperset(one.settings)]
    return TreesError(error.cause, error.advice, *choices)


def _adds_to(answers: Mapping[str, Any], choice: Choice) -> bool:
    """Whether a choice is new. If not, it has been tried and did not help."""
    return _joined([answers, choice.settings]) != answers


def _joined(answers: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Merge answers. Lists are joined, and of two single values the earlier stands."""
    joined: dict[str, Any] = {}
    for answer in answers:
        for key, value in answer.items():
            if isinstance(value, list):
                joined.setdefault(key, {}).update(dict.fromkeys(value))
            else:
                joined.setdefault(key, value)
    return {key: list(it) if isinstance(it, dict) else it for key, it in joined.items()}


def _in_full(settings: ReadSettings, answers: Mapping[str, Any]) -> dict[str, Any]:
    """Answers with the items that their lists already hold, since `--set` replaces a list."""
    lists = (key for key, value in answers.items() if isinstance(value, list))
    held = {key: list(getattr(settings, key.removeprefix("dataset.")) or ()) for key in lists}
    return _joined([held, answers])


def _with_answers[Settings: ReadSettings](
    settings: Settings, answers: Mapping[str, Any]
) -> Settings:
    if not answers:
        return settings
    changes = {
        key.removeprefix("dataset."): tuple(value) if isinstance(value, list) else value
        for key, value in _in_full(settings, answers).items()
    }
    return settings.model_copy(update=changes)


def _as_one_error(
    asked: list[TreesError], answers: Mapping[str, Any], settings: ReadSettings
) -> TreesError:
    if len(asked) == 1:
        (error,) = asked
        choices = (Choice(label, _in_full(settings, answer)) for label, answer in error.choices)
        return TreesError(error.cause, error.advice, *choices)
    lines = [f"{len(asked):,} things about the data need your decision."]
    for number, error in enumerate(asked[:_MOST_SHOWN], start=1):
        lines.append(f"{number}. {error.cause}")
        for label, answer in error.choices:
            lines.append(f"   {label}: {' '.join(assignment(*pair) for pair in answer.items())}")
    if len(asked) > _MOST_SHOWN:
        lines.append(f"And {len(asked) - _MOST_SHOWN:,} more.")
    everything = Choice("To take the first choice for each", _in_full(settings, answers))
    return TreesError("\n".join(lines), "", everything)
