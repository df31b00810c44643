"""Quinlan's ID3 and C4.5, in plain NumPy: a branch for each level, and C4.5's pruning.

A row with a gap in the column that a node asks about goes down every branch, in shares that follow
the other rows. That holds while the tree grows and is pruned. The finished tree is stored as any
other, so a row that it predicts takes one branch.

A node with a branch for each level is stored as a chain of set splits, each the right child of the
one before: `outlook = overcast`, else `outlook = sunny`, else the rest. See `NodeTable.is_link`.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from statistics import NormalDist

import numpy as np

from trees.arrays import Flags, Floats, total
from trees.config.model import TreeSettings
from trees.errors import TreesError
from trees.kernels.runtime.arithmetic import exp, log2
from trees.threads import stop_if_cancelled

from .candidates import PARTS, ROWS, WEIGHT, Candidates, Sample, Search, first_best, impurity_of
from .flat import ForestLists
from .forest import Forest
from .packing import pack_forest
from .pruning import cut
from .training import TrainingSet

_SETTINGS = {
    "algorithm",
    "confidence",
    "criterion",
    "max_depth",
    "min_samples_leaf",
    "class_weight",
    "text_splits",
}
_ROUNDING = 1e-6  # room for rounding in sums of shares of rows
# C4.5's constants. A side of a threshold needs a tenth of the rows per class, within these limits.
_FEWEST_ROWS, _ENOUGH_ROWS = 2, 25
# It puts no threshold between values this close. A column in a tiny unit goes by its range instead.
_SAME_VALUE, _SAME_SHARE_OF_RANGE = 1e-5, 1e-3
_MANY_LEVELS = 0.3  # as a share of the rows
_NEAR_AVERAGE = 1e-3  # bits: a gain this far below the average still counts as average
_LEAST_SAVING = 1e-3  # errors: a subtree that saves fewer on the training rows is dropped
_PRUNING_MARGIN = 0.1  # errors: the smaller tree wins unless it is worse by more


@dataclass(frozen=True)
class TextbookCandidates(Candidates):
    """The rows with a gap are in no branch. A column of levels has one question, and no cut."""

    gap_weight: float
    penalty: float  # C4.5's charge, in bits a row, for choosing among many thresholds
    seen: Floats | None  # all the column's training values, ascending, if thresholds are among them

    @cached_property
    def known_share(self) -> float:
        known = float(total(self.sums[0, :, WEIGHT]))
        return known / (known + self.gap_weight)

    @cached_property
    def gains(self) -> Floats:
        return self.known_share * np.maximum(self.impurity - self.costs, 0) - self.penalty

    @cached_property
    def split_infos(self) -> Floats:
        """The entropy of the branches' sizes. The gaps count as one more branch."""
        sizes = np.column_stack([self.sums[..., WEIGHT], np.full(len(self), self.gap_weight)])
        whole = total(sizes)
        return impurity_of(np.column_stack([whole, whole, sizes]), "entropy")

    @cached_property
    def thresholds(self) -> Floats:
        halfway = super().thresholds
        if self.seen is None:
            return halfway
        return self.seen[self.seen.searchsorted(halfway, side="right") - 1]

    @property
    def gain(self) -> float:
        return float(self.gains[self.best])

    @property
    def gain_ratio(self) -> float:
        return self.gain / float(self.split_infos[self.best])


