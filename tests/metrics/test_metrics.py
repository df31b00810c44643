"""Every metric against scikit-learn's, and every shortcut against the long way round."""

from pathlib import Path

import numpy as np
import pytest
from model_helpers import setup_of
from sklearn import metrics as reference

import trees
from trees.config.model import TreeSettings
from trees.experiments.kinds import experiment_names
from trees.metrics.metric import (
    Metric,
    RankedMetric,
    TalliedMetric,
    Truth,
    assess_together,
    sum_by_bin,
)
from trees.metrics.registry import METRICS
from trees.metrics.subtrees import Subtrees
from trees.models.grow import grow_tree
from trees.models.pruning import collapse_alphas, cut, prune
from trees.models.ranks import rank_table
from trees.models.spec import spec_of
from trees.models.training import TrainingSet

CASES = [
    (name, n_classes)
    for name, metric in METRICS.items()
    for n_classes in ((2, 4) if metric.task == "classification" else (0,))
]
every_metric = pytest.mark.parametrize(("name", "n_classes"), CASES)
both_weightings = pytest.mark.parametrize("weighted", [False, True])


def expected(name, y, outputs, weight):
    is_binary, labels = outputs.shape[1] == 2, outputs.argmax(axis=1)
    average = {"average": "binary" if is_binary else "macro"}
    function, answers, options = {
        "accuracy": (reference.accuracy_score, labels, {}),
        "balanced_accuracy": (reference.balanced_accuracy_score, labels, {}),
        "precision": (reference.precision_score, labels, average | {"zero_division": 0}),
        "recall": (reference.recall_score, labels, average | {"zero_division": 0}),
        "f1": (reference.f1_score, labels, average),
        "average_precision": (
            reference.average_precision_score,
            outputs[:, -1] if is_binary else outputs,
            {},
        ),
        "brier": (reference.brier_score_loss, outputs, {}),
        "mse": (reference.mean_squared_error, outputs[:, 0], {}),
        "poisson_deviance": (reference.mean_poisson_deviance, outputs[:, 0], {}),
        "roc_auc": (
            reference.roc_auc_score,
            outputs[:, -1] if is_binary else outputs,
            {"multi_class": "ovr"},
        ),
        "log_loss": (reference.log_loss, outputs, {}),
        "r2": (reference.r2_score, outputs[:, 0], {}),
        "rmse": (reference.root_mean_squared_error, outputs[:, 0], {}),
        "mae": (reference.mean_absolute_error, outputs[:, 0], {}),
    }[name]
    return function(y, answers, sample_weight=weight, **options)


def truth_of(y, weight, n_classes):
    return Truth.of(y, weight, n_classes, positive=1 if n_classes == 2 else None)


def score(name, y, outputs, weight=None):
    metric, n_classes = METRICS[name], outputs.shape[1] * (outputs.shape[1] > 1)
    return metric.score(truth_of(y, weight, n_classes), metric.predictions(outputs))


def draw(n_classes, weighted, rows=120, name=""):
    random = np.random.RandomState(n_classes)
    weight = random.uniform(0, 3, rows) if weighted else None
    if name == "poisson_deviance":
        means = random.uniform(0.1, 5, rows)
        return random.poisson(means).astype(float), means[:, None], weight
    if not n_classes:
        y = 1e6 + random.randn(rows)
        return y, (y + random.randn(rows))[:, None], weight
    y = random.randint(n_classes, size=rows)
    votes = random.randint(3, size=(rows, n_classes)) + np.eye(n_classes)[y] * (
        random.rand(rows, 1) < 0.7
    )
    votes[:, 0] += votes.sum(axis=1) == 0
    return y, votes / votes.sum(axis=1, keepdims=True), weight


@every_metric
@both_weightings
def test_a_score_agrees_with_scikit_learn(name, n_classes, weighted):
    y, outputs, weight = draw(n_classes, weighted, name=name)
    assert score(name, y, outputs, weight) == pytest.approx(expected(name, y, outputs, weight))


