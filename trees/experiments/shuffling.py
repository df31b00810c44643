"""Permutation importance: how much the test score suffers when one column is shuffled."""

import numpy as np

from trees.arrays import Floats, Ints
from trees.config.model import Voting
from trees.data.dataset import Dataset
from trees.data.streams import Purpose, random_stream
from trees.models.forest import Forest
from trees.models.shuffling import shuffled_vote_changes

from .holdout import Holdout

# Enough test rows to rank the columns, and few enough to cost well under the fit.
ENOUGH_ROWS = 1_000
SHARE_OF_TABLE = 20
FEWEST_ROWS, MOST_VOTES = 200, 2**21
MOST_SHUFFLES = 5


def count_shuffled_rows(data: Dataset, n_test: int) -> int:
    """1,000 test rows or a twentieth of the table; fewer if columns × classes is very large."""
    votes_per_row = len(data.schema.features) * max(1, len(data.schema.classes))
    affordable = max(FEWEST_ROWS, MOST_VOTES // votes_per_row)
    return min(n_test, max(ENOUGH_ROWS, len(data.y) // SHARE_OF_TABLE), affordable)


class Shuffles:
    """Some test rows, each with a donor whose values it takes. A few rows are shuffled again."""

    def __init__(self, holdout: Holdout) -> None:
        n_test = len(holdout.held_rows)
        n_rows = count_shuffled_rows(holdout.data, n_test)
        stream = random_stream(holdout.seed, Purpose.SHUFFLE)
        chosen = stream.permutation(n_test)[:n_rows]
        times = min(MOST_SHUFFLES, max(1, ENOUGH_ROWS // n_test))
        self.donors: Ints = np.concatenate([stream.permutation(n_rows) for _ in range(times)])
        self.rows: Ints = np.tile(holdout.held_rows[chosen], times)
        self._truth = holdout.exams["test"].truth[chosen].tiled(times)
        self._holdout = holdout

    def vote_changes(self, forest: Forest, leaves: Ints, voting: Voting) -> Floats:
        """(columns, rows, outputs), given the leaves that the whole table reaches."""
        X = self._holdout.X[self.rows]
        return shuffled_vote_changes(forest, X, self.donors, leaves[:, self.rows], voting)

    def score_changes(self, votes: Floats, changes: Floats, n_trees: int) -> Floats:
        """The score with each column shuffled, less the score with none."""
        metric, own = self._holdout.metric, votes[self.rows]
        outputs = np.concatenate([own[np.newaxis], own + changes]) / n_trees
        scores = metric.score_each(self._truth, metric.answers(outputs))
        return scores[1:] - scores[:1]