class TextbookSearch(Search):
    """The questions of ID3 or C4.5."""

    def __init__(self, training: TrainingSet, tree: TreeSettings) -> None:
        if not training.n_classes:
            cause = f"tree.algorithm {tree.algorithm} needs classes, but this is a regression."
            raise TreesError(cause, "Use cart.")
        text_splits = "ordered" if tree.text_splits == "ordered" else "sets"
        own = {"criterion": "entropy", "text_splits": text_splits}
        super().__init__(training, tree.model_copy(update=own))
        self.is_c45 = tree.algorithm == "c4.5"
        self.fewest = max(tree.min_samples_leaf, _FEWEST_ROWS if self.is_c45 else 1)
        self._seen = cache(lambda column: self.tally(self.root, column).values)

    def candidates(self, sample: Sample, column: int) -> TextbookCandidates:
        """Those of which two branches get enough rows."""
        values, sums, gaps = self.tally(sample, column)
        rows, fewest, seen = math.fsum(sums[:, ROWS]), float(self.fewest), None
        if self.set_levels[column]:
            one = np.zeros(1, np.intp)
            found = Candidates(column, self.criterion, values, one, one > 0, sums[np.newaxis])
        else:
            found = self.cut(column, values, sums)
            if self.is_c45 and len(found):
                seen = self._seen(column)
                same = min(_SAME_VALUE, _SAME_SHARE_OF_RANGE * (seen[-1] - seen[0]))
                found = found.where(values[:-1] + same < values[1:])
                fewest = max(fewest, min(rows / self.n_classes / 10, _ENOUGH_ROWS))
        has_enough = found.sums[..., ROWS] > fewest - _ROUNDING
        found = found.where(has_enough.sum(axis=1) > 1)
        penalty = 0.0 if seen is None else _log2(len(found) or 1) / (rows + float(gaps[ROWS]))
        gap_weight = float(gaps[WEIGHT])
        return TextbookCandidates(**vars(found), gap_weight=gap_weight, penalty=penalty, seen=seen)

    def choose(self, tables: Sequence[Candidates]) -> Candidates | None:
        """ID3 takes the best gain. C4.5 takes the best gain ratio, among gains that are average."""
        if not self.is_c45:
            return super().choose(tables)
        least = max(self.average_gain(tables) - _NEAR_AVERAGE, _ROUNDING)
        good = [it for it in tables if isinstance(it, TextbookCandidates) and it.gain >= least]
        return good[first_best(np.array([it.gain_ratio for it in good]), 1)] if good else None

    def average_gain(self, tables: Sequence[Candidates]) -> float:
        """Less the thresholds that do not pay their penalty, and any column like a row's name."""
        levels, many = self.set_levels, _MANY_LEVELS * len(self.root.rows)
        gains = {it.column: float(it.gains[it.best]) for it in tables}
        gains = {column: it for column, it in gains.items() if it > _ROUNDING or levels[column]}
        usual = [it for column, it in gains.items() if levels[column] < many] or [*gains.values()]
        return math.fsum(usual) / max(1, len(usual))

    def descend(self, sample: Sample, column: int, takes_branch: Flags) -> Sample:
        is_gap = np.isnan(self.X[sample.rows, column])
        if not is_gap.any():
            return sample.where(takes_branch)
        weight = self.weight[sample.rows] * sample.shares * ~is_gap
        share = total(weight * takes_branch) / total(weight)
        shared = Sample(sample.rows, np.where(is_gap, sample.shares * share, sample.shares))
        return shared.where(is_gap | takes_branch)


def search_for(training: TrainingSet, tree: TreeSettings) -> Search:
    return (Search if tree.algorithm == "cart" else TextbookSearch)(training, tree)


def check_algorithm(tree: TreeSettings, is_one_tree: bool) -> None:
    """Refuse the settings that it would ignore. `criterion` is for the CART trees beside it."""
    name, changed = f"tree.algorithm {tree.algorithm}", tree.model_dump(exclude_defaults=True)
    if "confidence" in changed and tree.algorithm != "c4.5":
        raise TreesError(f"{name} has no use for tree.confidence.", "Leave it out, or use c4.5.")
    if tree.algorithm == "cart":
        return
    if not is_one_tree:
        fix = "Use cart. To compare the two, set `algorithm` on one entry of `compare`."
        raise TreesError(f"{name} grows a single tree, and this model has many.", fix)
    if unused := sorted(changed.keys() - _SETTINGS):
        raise TreesError(f"{name} has no use for tree.{unused[0]}.", "Leave it out, or use cart.")


def criterion_notices(trees: Iterable[TreeSettings]) -> list[str]:
    """It is no error, since one config can serve CART as well."""
    return sorted(
        {
            f"{tree.algorithm.upper()} always uses entropy; tree.criterion {tree.criterion} is "
            "only for CART."
            for tree in trees
            if tree.algorithm != "cart" and tree.criterion not in (None, "entropy")
        }
    )


@dataclass(eq=False)
class _Node:
    """Its children go by level, or else are 0 for `x <= threshold` and 1 for the rest."""

    sums: Floats
    column: int = -1
    threshold: float | None = None
    children: dict[int, _Node] = field(default_factory=dict)
    gaps_key: int = 0  # the child that predicts a row with a gap
    errors: float = 0.0  # of the subtree, by the latest estimate

    @property
    def label(self) -> int:
        return int(self.sums[PARTS].argmax())

    @property
    def heaviest_key(self) -> int:
        return max(self.children, key=lambda key: self.children[key].sums[WEIGHT])

    @property
    def others_key(self) -> int:
        """The child for levels that no row had here: if possible, a leaf of this node's class."""

        def merit(key: int) -> tuple[bool, float]:
            child = self.children[key]
            return not child.children and child.label == self.label, child.sums[WEIGHT]

        return max(self.children, key=merit)

    def keys(self, cells: Floats) -> Floats:
        """The child of each cell, or NaN for a gap."""
        if self.threshold is None:
            return cells
        return np.where(np.isnan(cells), np.nan, cells > self.threshold)


