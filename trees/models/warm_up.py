"""Shorten a first run: while it compiles a grower, a second process compiles what comes next."""

import subprocess
import sys
from functools import cache

import numpy as np

from trees.config.model import ForestSettings, TreeSettings
from trees.kernels.nodes import NODE
from trees.threads import count_threads

from .forest import Forest
from .grow import count_in_bag
from .importances import impurity_importances, shuffled_vote_changes
from .nodes import Leaves
from .pruning import collapse_alphas
from .ranks import rank_table
from .training import TrainingSet

# What each experiment does with its trees, besides walking them.
_USES = {
    "sweep": {"importances", "depths"},
    "prune": {"importances", "pruning"},
    "forest": {"importances", "votes", "shuffling", "bootstraps"},
    "boost": {"importances", "shuffling"},
    "compare": {"votes"},
}


@cache
def warm_up_alongside(command: str) -> None:
    """Start this module as a process. It ends by itself, and only fills the kernels' cache."""
    if command in _USES and count_threads(None) > 1:
        quiet, words = subprocess.DEVNULL, [sys.executable, "-Pm", __name__, command]
        subprocess.Popen(words, stdin=quiet, stdout=quiet, stderr=quiet)


def use_a_model(command: str) -> None:
    """Call the kernels that an experiment uses, on a one-leaf model that needs no grower."""
    X, rows, uses = np.zeros((1, 1)), np.arange(1), _USES[command]
    one_leaf = Forest(
        packed=np.zeros(1, NODE),
        roots=np.array([0, 1]),
        pool=np.empty(0),
        leaves=Leaves(np.ones(1, np.uint32), np.ones(1, np.uint32), np.empty(0)),
        set_levels=np.zeros(1, np.int64),
        n_classes=1,
        criterion="gini",
        spacing=np.ones(1),
        has_gaps=np.zeros(1, bool),
    )
    leaves = one_leaf.apply(X)
    if "votes" in uses:
        one_leaf.add_votes(leaves, np.zeros_like(X))
    if "shuffling" in uses:
        shuffled_vote_changes(one_leaf, X, rows, leaves, "soft")
    if "bootstraps" in uses:
        training = TrainingSet(rank_table(X, [0]), rows, 0)
        count_in_bag(training, TreeSettings(), ForestSettings(), 0, range(1))
    if "importances" in uses:
        impurity_importances(one_leaf)
    if "pruning" in uses:
        collapse_alphas(one_leaf)
    if "depths" in uses:
        one_leaf.nodes.ancestors_at(1)


if __name__ == "__main__":
    use_a_model(sys.argv[1])
