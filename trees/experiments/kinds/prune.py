"""The cost-complexity path of a tree, cross-validated. One fit in each fold scores all of it."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from trees.arrays import Floats, Ints
from trees.config.experiment import Config
from trees.experiments.experiment import Experiment, Outputs, Scores, Task
from trees.experiments.splits import Holdout, Setup
from trees.experiments.statistics import recommend, summarise_folds
from trees.experiments.thresholds import Cut, Threshold, choose_thresholds
from trees.metrics.metric import Metric
from trees.metrics.subtrees import Subtrees
from trees.models.forest import Forest
from trees.models.pruning import collapse_alphas, prune
from trees.models.questions import Question, ask, walk_tree
from trees.models.spec import ModelSpec, TreeSpec
from trees.results.document import ChosenTree, Node, Result, Row, rounded

DEFAULT_FOLDS = 5
SAME_ALPHA = 1e-9  # links that are equally weak can differ this much by rounding
LEAVES_LISTED, LEVELS_LISTED = 12, 3  # a tree with more leaves is listed down to this level


class Path(NamedTuple):
    """A tree's subtrees, from the root alone to the whole. Each is the best from its alpha up."""

    alphas: Floats
    columns: dict[str, Floats]
    tree: Forest | None


class PruningPath:
    """A tree's path, cross-validated. It takes the place of `tree.ccp_alpha`."""

    def __init__(self, setup: Setup, spec: ModelSpec) -> None:
        self.folds = setup.config.folds or DEFAULT_FOLDS
        unpruned, work = spec.with_tree(ccp_alpha=0.0), setup.work_per_tree(spec)
        folds = (None, *range(self.folds))  # None is the tree of all the training rows
        self.tasks = [Task(fold, _trace, (unpruned, fold, self.folds), work) for fold in folds]

    def gather(self, holdout: Holdout, outputs: Outputs) -> Scores:
        paths: dict[int | None, Path] = dict(outputs)
        path = paths.pop(None)
        scores = _cross_validate(path, paths.values(), holdout.metric)
        if path.tree:
            step = _chosen_step(scores)
            alpha = _shortest_alpha(path.alphas, step)
            tree = prune(path.tree, alpha)
            thresholds = scores.columns.get("threshold")
            holdout = holdout.at(None if thresholds is None else float(thresholds[step]))
            nodes = _list_nodes(tree, holdout)
            scores.sections = {"tree": ChosenTree(ccp_alpha=alpha, nodes=nodes)}
            if holdout.wants_influences:
                outputs_held = tree.nodes.value[tree.apply(holdout.X[holdout.held_rows])[0]]
                scores.influences[step] = holdout.influences(outputs_held)
        return scores


class Prune(Experiment):
    """Which pruned tree does cross-validation choose?"""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._path = PruningPath(setup, TreeSpec(self.config.tree))
        self.folds, self.outer_folds = self._path.folds, 0

    @classmethod
    def row_spec(cls, result: Result, row: Row, config: Config, holdout: Holdout) -> ModelSpec:
        """A row's own alpha is the rounded edge of its range, so one from inside is taken."""
        alphas = np.array([one.alpha for one in result.rows], float)
        step = result.rows.index(row)
        alpha = _shortest_alpha(alphas, step)
        if result.tree and _steps_at(alphas, np.array([result.tree.ccp_alpha]))[0] == step:
            alpha = result.tree.ccp_alpha
        return TreeSpec(config.tree).with_tree(ccp_alpha=alpha)

    def recommend(self, columns: Mapping[str, Floats]) -> Floats:
        return recommend(columns, self.setup.metric)

    def tasks(self) -> list[Task]:
        return self._path.tasks

    def gather(self, holdout: Holdout, outputs: Outputs) -> Scores:
        return self._path.gather(holdout, outputs)

    def align(self, scores: Scores, first: Scores) -> Scores:
        """Each repeat has a path of its own, which is read at the alphas of the first."""
        own, wanted = (np.array([key["alpha"] for key in one.keys]) for one in (scores, first))
        steps = _steps_at(own, _middles(wanted))
        columns = {name: column[steps] for name, column in scores.columns.items()}
        chosen = _steps_at(wanted, _middles(own)[[_chosen_step(scores)]])
        columns["recommended"] = np.bincount(chosen, minlength=len(wanted)).astype(np.float64)
        return Scores(first.keys, columns)

    def record(self, scores: Scores) -> Scores:
        return chosen_row(scores)


EXPERIMENT = Prune