def grow_textbook_tree(training: TrainingSet, tree: TreeSettings) -> Forest:
    """`max_depth` cuts the finished tree, so that one fit gives the tree of every depth."""
    search = TextbookSearch(training, tree)
    grower = _Grower(search)
    root = grower.grow()
    if search.is_c45 and tree.confidence is not None:
        grower.prune(root, tree.confidence)
    grower.route_gaps(root)
    # C4.5's threshold is a training value, so there is no room to round it.
    spacing = np.where(search.is_c45, 0.0, training.ranked.ranks.spacing)
    lists, has_gaps = _as_lists(root), training.ranked.ranks.has_gaps
    forest = pack_forest(lists, search.set_levels, search.n_classes, "entropy", spacing, has_gaps)
    return cut(replace(forest, algorithm=tree.algorithm), tree.max_depth)


class _Grower:
    """Its walks keep their own stacks, since a tree can be deeper than Python can recurse."""

    def __init__(self, search: TextbookSearch) -> None:
        self._search = search
        sums = search.sums(search.root)
        self._row_weight = float(sums[WEIGHT] / sums[ROWS])

    def grow(self) -> _Node:
        search, columns = self._search, range(self._search.X.shape[1])
        root = _Node(search.sums(search.root))
        waiting, grown = [(root, search.root)], []
        while waiting:
            stop_if_cancelled()
            node, sample = waiting.pop()
            grown.append(node)
            is_mixed = np.count_nonzero(node.sums[PARTS]) > 1
            if not is_mixed or node.sums[ROWS] < 2 * search.fewest - _ROUNDING:
                continue
            if chosen := search.choose(search.tables(sample, columns)):
                node.column = chosen.column
                if not search.set_levels[node.column]:
                    node.threshold = float(chosen.thresholds[chosen.best])
                waiting += self._hand_down(node, sample)
        if search.is_c45:
            self._drop_useless_subtrees(grown)
        return root

    def _part(self, node: _Node, sample: Sample) -> Iterator[tuple[int, Sample]]:
        keys = node.keys(self._search.X[sample.rows, node.column])
        for key in np.unique(keys[~np.isnan(keys)]):
            yield int(key), self._search.descend(sample, node.column, keys == key)

    def _hand_down(self, node: _Node, sample: Sample) -> list[tuple[_Node, Sample]]:
        """Give the children their rows. A level that has no child yet gets a leaf."""
        parts = []
        for key, part in self._part(node, sample):
            sums = self._search.sums(part)
            child = node.children.setdefault(key, _Node(sums))
            child.sums = sums
            parts.append((child, part))
        return parts

    def _wrong(self, sums: Floats) -> float:
        """The errors of a leaf, in rows of average weight."""
        return max(0.0, float(sums[WEIGHT] - sums[PARTS].max())) / self._row_weight

    def _drop_useless_subtrees(self, parents_first: list[_Node]) -> None:
        """Those that get no more training rows right than a leaf would."""
        for node in reversed(parents_first):
            node.errors = self._wrong(node.sums)
            below = math.fsum(child.errors for child in node.children.values())
            if node.children and below < node.errors - _LEAST_SAVING:
                node.errors = below
            else:
                node.children = {}

    def prune(self, root: _Node, confidence: float) -> None:
        """From the leaves up, a node gives way to a leaf or to its largest branch, if no worse."""
        waiting = [(root, self._search.root, False)]
        while waiting:
            stop_if_cancelled()
            node, sample, are_children_done = waiting.pop()
            if node.children and not are_children_done:
                waiting.append((node, sample, True))
                waiting += [(*part, False) for part in self._hand_down(node, sample)]
                continue
            node.errors = self._estimate(node.sums, confidence)
            if not node.children:
                continue
            largest = node.children[node.heaviest_key]
            as_it_is = math.fsum(child.errors for child in node.children.values())
            raised = math.fsum(self._estimate(it, confidence) for it in self._ends(largest, sample))
            if node.errors <= min(as_it_is, raised) + _PRUNING_MARGIN:
                node.children = {}
            elif raised <= as_it_is + _PRUNING_MARGIN:
                node.column, node.threshold = largest.column, largest.threshold
                node.children = largest.children
                waiting.append((node, sample, False))
            else:
                node.errors = as_it_is

    def _ends(self, top: _Node, sample: Sample) -> Iterator[Floats]:
        """The sums that a subtree's leaves would have, if it were given these rows."""
        waiting: list[tuple[_Node | None, Sample]] = [(top, sample)]
        while waiting:
            node, sample = waiting.pop()
            if node and node.children:
                waiting += [(node.children.get(key), it) for key, it in self._part(node, sample)]
            else:
                yield self._search.sums(sample)

    def _estimate(self, sums: Floats, confidence: float) -> float:
        return estimate_errors(
            float(sums[WEIGHT]) / self._row_weight, self._wrong(sums), confidence
        )

    def route_gaps(self, root: _Node) -> None:
        """Send each node's gaps down the branch that gets most of them right, or the heaviest."""
        search = self._search
        waiting, parents_first = [(root, search.root)], []
        while waiting:
            node, sample = waiting.pop()
            if node.children:
                is_gap = np.isnan(search.X[sample.rows, node.column])
                parents_first.append((node, sample.where(is_gap)))
                waiting += self._hand_down(node, sample)
        for node, gaps in reversed(parents_first):
            merits = {
                key: (self._weigh_right(child, gaps), child.sums[WEIGHT])
                for key, child in node.children.items()
            }
            node.gaps_key = max(merits, key=merits.__getitem__)

    def _weigh_right(self, top: _Node, sample: Sample) -> float:
        """The weight of the rows that a subtree predicts rightly."""
        waiting, right = [(top, sample)] if len(sample.rows) else [], []
        while waiting:
            node, sample = waiting.pop()
            if not node.children:
                right.append(self._search.sums(sample)[PARTS][node.label])
                continue
            keys = node.keys(self._search.X[sample.rows, node.column])
            keys = np.where(np.isnan(keys), node.gaps_key, keys)
            keys = np.where(np.isin(keys, list(node.children)), keys, node.others_key)
            waiting += [
                (node.children[int(it)], sample.where(keys == it)) for it in np.unique(keys)
            ]
        return math.fsum(right)


