"""One module for each command, holding the function of the same name."""

from pkgutil import iter_modules

# Help and reports list the experiments first: these in this order, and then any others.
_FIRST = ("sweep", "forest", "boost", "prune", "compare")
_LAST = (
    "run",
    "check",
    "diff",
    "init",
    "fit",
    "predict",
    "evaluate",
    "explain",
    "show",
    "export",
    "report",
)
_OTHERS = {module.name for module in iter_modules(__path__)} - {*_FIRST, *_LAST}
COMMANDS = (*_FIRST, *sorted(_OTHERS), *_LAST)