def chosen_row(scores: Scores) -> Scores:
    return scores.only(_chosen_step(scores))


def choose_pruning(holdout: Holdout, spec: ModelSpec, folds: int | None) -> ModelSpec:
    """`spec` with the `ccp_alpha` that cross-validation on the training rows chooses."""
    folds, unpruned = folds or DEFAULT_FOLDS, spec.with_tree(ccp_alpha=0.0)
    path, *others = (_trace(holdout, unpruned, fold, folds) for fold in (None, *range(folds)))
    step = _chosen_step(_cross_validate(path, others, holdout.metric))
    return spec.with_tree(ccp_alpha=_shortest_alpha(path.alphas, step))


def _cross_validate(path: Path, folds: Iterable[Path], metric: Metric) -> Scores:
    middles = _middles(path.alphas)
    by_fold = [fold.columns["test"][_steps_at(fold.alphas, middles)] for fold in folds]
    columns = path.columns | summarise_folds(np.array(by_fold))
    columns["recommended"] = recommend(columns, metric)
    return Scores([{"alpha": alpha} for alpha in path.alphas.tolist()], columns)


def _chosen_step(scores: Scores) -> int:
    return int(scores.columns["recommended"].argmax())


def _trace(holdout: Holdout, spec: ModelSpec, fold: int | None, folds: int) -> Path:
    if fold is not None:
        holdout = holdout.fold(fold, folds)
    tree = holdout.fit(spec)
    collapse = collapse_alphas(tree)
    alphas = np.unique(collapse)[::-1]
    alphas = alphas[np.append(True, alphas[1:] < alphas[:-1] * (1 - SAME_ALPHA))]
    subtrees = Subtrees.at_alphas(tree.nodes, collapse, alphas)
    thresholds = _thresholds_along(holdout, spec, _middles(alphas))
    columns = holdout.score_subtrees(subtrees, tree.apply(holdout.X)[0], thresholds)
    return Path(alphas, columns, tree if holdout.is_first or holdout.wants_influences else None)


def _thresholds_along(holdout: Holdout, spec: ModelSpec, alphas: Floats) -> list[Threshold]:
    """A path may have thousands of steps, so a run of them shares the threshold of its first.

    A run is an eighth as long as the path before it, so its trees are of about one size.
    """
    firsts = [0]
    while (step := firsts[-1] + 1 + firsts[-1] // 8) < len(alphas):
        firsts.append(step)
    chosen = choose_thresholds(holdout, spec, [1], [Cut(None, it) for it in alphas[firsts]])
    return [chosen[k] for k in np.searchsorted(firsts, range(len(alphas)), side="right") - 1]


def _middles(alphas: Floats) -> Floats:
    """The alpha that stands for each subtree: the geometric middle of its range, as in rpart."""
    roots = np.sqrt(alphas)
    return np.append(math.inf, roots[:-1] * roots[1:])


def _steps_at(alphas: Floats, wanted: Floats) -> Ints:
    return np.searchsorted(-alphas, -wanted)


def _shortest_alpha(alphas: Floats, step: int) -> float:
    """A number that is easy to type, and gives this step's tree."""
    low, high = alphas[step], alphas[step - 1] if step else 4 * alphas[0]
    middle = math.sqrt(low) * math.sqrt(high)
    shortened = (float(f"{middle:.{digits}g}") for digits in range(2, 18))
    return next((alpha for alpha in shortened if low < alpha < high * (1 - SAME_ALPHA)), float(low))


def _list_nodes(tree: Forest, holdout: Holdout) -> list[Node]:
    nodes, schema = tree.nodes, holdout.data.schema
    leaves = nodes.leaves_below
    last_level = LEVELS_LISTED if leaves[0] > LEAVES_LISTED else LEAVES_LISTED

    def question_at(node: int, depth: int) -> Question | None:
        return None if nodes.is_leaf[node] or depth >= last_level else ask(tree, node, schema)

    return [
        Node(
            level=depth,
            # A node at the last level has its question too, though its branches are left out.
            question=None if nodes.is_leaf[node] else ask(tree, node, schema).text,
            rows=int(nodes.rows[node]),
            leaves=int(leaves[node]),
            prediction=_prediction(nodes.value[node], holdout),
        )
        for node, depth, _, _ in walk_tree(tree, question_at)
    ]


def _prediction(value: Floats, holdout: Holdout) -> str | float:
    if classes := holdout.data.schema.classes:
        return classes[int(holdout.decide(value))]
    return float(rounded(float(holdout.metric.predictions(value[np.newaxis])[0])))