def estimate_errors(rows: float, errors: float, confidence: float) -> float:
    """C4.5's pessimistic count of a leaf's errors: its rows times an upper limit on its error rate.

    The limit is the binomial's for no errors, and from one error on the normal approximation's.
    """
    if errors < 1:
        flawless = rows * (1 - float(exp(np.array(_log2(confidence) / _log2(math.e) / rows))))
        at_one = max(1.0, estimate_errors(rows, 1, confidence))
        return flawless + errors * (at_one - flawless)
    if errors + 0.5 >= rows:
        return rows
    z, rate = _deviate(confidence), (errors + 0.5) / rows
    spread = z * math.sqrt(rate * (1 - rate) / rows + z * z / (4 * rows * rows))
    return rows * (rate + z * z / (2 * rows) + spread) / (1 + z * z / rows)


@cache
def _deviate(confidence: float) -> float:
    return round(-NormalDist().inv_cdf(confidence), 9)  # its last bits may differ between machines


@cache
def _log2(number: float) -> float:
    return float(log2(np.array(number)))


def _as_lists(root: _Node) -> ForestLists:
    """The tree in binary nodes. Each is a node, with the keys of the children that it has left."""

    def enter(node: _Node) -> tuple[_Node, list[int]]:
        last = node.others_key if node.children and node.threshold is None else None
        return node, sorted(node.children, key=lambda key: (key == last, key))

    stored, steps = [enter(root)], []
    for place, (node, keys) in enumerate(stored):  # the list grows as it is read
        if keys:
            steps.append(len(stored) - place)
            first, *rest = keys
            stored.append(enter(node.children[first]))
            stored.append((node, rest) if len(rest) > 1 else enter(node.children[rest[0]]))

    splits = [(node, keys[0]) for node, keys in stored if keys]
    levels = np.array([key for node, key in splits if node.threshold is None], np.int64)
    sums = np.array([node.sums for node, keys in stored if not keys])
    # Whole numbers of rows, that add up although shares of rows do not come out whole.
    rows = np.maximum(np.diff(np.rint(sums[:, ROWS].cumsum()), prepend=0), 1).astype(np.int64)
    rows[rows.argmax()] = max(1, rows.max() - (rows.sum() - round(root.sums[ROWS])))
    owners, labels = np.nonzero(sums[:, PARTS])
    weight = total(sums[:, PARTS])
    return ForestLists(
        tree_sizes=np.array([len(stored)]),
        is_leaf=np.array([not keys for _, keys in stored]),
        column=np.array([node.column for node, _ in splits], np.int64),
        child=np.array(steps, np.int64),
        missing_left=np.array([node.gaps_key == key for node, key in splits], bool),
        threshold=np.array([node.threshold for node, _ in splits if node.threshold is not None]),
        set_sizes=np.ones_like(levels),
        set_members=levels,
        rows=rows,
        weight=rows if np.array_equal(weight, rows) else weight,
        mean=np.empty(0),
        variance=np.empty(0),
        class_counts=np.bincount(owners),
        class_members=labels,
        class_shares=sums[:, PARTS][owners, labels] / weight[owners],
    )
