"""The parts of a sweep's squared error: their names, their curves, and what they show."""

from collections.abc import Iterator

from trees.config.limits import PROBE_ROWS
from trees.results.document import Result

from .colours import INK, MUTED, PINK, RED
from .curves import Curves, Series
from .labels import row_name

# By the field of a row: a part's name and its colour. Their sum comes last.
PARTS = {
    "bias_squared": ("bias²", PINK),
    "variance": ("variance", RED),
    "noise_error": ("noise", MUTED),
    "probe_error": ("error", INK),
}
ERROR_MEANING = f"Brier score on the same {PROBE_ROWS:,} new rows in every repeat"


def has_parts(result: Result) -> bool:
    return result.rows[0].has("probe_error")


def part_series(curves: Curves) -> list[Series]:
    """Of a sweep in one dimension."""
    rows = curves.series[0].rows
    return [Series(name, field, colour, rows) for field, (name, colour) in PARTS.items()]


def part_findings(result: Result) -> Iterator[str]:
    """Only where the rows share one noise, and depth alone tells them apart."""
    first, last = result.rows[0], result.rows[-1]
    if not has_parts(result) or first.key != "depth" or first.has("noise") or first is last:
        return
    best = min(result.rows, key=lambda row: row.probe_error or 0)
    yield (
        f"From {row_name(first)} to {row_name(last)}, bias² goes from {first.bias_squared:.3f} to "
        f"{last.bias_squared:.3f}, and variance from {first.variance:.3f} to {last.variance:.3f}. "
        f"Their sum is least at {row_name(best)}."
    )
    if best.noise_error:
        yield f"Noise adds {best.noise_error:.3f} to the squared error, whatever the model."
    elif result.config.has_noise:
        yield "The error has no part for noise, since only the training labels are noisy."
