"""Judge every pair of models. `merits` is (repeats, models): test scores, with higher better."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from trees.arrays import Floats
from trees.results.document import Pair, Verdict, rounded

from ..scoring.sums import are_tied, mean_of_defined, total
from .paired import Lead, lead_over_repeats, lead_over_rows
from .uncertainty import RISK


def judge_over_repeats(names: list[str], merits: Floats, overlap: float, step: float) -> Verdict:
    def lead(better: int, worse: int, differences: Floats) -> Lead:
        return lead_over_repeats(differences, overlap, step)

    pairs = _judge_pairs(names, merits, lead)
    return Verdict(method="resplits" if overlap else "fresh_samples", pairs=pairs)


def judge_over_rows(names: list[str], merits: Floats, influences: Floats) -> Verdict:
    """`influences` is (models, blocks of the one set of test rows)."""

    def lead(better: int, worse: int, differences: Floats) -> Lead:
        mean = float(total(differences)) / len(differences)
        return lead_over_rows(mean, influences[better] - influences[worse])

    return Verdict(method="test_rows", pairs=_judge_pairs(names, merits, lead))


def _judge_pairs(
    names: list[str], merits: Floats, measure: Callable[[int, int, Floats], Lead]
) -> list[Pair]:
    """The leader was picked for being ahead, so each test allows for all the pairs."""
    merits = merits[~np.isnan(merits).any(axis=1)]
    if not len(merits):
        return []
    means = [rounded(mean) or 0.0 for mean in mean_of_defined(merits, axis=0)]
    pairs = list(combinations(sorted(range(len(names)), key=lambda model: -means[model]), 2))
    judged = []
    for better, worse in pairs:
        is_tie = are_tied(merits[:, better], merits[:, worse])
        differences = np.where(is_tie, 0.0, merits[:, better] - merits[:, worse])
        lead = measure(better, worse, differences)
        p_value, margin = lead.p_value(len(pairs)), lead.margin(len(pairs))
        judged.append(
            Pair(
                better=names[better],
                worse=names[worse],
                lead=rounded(lead.size),
                low=rounded(lead.size - margin),
                high=rounded(lead.size + margin),
                p_value=rounded(p_value),
                different=p_value < RISK,
                wins=int(np.count_nonzero(differences > 0)),
                ties=int(np.count_nonzero(is_tie)),
                losses=int(np.count_nonzero(differences < 0)),
            )
        )
    return judged
