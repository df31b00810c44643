"""One module for each experiment, named as its command. Its `EXPERIMENT` is its class."""

from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING

from trees.errors import TreesError

if TYPE_CHECKING:
    from trees.experiments.experiment import Experiment


def experiment_names() -> list[str]:
    """Found without importing any, which takes Numba."""
    return [module.name for module in iter_modules(__path__)]


def find_experiment(name: str) -> type[Experiment]:
    if name not in experiment_names():
        fix = f"They are {', '.join(experiment_names())}. A newer version of trees may have more."
        raise TreesError(f"There is no experiment {name!r}.", fix)
    kind: type[Experiment] = import_module(f".{name}", __name__).EXPERIMENT
    return kind
