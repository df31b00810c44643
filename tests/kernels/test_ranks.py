"""Ranks against NumPy's."""

import numpy as np
import pytest

from trees.models.ranks import rank_table

RANDOM = np.random.RandomState(0)
COLUMNS = {
    "one byte": RANDOM.randint(-99, 99, 3000),
    "three bytes": RANDOM.randn(70_000),
    "last bits only": 1e9 + RANDOM.permutation(3000) * 2.0**-23,
    "a few last bits": np.nextafter(RANDOM.randint(1, 900, 3000), RANDOM.choice([0, 999], 3000)),
    "specials": RANDOM.choice([0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan, 5e-324, -1], 300),
    "all missing": np.full(5, np.nan),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_ranks_count_the_distinct_values_below(name):
    x = COLUMNS[name].astype(float)
    ranked = rank_table(np.column_stack([x, -x]), [0, 0])
    digits = ranked.ranks.packed[:-3].reshape(2, -1, ranked.ranks.rank_bytes)
    by_column, by_row = digits @ 256 ** np.arange(ranked.ranks.rank_bytes)
    distinct = np.unique(x[~np.isnan(x)])
    expected = np.where(np.isnan(x), 0, np.searchsorted(distinct, x) + 1)
    np.testing.assert_array_equal(by_column[: len(x)], expected)
    np.testing.assert_array_equal(by_row.reshape(-1, 2).T.ravel(), by_column)
    assert ranked.ranks.has_gaps[0] == np.isnan(x).any()
    assert ranked.ranks.spacing[0] == (0 if np.inf in x else np.diff(distinct).min(initial=np.inf))