@every_metric
def test_a_block_has_the_influence_that_leaving_it_out_shows(name, n_classes):
    y, outputs, weight = draw(n_classes, weighted=True, rows=600, name=name)
    metric, blocks = METRICS[name], np.arange(len(y)) % 40
    influences = metric.influences(
        truth_of(y, weight, n_classes), metric.predictions(outputs), blocks
    )
    without = [
        score(name, *(part[blocks != b] for part in (y, outputs, weight))) for b in range(40)
    ]
    exact = score(name, y, outputs, weight) - np.array(without)
    closeness = 0.1 if isinstance(metric, RankedMetric) else 1e-6  # theirs is to first order
    assert influences == pytest.approx(exact, abs=closeness * np.abs(exact).max())


@every_metric
@both_weightings
def test_one_walk_scores_every_depth_and_every_pruning(name, n_classes, weighted, make_table):
    table = make_table(rows=160, classes=n_classes, weighted=weighted)
    X, y, weight = np.column_stack([table[c] for c in "abc"]), table["y"], table.get("w")
    y = y if METRICS[name].takes_negatives else np.abs(y)
    training = TrainingSet(rank_table(X, [0, 0, 0]), y, n_classes, np.arange(60), weight)
    tree = grow_tree(training, TreeSettings())
    truth, leaves = truth_of(y, weight, n_classes), tree.apply(X)[0]

    depths, collapse = np.array([1, 2, 4, 5, 99]), collapse_alphas(tree)
    alphas = np.unique(collapse)[::-1]
    for series, models in (
        (Subtrees.at_depths(tree.nodes, depths), [cut(tree, depth) for depth in depths]),
        (Subtrees.at_alphas(tree.nodes, collapse, alphas), [prune(tree, a) for a in alphas]),
    ):
        one_by_one = [score(name, y, model.predict(X), weight) for model in models]
        assert series.score(METRICS[name], truth, leaves) == pytest.approx(one_by_one, abs=1e-12)
        assert series.count_leaves().tolist() == [model.n_leaves[0] for model in models]


@pytest.mark.parametrize(
    ("name", "y", "outputs"),
    [
        ("r2", [0.1] * 7, [[0.3]] * 7),
        ("roc_auc", [1, 1], [[0.2, 0.8], [0.6, 0.4]]),
        ("f1", [0, 0], [[0.9, 0.1], [0.6, 0.4]]),
        ("recall", [0, 0], [[0.9, 0.1], [0.6, 0.4]]),
        ("average_precision", [0, 0], [[0.9, 0.1], [0.6, 0.4]]),
    ],
)
def test_an_undefined_score_is_nan(name, y, outputs):
    assert np.isnan(score(name, np.array(y), np.array(outputs)))


@every_metric
def test_no_rows_have_no_score(name, n_classes):
    y, outputs, _ = draw(n_classes, weighted=False)
    assert np.isnan(score(name, y[:0], outputs[:0]))


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize("name", ["balanced_accuracy", "precision", "recall", "f1"])
def test_a_class_absent_from_the_test_rows_counts_as_in_scikit_learn(name):
    y, outputs = np.array([0, 0, 1, 1]), np.eye(4)[[0, 2, 1, 1]]
    assert score(name, y, outputs) == pytest.approx(expected(name, y, outputs, None))


def test_a_model_that_flags_nothing_has_a_precision_of_0():
    assert score("precision", np.array([0, 1]), np.array([[0.9, 0.1], [0.6, 0.4]])) == 0


