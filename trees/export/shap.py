"""SHAP values, from the `shap` package's own tree explainer."""

from typing import Any

import numpy as np

from trees.errors import TreesError, require_extra
from trees.models.forest import Forest
from trees.models.model import Model
from trees.text import listed


def shap_values(model: Any, table: object) -> Any:
    """A `shap.Explanation` of what a loaded model or a fitted estimator predicts for each row.

    Its values and its base value add up to the predicted number, or to each class's probability.
    """
    require_extra("shap", "shap_values")
    import shap

    if isinstance(model, Model):
        X = model.encode(table)
    elif hasattr(model, "_encode"):
        X, model = np.asarray(model._encode(table), np.float64), model.model_
    else:
        cause = f"Cannot explain a {type(model).__name__}."
        raise TreesError(cause, "Give a model from trees.load, or an estimator of this package.")
    forest = model.forest
    trees = [_describe(model, forest.select(range(k, k + 1))) for k in range(forest.n_trees)]
    explainer = shap.TreeExplainer({"trees": trees})
    values = explainer.shap_values(X)
    base_values = np.reshape(explainer.expected_value, values.shape[2:])
    return shap.Explanation(
        values,
        base_values=np.broadcast_to(base_values, (len(X), *values.shape[2:])).copy(),
        data=X,
        display_data=_with_levels(model, X),
        feature_names=model.schema.names,
        output_names=list(model.schema.classes) if values.ndim == 3 else None,
    )


def _describe(model: Model, tree: Forest) -> dict[str, Any]:
    nodes, values = tree.nodes, tree.nodes.value
    if nodes.is_set.any():
        names = [model.schema.names[column] for column in np.unique(nodes.feature[nodes.is_set])]
        raise TreesError(
            f"SHAP cannot express splits into sets of levels, as of {listed(names)}.",
            "Fit it with tree.text_splits=ordered, or text_splits='ordered' in an estimator.",
        )
    if model.combiner.voting == "majority" and tree.n_classes:
        values = np.eye(tree.n_classes)[values.argmax(axis=1)]
    return {
        "children_left": nodes.left,
        "children_right": nodes.right,
        "children_default": np.where(nodes.missing_left, nodes.left, nodes.right),
        "features": nodes.feature,
        "thresholds": np.where(nodes.is_leaf, 0, nodes.threshold),
        "values": values / model.combiner.divisor(model.forest.n_trees),
        "node_sample_weight": nodes.weight,
    }


def _with_levels(model: Model, X: Any) -> Any:
    """The cells as plots should show them: a level by its name."""
    if not any(model.schema.level_counts):
        return None
    cells = X.astype(object)
    for column, feature in enumerate(model.schema.features):
        if feature.levels:
            codes, names = X[:, column], np.array([*feature.levels, "(new)", "(missing)"], object)
            places = np.where(np.isnan(codes), -1, np.where(np.floor(codes) < codes, -2, codes))
            cells[:, column] = names[places.astype(np.intp)]
    return cells
