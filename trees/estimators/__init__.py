"""scikit-learn's trees, forests and boosters, on this package's engine."""

from trees.errors import require_extra

require_extra("sklearn", "An estimator")
