"""Holding a result to the claims under its config's `expect`."""

from trees.config.claims import COMPARISONS, Reference, parse_claim
from trees.config.experiment import Config
from trees.errors import TreesError
from trees.experiments.kinds import find_experiment
from trees.results.document import Result, Row
from trees.text import listed, quoted

_FIELDS = [name for name in Row.model_fields if name not in ("model", "settings", "recommended")]


def check_claims(config: Config, command: str) -> None:
    """Refuse, before any work, a claim about a row or a field that the results will not have."""
    rows = list(dict.fromkeys(["summary", *find_experiment(command).row_names(config), "baseline"]))
    for text in config.expect.get(command, ()):
        for row, field in parse_claim(text).references:
            start = f"expect.{command}: {quoted(text)} names"
            if row not in rows:
                cause = f"{start} the row {quoted(row)}, which {command} does not have."
                raise TreesError(cause, f"Its rows are {listed(rows, 30)}.")
            if field not in _FIELDS:
                cause = f"{start} the field {quoted(field)}, which no row has."
                raise TreesError(cause, f"The fields are {listed(_FIELDS, 30)}.")
            if field in ("cv", "cv_se") and not (config.folds or command == "prune"):
                raise TreesError(f"{start} {field}, which takes folds.", "Add `folds: 5`.")


def broken_claims(config: Config, result: Result) -> list[str]:
    """Each claim that does not hold, with its two numbers. An undefined score holds none."""
    broken = []
    for text in config.expect.get(result.command, ()):
        claim = parse_claim(text)
        left = _look_up(result, claim.left)
        right = claim.right if isinstance(claim.right, float) else _look_up(result, claim.right)
        if left is None or right is None or not COMPARISONS[claim.comparison](left, right):
            sides = ["undefined" if side is None else str(side) for side in (left, right)]
            broken.append(f"Expected {text.strip()}, but they are {sides[0]} and {sides[1]}.")
    return broken


def _look_up(result: Result, reference: Reference) -> float | None:
    """With several noise rates, rows are those of the lowest."""
    named = {_name(row): row for row in reversed(result.rows)}
    row = result.summary if reference.row == "summary" else named.get(reference.row)
    if row is None and reference == ("baseline", "test"):
        return result.baseline
    if row is None or not row.has(reference.field):
        raise TreesError(
            f"expect.{result.command} names {reference}, which these results do not have.",
            "Name a field that the results file shows for that row.",
        )
    value: float | None = getattr(row, reference.field)
    return value


def _name(row: Row) -> str:
    value = getattr(row, row.key) if row.key and not row.settings else ""
    return "none" if value is None else str(value)
