"""scikit-learn's four tree estimators, on this package's engine."""

from trees.errors import require_extra

require_extra("sklearn", "An estimator")
