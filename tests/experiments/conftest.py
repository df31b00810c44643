import numpy as np
import pytest


@pytest.fixture
def make_table():
    """Columns a, b, c and a target y, without ties. Only a and b matter. 0 classes: numbers."""

    def make(rows=300, classes=2, seed=0, weighted=False):
        random = np.random.RandomState(seed)
        # scikit-learn reads features as float32.
        a, b, c = random.rand(3, rows).astype(np.float32).astype(np.float64)
        y = a + 0.5 * b + 0.2 * random.randn(rows)
        if classes:
            y = np.searchsorted(np.quantile(y, np.arange(1, classes) / classes), y)
        table = {"a": a, "b": b, "c": c, "y": y}
        return table | ({"w": random.uniform(0.2, 3, rows)} if weighted else {})

    return make
