"""Exact, fast and reproducible experiments with decision trees and random forests."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trees.estimators.forest import RandomForestClassifier as RandomForestClassifier
    from trees.estimators.forest import RandomForestRegressor as RandomForestRegressor
    from trees.estimators.tree import DecisionTreeClassifier as DecisionTreeClassifier
    from trees.estimators.tree import DecisionTreeRegressor as DecisionTreeRegressor

    from .api import compare as compare
    from .api import forest as forest
    from .api import prune as prune
    from .api import sweep as sweep

# Each name is imported when first used, so that `import trees` loads nothing heavy.
_HOMES = {
    "sweep": "api:sweep",
    "forest": "api:forest",
    "prune": "api:prune",
    "compare": "api:compare",
    "Result": "results.document:Result",
    "TreesError": "errors:TreesError",
    "TreesWarning": "errors:TreesWarning",
    "load": "models.storage:load_model",
    "Model": "models.model:Model",
    "DecisionTreeClassifier": "estimators.tree:DecisionTreeClassifier",
    "DecisionTreeRegressor": "estimators.tree:DecisionTreeRegressor",
    "RandomForestClassifier": "estimators.forest:RandomForestClassifier",
    "RandomForestRegressor": "estimators.forest:RandomForestRegressor",
    "export_graphviz": "estimators.exports:export_graphviz",
    "export_text": "estimators.exports:export_text",
    "shap_values": "export.shap:shap_values",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'trees' has no attribute {name!r}")
    module, attribute = _HOMES[name].split(":")
    return getattr(import_module(f".{module}", __name__), attribute)


def __dir__() -> list[str]:
    return list(_HOMES)