def test_poisson_deviance_takes_a_prediction_of_0_but_no_negative_target():
    assert score("poisson_deviance", np.array([0.0, 3.0]), np.array([[0.0], [3.0]])) == 0
    clipped = reference.mean_poisson_deviance([2.0], [2.0**-52])
    assert score("poisson_deviance", np.array([2.0]), np.zeros((1, 1))) == pytest.approx(clipped)
    table = {"x": np.arange(40.0), "y": np.arange(40) / 3 - 5}
    with pytest.raises(trees.TreesError, match="is for counts, but a target is -"):
        trees.sweep(data=table, target="y", metric="poisson_deviance")


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_metrics_assessed_together_are_as_they_are_alone(n_classes):
    y, outputs, weight = draw(n_classes, weighted=True)
    truth, blocks = truth_of(y, weight, n_classes), np.arange(len(y)) % 30
    metrics = [METRICS[name] for name, count in CASES if count == n_classes]
    metrics += [NEW_METRICS["largest"]] * (not n_classes)
    predictions = {metric.reads: metric.predictions(outputs) for metric in metrics}
    together = assess_together(metrics, truth, predictions, blocks)
    for metric in metrics:
        own, found = predictions[metric.reads], together[metric.name]
        assert found.score == pytest.approx(metric.score(truth, own))
        assert found.influences.tolist() == metric.influences(truth, own, blocks).tolist()


def tally_cubes(truth, numbers, bins, n_bins):
    return sum_by_bin(bins, n_bins, truth.weight * np.abs(truth.y - numbers) ** 3, truth.weight)


class LargestError(Metric):
    def score_each(self, truth, predictions):
        return np.abs(predictions - truth.y).max(axis=1)

    def influences(self, truth, predictions, blocks):
        return np.zeros(blocks.max() + 1)


# Entries that no other code knows of: one as the manual describes, and one with no tally.
NEW_METRICS = {
    "cubes": TalliedMetric(
        "cubes", "cubes", "number", -1, tally=tally_cubes, formula=lambda it: it[:, 0] / it[:, 1]
    ),
    "largest": LargestError("largest", "largest error", "number", -1),
}


@pytest.mark.parametrize("command", experiment_names())
@pytest.mark.parametrize("name", [*METRICS, *NEW_METRICS])
def test_every_experiment_gives_every_metrics_own_score(name, command, make_table, monkeypatch):
    """The headline model is fitted again on its own, and scored the plain way."""
    metric = (METRICS | NEW_METRICS)[name]
    monkeypatch.setitem(METRICS, name, metric)
    table = make_table(rows=120, classes=2 if metric.task == "classification" else 0, weighted=True)
    table["y"] = table["y"] if metric.takes_negatives else np.abs(table["y"])
    models = {"small": {"max_depth": 2}, "big": {"n_trees": 5}}
    settings = {"dataset": {"weight": "w"}, "forest": {"n_trees": 5}, "compare": models}
    result = getattr(trees, command)(settings, data=table, target="y", metric=name, folds=3)
    config, row = result.config, result.summary
    tree = config.tree.model_copy(update={"max_depth": row.depth, "ccp_alpha": row.alpha or 0})
    tree = tree.model_copy(
        update={key.removeprefix("tree."): it for key, it in (row.settings or {}).items()}
    )
    spec = spec_of(tree, config.forest if row.n_trees else None)
    if row.model:
        spec = spec_of(*config.compare[row.model].resolve(config))
    elif command == "boost":
        spec = spec_of(tree, config.boost, len(result.data.classes)).with_boost(n_trees=row.n_trees)
    elif result.tree:
        spec = spec.with_tree(ccp_alpha=result.tree.ccp_alpha)
    (holdout,) = setup_of(config, table).holdouts(0)
    scores = holdout.at(row.threshold).score(holdout.fit(spec).outputs(holdout.X, spec.combiner))
    assert (row.train, row.test) == pytest.approx(
        (scores["train"], scores["test"]), rel=1e-5, abs=1e-6
    )
    assert metric.label.lower() in str(result).lower()


def test_every_metric_is_documented_and_a_wrong_name_lists_them():
    manual = (Path(__file__).parents[2] / "docs" / "experiments.md").read_text("utf-8")
    assert all(f"`{name}`" in manual for name in METRICS)
    with pytest.raises(trees.TreesError, match=r"Did you mean accuracy\? They are accuracy, bal"):
        trees.sweep(metric="acuracy")
