"""Which pruned tree does cross-validation choose? One fit per fold scores the whole path."""

import math
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from trees.arrays import Floats, Ints
from trees.data.schema import Schema
from trees.experiments.experiment import Experiment, Outcome, Part
from trees.experiments.splits import Holdout, Study
from trees.experiments.statistics import recommend, summarise_folds
from trees.metrics.subtrees import Subtrees
from trees.models.forest import Forest
from trees.models.pruning import collapse_alphas, prune
from trees.models.questions import ask
from trees.models.spec import Contender
from trees.results.document import ChosenTree, Node, rounded

DEFAULT_FOLDS = 5
SAME_ALPHA = 1e-9  # links that are equally weak can differ this much by rounding
LEAVES_LISTED, LEVELS_LISTED = 12, 3  # a tree with more leaves is listed down to this level


class Path(NamedTuple):
    """A tree's subtrees, from the root alone to the whole. Each holds from its alpha upwards."""

    alphas: Floats
    columns: dict[str, Floats]
    tree: Forest | None


class PruningPath:
    """A tree's path, cross-validated. It takes the place of `tree.ccp_alpha`."""

    def __init__(self, study: Study, model: Contender) -> None:
        self.folds, self._scale = study.config.folds or DEFAULT_FOLDS, study.scale
        unpruned, work = model.but(ccp_alpha=0.0), model.work_per_tree(study)
        folds = (None, *range(self.folds))
        self.parts = [Part(_trace, (unpruned, fold, self.folds), work) for fold in folds]

    def gather(self, holdout: Holdout, outputs: Iterator[Path]) -> Outcome:
        path = next(outputs)
        middles = _middles(path.alphas)
        scores = [
            fold.columns["test"][_steps_at(fold.alphas, middles)]
            for fold in islice(outputs, self.folds)
        ]
        columns = path.columns | summarise_folds(np.array(scores))
        columns["recommended"] = recommend(columns, self._scale)
        outcome = Outcome([{"alpha": alpha} for alpha in path.alphas.tolist()], columns)
        if path.tree:
            step = _chosen_step(outcome)
            alpha = _shortest_alpha(path.alphas, step)
            tree = prune(path.tree, alpha)
            nodes = _list_nodes(tree, holdout.data.schema)
            outcome.sections = {"tree": ChosenTree(ccp_alpha=alpha, nodes=nodes)}
            if holdout.wants_influences:
                outputs_held = tree.predict(holdout.X[holdout.held_rows])
                outcome.influences[step] = holdout.influences(outputs_held)
        return outcome


class Prune(Experiment):
    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self._path = PruningPath(study, Contender(self.config.tree))
        self.folds, self.outer_folds = self._path.folds, 0

    def recommend(self, columns: Mapping[str, Floats]) -> Floats:
        return recommend(columns, self.study.scale)

    def parts(self) -> list[Part]:
        return self._path.parts

    def gather(self, holdout: Holdout, outputs: Iterator[Any]) -> Outcome:
        return self._path.gather(holdout, outputs)

    def align(self, outcome: Outcome, first: Outcome) -> Outcome:
        """Each repeat has a path of its own, which is read at the alphas of the first."""
        own, wanted = (np.array([key["alpha"] for key in one.keys]) for one in (outcome, first))
        steps = _steps_at(own, _middles(wanted))
        columns = {name: column[steps] for name, column in outcome.columns.items()}
        chosen = _steps_at(wanted, _middles(own)[[_chosen_step(outcome)]])
        columns["recommended"] = np.bincount(chosen, minlength=len(wanted)).astype(np.float64)
        return Outcome(first.keys, columns)

    def record(self, outcome: Outcome) -> Outcome:
        return chosen_row(outcome)


def chosen_row(outcome: Outcome) -> Outcome:
    return outcome.pick(_chosen_step(outcome))


def _chosen_step(outcome: Outcome) -> int:
    return int(outcome.columns["recommended"].argmax())


def _trace(holdout: Holdout, model: Contender, fold: int | None, folds: int) -> Path:
    if fold is not None:
        holdout = holdout.fold(fold, folds)
    tree = model.grow(holdout)
    collapse = collapse_alphas(tree)
    alphas = np.unique(collapse)[::-1]
    alphas = alphas[np.append(True, alphas[1:] < alphas[:-1] * (1 - SAME_ALPHA))]
    subtrees = Subtrees.at_alphas(tree.nodes, collapse, alphas)
    columns = holdout.score_subtrees(subtrees, tree.apply(holdout.X)[0])
    return Path(alphas, columns, tree if holdout.is_first or holdout.wants_influences else None)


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


def _list_nodes(tree: Forest, schema: Schema) -> list[Node]:
    nodes = tree.nodes
    leaves = nodes.leaves_below
    last_level = LEVELS_LISTED if leaves[0] > LEAVES_LISTED else LEAVES_LISTED
    listed, waiting = [], [0]
    while waiting:
        node = waiting.pop()
        question = None if nodes.is_leaf[node] else ask(tree, node, schema)
        value = nodes.value[node]
        listed.append(
            Node(
                level=int(nodes.depth[node]),
                question=question.text if question else None,
                rows=int(nodes.rows[node]),
                leaves=int(leaves[node]),
                prediction=schema.classes[value.argmax()] if schema.classes else rounded(value[0]),
            )
        )
        if question and nodes.depth[node] < last_level:
            children = [int(nodes.left[node]), int(nodes.right[node])]
            waiting += reversed(children) if question.yes_is_left else children
    return listed
