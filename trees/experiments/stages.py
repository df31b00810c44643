"""A model's votes at several sizes. Its first k trees are the model of k, so each votes once."""

from collections.abc import Iterable, Iterator

import numpy as np

from trees.arrays import Floats, Ints
from trees.config.model import Voting
from trees.models.forest import Forest
from trees.models.spec import ForestSpec
from trees.models.training import TrainingSet


def staged_votes(
    fitted: Forest, X: Floats, sizes: Iterable[int], voting: Voting = "soft", jobs: int | None = 1
) -> Iterator[Floats]:
    """The summed votes at each of the rising `sizes`, in one array that the next size adds to."""
    votes, start = np.zeros((len(X), fitted.n_sums)), 0
    for stop in sizes:
        fitted.select(range(start, stop)).vote(X, votes, voting, jobs)
        start = stop
        yield votes


def staged_out_of_bag_votes(
    spec: ForestSpec,
    fitted: Forest,
    training: TrainingSet,
    seed: int,
    sizes: Iterable[int],
    batch_size: int,
    jobs: int | None = 1,
) -> Iterator[tuple[Floats, Ints]]:
    """The same from only the trees that did not draw each row of the table, with their number.

    Floats add up differently in other batches, so a size that ends inside a batch does not move
    the batches of the sizes after it.
    """
    X, done = training.ranked.X, 0
    votes = np.zeros((len(X), fitted.n_sums))
    voters: Ints = np.zeros(len(X), np.int32)

    def with_batch(trees: range) -> tuple[Floats, Ints]:
        batch = fitted.select(trees)
        more = spec.vote_out_of_bag(batch, batch.apply(X, jobs), training, seed, trees)
        return votes + more[0], voters + more[1]

    for size in sizes:
        while done + batch_size <= size:
            votes, voters = with_batch(range(done, done + batch_size))
            done += batch_size
        yield with_batch(range(done, size)) if done < size else (votes, voters)
