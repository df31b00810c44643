"""Settings that name a class or a column, from the config to the saved model."""

import numpy as np
import polars as pl
import pytest

import trees
from trees.errors import TreesError

RANDOM = np.random.RandomState(0)
AREA, AGE = RANDOM.random_sample((2, 300))
TABLE = pl.DataFrame({"area": AREA, "age": AGE, "visits": RANDOM.poisson(1 + 9 * AREA) * 1.5})


def test_a_model_with_every_extra_is_saved_and_loaded(tmp_path):
    tree = {"criterion": "poisson", "splitter": "random", "monotonic": {"Area": 1}}
    model = trees.fit(
        data=TABLE, target="visits", tree=tree, forest={"n_trees": 5, "max_samples": 0.5}
    )
    model.save(tmp_path / "model.npz")
    loaded = trees.load(tmp_path / "model.npz")
    rising = TABLE.sort("area").with_columns(age=0.5)
    predicted = loaded.predict(rising)
    assert (predicted == model.predict(rising)).all()
    assert np.diff(predicted).min() >= 0 and predicted[0] < predicted[-1]
    assert (loaded.forest.nodes.impurity == model.forest.nodes.impurity).all()


def test_a_date_is_monotonic_only_without_its_parts():
    table = TABLE.with_columns(day=pl.int_range(300).cast(pl.Date))
    with pytest.raises(TreesError, match="date_parts"):
        trees.fit(data=table, target="visits", tree={"monotonic": {"day": 1}})


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        ({"class_weight": {"a": 0}}, r"tree.class_weight.a should be above 0"),
        ({"class_weight": "even"}, "should be balanced or balanced_subsample"),
        ({"monotonic": {"rate": 2}}, r"(?s)tree.monotonic.rate should be -1, 0 or 1.*to rise"),
        ({"monotonic_cst": [1, 0]}, "Did you mean monotonic"),
    ],
)
def test_a_bad_value_is_explained_under_its_own_key(tree, message):
    with pytest.raises(TreesError, match=message):
        trees.fit(data=TABLE, target="visits", tree=tree)
