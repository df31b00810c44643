"""Exact, fast and reproducible experiments with decision trees, forests and boosting."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trees.estimators.boosting import (
        HistGradientBoostingClassifier as HistGradientBoostingClassifier,
    )
    from trees.estimators.boosting import (
        HistGradientBoostingRegressor as HistGradientBoostingRegressor,
    )
    from trees.estimators.forest import ExtraTreesClassifier as ExtraTreesClassifier
    from trees.estimators.forest import ExtraTreesRegressor as ExtraTreesRegressor
    from trees.estimators.forest import RandomForestClassifier as RandomForestClassifier
    from trees.estimators.forest import RandomForestRegressor as RandomForestRegressor
    from trees.estimators.tree import DecisionTreeClassifier as DecisionTreeClassifier
    from trees.estimators.tree import DecisionTreeRegressor as DecisionTreeRegressor

    from .api import ExperimentFunction
    from .baselines.comparison import diff as diff
    from .baselines.runs import check as check
    from .baselines.runs import run as run
    from .export.evaluation import evaluate as evaluate
    from .export.explanation import explain as explain
    from .fitting import fit as fit

    sweep: ExperimentFunction
    forest: ExperimentFunction
    boost: ExperimentFunction
    prune: ExperimentFunction
    compare: ExperimentFunction

# Each name is imported when first used, so that `import trees` loads nothing heavy.
_HOMES = {
    "run": "baselines.runs:run",
    "check": "baselines.runs:check",
    "diff": "baselines.comparison:diff",
    "fit": "fitting:fit",
    "evaluate": "export.evaluation:evaluate",
    "Evaluation": "export.evaluation:Evaluation",
    "Result": "api:Result",
    "TreesError": "errors:TreesError",
    "TreesWarning": "errors:TreesWarning",
    "load": "models.model:load_model",
    "Model": "models.model:Model",
    "DecisionTreeClassifier": "estimators.tree:DecisionTreeClassifier",
    "DecisionTreeRegressor": "estimators.tree:DecisionTreeRegressor",
    "ExtraTreesClassifier": "estimators.forest:ExtraTreesClassifier",
    "ExtraTreesRegressor": "estimators.forest:ExtraTreesRegressor",
    "RandomForestClassifier": "estimators.forest:RandomForestClassifier",
    "RandomForestRegressor": "estimators.forest:RandomForestRegressor",
    "HistGradientBoostingClassifier": "estimators.boosting:HistGradientBoostingClassifier",
    "HistGradientBoostingRegressor": "estimators.boosting:HistGradientBoostingRegressor",
    "export_graphviz": "estimators.exports:export_graphviz",
    "export_text": "estimators.exports:export_text",
    "explain": "export.explanation:explain",
    "plot_tree": "estimators.exports:plot_tree",
    "show": "export.showing:show",
    "shap_values": "export.shap:shap_values",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        module, attribute = _HOMES[name].split(":")
        return getattr(import_module(f".{module}", __name__), attribute)
    if name in __dir__():
        return import_module(".api", __name__).experiment_function(name)
    raise AttributeError(f"module 'trees' has no attribute {name!r}")


def __dir__() -> list[str]:
    """Each experiment is a function of its name, too."""
    return [*_HOMES, *import_module(".experiments.kinds", __name__).experiment_names()]
