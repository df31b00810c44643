"""Judge every pair of models. `merits` is (repeats, models): test scores, with higher better."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from trees.arrays import Floats
from trees.results.document import Pair, Verdict, rounded
from trees.sums import are_tied, mean_of_defined, total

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
    merits = merits[~np.isnan(merits).any(axis=1)]
    if not len(merits):
        return []
    means = [rounded(mean) for mean in mean_of_defined(merits, axis=0)]
    pairs = list(combinations(sorted(range(len(names)), key=lambda model: -means[model]), 2))
    leads = [measure(better, worse, _subtract(merits, better, worse)) for better, worse in pairs]
    adjusted = _allow_for_many([lead.p_value() for lead in leads])
    judged = []
    for (better, worse), lead, (p_value, risk) in zip(pairs, leads, adjusted, strict=True):
        differences, margin = _subtract(merits, better, worse), lead.margin(risk)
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
                ties=int(np.count_nonzero(differences == 0)),
                losses=int(np.count_nonzero(differences < 0)),
            )
        )
    return judged


def _subtract(merits: Floats, better: int, worse: int) -> Floats:
    first, second = merits[:, better], merits[:, worse]
    return np.where(are_tied(first, second), 0.0, first - second)


def _allow_for_many(p_values: list[float]) -> list[tuple[float, float]]:
    """Holm's method, since the leader was picked for being ahead and any pair might stand out.

    From the clearest pair down, the risk is shared among the pairs not yet found different.
    Gives each pair's adjusted p-value, and its share of the risk.
    """
    adjusted = [(1.0, RISK)] * len(p_values)
    highest, undecided = 0.0, len(p_values)
    for rank, pair in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[pair]))
        adjusted[pair] = (highest, RISK / undecided)
        undecided -= highest < RISK
    return adjusted
