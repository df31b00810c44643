"""The worked examples in the kernels' docstrings, and the rule for their imports."""

import re
from pathlib import Path

import numpy as np
import pytest
from engine_helpers import fit_tree, training_set

from trees import kernels
from trees.config.model import ForestSettings, TreeSettings
from trees.kernels.nodes import Rows
from trees.kernels.predict.grades import Grading
from trees.kernels.predict.twigs import ZEROS
from trees.models import twigs
from trees.models.crowns import build_crowns, find_exit_codes
from trees.models.packing import unpack_forest
from trees.models.pruning import collapse_alphas
from trees.models.quantiles import collect_targets
from trees.models.ranks import flatten, rank_table

X, Y = np.array([[1.0], [2], [3], [4]]), [10, 20, 50, 50]


@pytest.fixture
def tree():
    return fit_tree(X, Y, 0)


def test_nodes_and_their_lists(tree):
    assert tree.packed.tolist() == [(2.5, 8, 1), (1.5, 8, 2), (50, 0, 0), (10, 0, 0), (20, 0, 0)]
    assert collapse_alphas(tree).tolist() == [306.25, 12.5, 0, 0, 0]
    lists = unpack_forest(tree)
    assert (lists.child.tolist(), lists.threshold.tolist()) == ([1, 2], [2.5, 1.5])
    assert (lists.rows.tolist(), lists.mean.tolist()) == ([2, 1, 1], [50, 10, 20])


def test_sets_and_the_pool():
    short = fit_tree([0, 2, 1, 1, 1], [0, 0, 1, 1, 1], levels=[3])
    assert short.packed["value"].view(np.int64)[0] == 0b1010
    assert fit_tree([0, 99, 1, 1, 1], [0, 0, 1, 1, 1], levels=[100]).pool.tolist() == [2, 1, 100]
    assert fit_tree([0] * 4, [0, 3, 3, 3], 4).pool.tolist() == [2, 0, 0.25, 3, 0.75]


def test_ranks():
    ranked = rank_table(np.array([[2.5, 7], [np.nan, 8], [0.5, 9], [2.5, 7]]), [0, 0])
    assert ranked.ranks.packed[:16].tolist() == [2, 0, 1, 2, 1, 2, 3, 1, 2, 1, 0, 2, 1, 3, 2, 1]


def test_the_urn():
    training = training_set([0, 1, 2], [0, 0, 1], 2, weight=[1, 4, 1])
    urn, _ = training.sampling(TreeSettings(), ForestSettings())
    assert ((urn.ends / 2**24).tolist(), urn.firsts.tolist()) == ([0.5, 2.5, 3], [0, 1, 1])


def test_the_crown(tree):
    crowns = build_crowns(tree.walker.trees, tree.leaves.rows, False, 1)
    codes = find_exit_codes(crowns, Rows(*flatten(X), 0, 4, False))[:4]
    assert (codes.tolist(), (crowns.exits[codes] >> 1).tolist()) == ([0, 1, 3, 3], [3, 4, 2, 2])


def test_the_twig(tree):
    crowns = build_crowns(tree.walker.trees, tree.leaves.rows, False, 1)
    crowns.sizes[0], crowns.exits[0] = 0, 1  # an empty crown, whose one exit is the root
    grading = Grading(np.array([10.0]), np.zeros(1), np.zeros(1, np.int64), np.full(1, -1), 0, 1, 1)
    data = twigs._cut(tree.walker.trees, crowns, grading, 1, False, 1).data
    twig = data[ZEROS + 8 :]
    assert twig[:14].view(np.int16).tolist() == [50, 30, 0x100, 0x100, 0b11, 0b01, 0b00]
    assert [data[at : at + 8].view(float)[0] for at in twig[14:26].view(np.int32)] == [10, 20, 50]


def test_the_members_of_leaves(tree):
    targets = collect_targets(tree, training_set(X, Y, 0), 1)
    assert targets._members.ranks.tolist() == [2, 3, 0, 1]
    assert targets._members.starts.tolist() == [0, 2, 3, 4]


@pytest.mark.parametrize("folder", ["runtime", "grow", "predict", "analyze"])
def test_kernels_share_only_the_runtime_and_the_nodes(folder):
    sources = "".join(
        path.read_text("utf-8") for path in Path(kernels.__file__).parent.glob(f"{folder}/*.py")
    )
    imported = set(re.findall(r"from (?:trees\.kernels\.|\.\.)(\w+)", sources))
    assert imported <= (set() if folder == "runtime" else {"runtime", "nodes"})
