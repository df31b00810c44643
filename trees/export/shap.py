"""SHAP values, in the form that the `shap` package's plots take."""

from typing import Any

import numpy as np

from trees.errors import require_extra
from trees.models.model import Model, as_model
from trees.models.shapley import find_shap_values


def shap_values(model: Any, table: object, jobs: int | None = None) -> Any:
    """A `shap.Explanation` of what a loaded model or a fitted estimator predicts for each row.

    Its values and its base value add up to the predicted number, or to each class's probability.
    A booster's add up to its output before the link: log-odds, for two classes.
    """
    require_extra("shap", "shap_values")
    import shap

    encode, model = getattr(model, "_encode", None), as_model(model, "explain")
    X = np.asarray((encode or model.encode)(table), np.float64)  # an estimator reads its own way
    values, base = find_shap_values(model, X, jobs)
    if len(base) == 1:
        values, base = values[:, :, 0], base[0]
    return shap.Explanation(
        values,
        base_values=np.broadcast_to(base, (len(X), *values.shape[2:])).copy(),
        data=X,
        display_data=_with_levels(model, X),
        feature_names=model.schema.names,
        output_names=list(model.schema.classes) if values.ndim == 3 else None,
    )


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
