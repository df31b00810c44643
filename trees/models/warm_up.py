"""Shorten a first run: while it compiles the grower, a second process compiles the rest."""

import subprocess
import sys
from dataclasses import replace

import numpy as np

from trees.config.model import ForestSettings, TreeSettings
from trees.kernels.nodes import NODE
from trees.threads import count_threads

from .forest import Forest
from .grow import count_in_bag
from .importances import shuffled_vote_changes
from .nodes import Leaves
from .pruning import collapse_alphas
from .ranks import rank_table
from .training import TrainingSet


def warm_up_alongside() -> None:
    """Start this module as a process. It ends by itself, and only fills the kernels' cache."""
    if count_threads(None) > 1:
        quiet = subprocess.DEVNULL
        subprocess.Popen([sys.executable, "-Pm", __name__], stdin=quiet, stdout=quiet, stderr=quiet)


def use_a_model() -> None:
    """Call the kernels that experiments use, on a one-leaf model that needs no grower."""
    X, rows = np.zeros((10_000, 1)), np.arange(10_000)
    one_leaf = Forest(
        packed=np.zeros(1, NODE),
        roots=np.array([0, 1]),
        pool=np.empty(0),
        leaves=Leaves(np.ones(1, np.uint32), np.ones(1, np.uint32), np.empty(0)),
        set_levels=np.zeros(1, np.int64),
        n_classes=1,
        criterion="entropy",
        spacing=np.ones(1),
        has_gaps=np.zeros(1, bool),
    )
    leaves = one_leaf.apply(X)
    one_leaf.add_votes(leaves, np.zeros_like(X))
    shuffled_vote_changes(one_leaf, X, rows, leaves, "soft")
    training = TrainingSet(rank_table(X, [0]), rows, 0)
    count_in_bag(training, TreeSettings(), ForestSettings(), 0, range(1))
    collapse_alphas(one_leaf)
    collapse_alphas(replace(one_leaf, criterion="gini"))
    one_leaf.nodes.ancestors_at(1)


if __name__ == "__main__":
    use_a_model()
