"""How a model's trees combine: their votes are summed, and the sums become its outputs."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from trees.arrays import Floats, Ints, total
from trees.config.model import Voting
from trees.kernels.runtime.arithmetic import exp

Link = Literal["identity", "exp", "logistic", "softmax"]


@dataclass(frozen=True)
class Average:
    """A tree or a forest gives the mean of its votes.

    A soft vote is a leaf's class shares or its mean. A majority vote is 1 for its largest class.
    Trees that were fitted on logarithms have the link `exp`.
    """

    voting: Voting = "soft"
    link: Literal["identity", "exp"] = "identity"

    def divisor(self, n_trees: int | Ints) -> int | Ints:
        """What the sum of that many votes is divided by. Exports write it into their models."""
        return n_trees

    def combine(self, votes: Floats, n_trees: int | Ints, out: Floats | None = None) -> Floats:
        """The outputs, from the sum of the votes of `n_trees`. They may be written to `out`."""
        mean = np.divide(votes, self.divisor(n_trees), out=out)
        return exp(mean) if self.link == "exp" else mean


@dataclass(frozen=True)
class Boosted:
    """A booster gives the sum of its votes, the *raw score*, passed through its link.

    Its trees are regression trees whose leaves hold steps, and those of the first round include the
    score that boosting started from. Two classes have one raw score, the log-odds of the second.
    More have one each, and the trees take turns: see `Forest.width`.
    """

    link: Link = "identity"
    voting: ClassVar[Voting] = "soft"

    def divisor(self, n_trees: int | Ints) -> int:
        return 1

    def combine(self, votes: Floats, n_trees: int | Ints, out: Floats | None = None) -> Floats:
        if self.link == "identity":
            return votes
        if self.link == "exp":
            return exp(votes)
        if self.link == "logistic":
            odds, shares = exp(votes[..., 0]), np.empty((*votes.shape[:-1], 2))
            np.multiply(odds, np.divide(1, 1 + odds, out=shares[..., 0]), out=shares[..., 1])
            return shares
        shares = exp(votes - votes.max(axis=-1, keepdims=True))
        return np.divide(shares, total(shares)[..., np.newaxis], out=out)


Combiner = Average | Boosted


def from_logarithms(combiner: Combiner) -> Combiner:
    """For trees that were fitted on the target's logarithm, so that they give its own unit."""
    assert combiner.link == "identity"
    return replace(combiner, link="exp")


def links_for(n_classes: int) -> tuple[Link, ...]:
    """The links that a booster of that many classes may have. 0 is a regression."""
    return ("identity", "exp") if not n_classes else ("logistic" if n_classes == 2 else "softmax",)
