"""Reading and encoding a large CSV file, beside Polars' own read of it and the ranking."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from trees.config.dataset import DatasetSettings, SplitSettings
from trees.data.load import load_dataset
from trees.models.ranks import rank_table

from .timing import best_time, duration, markdown

_ROWS = 1_000_000


def compare_reading() -> str:
    tables = {
        "20 columns of numbers": time_reading(_make_table(text_columns=0, gaps=0)),
        "20 columns, 5 of text, 5% gaps": time_reading(_make_table(text_columns=5, gaps=0.05)),
        "orders: dates, times, many levels": time_reading(_make_orders()),
    }
    rows = []
    for name, times in tables.items():
        ratio = times["read and encode"] / times["Polars' own read"]
        rows.append([name, *map(duration, times.values()), f"{ratio:.2f}"])
    return markdown([f"{_ROWS:,} rows", *times, "our read over Polars'"], rows)


def time_reading(table: pl.DataFrame) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        table.write_csv(path, float_precision=6, datetime_format="%Y-%m-%d %H:%M:%S")
        settings = DatasetSettings(source=str(path), target="y")
        times = {
            "Polars' own read": best_time(lambda: pl.read_csv(path)),
            "read and encode": best_time(lambda: load_dataset(settings, SplitSettings(), 0)),
        }
        data = load_dataset(settings, SplitSettings(), 0)
    return times | {
        "ranking": best_time(lambda: rank_table(data.X, data.schema.level_counts).ranks)
    }


def _make_table(text_columns: int, gaps: float) -> pl.DataFrame:
    random = np.random.RandomState(0)
    words = pl.Series([first + second for first in "abcde" for second in ("ntler", "rchid")])
    columns = {}
    for index in range(20):
        if index < text_columns:
            column = words.gather(random.randint(len(words), size=_ROWS))
        else:
            column = pl.Series(random.standard_normal(_ROWS))
        columns[f"x{index}"] = column.set(pl.Series(random.random_sample(_ROWS) < gaps), None)
    return pl.DataFrame({"y": random.randint(2, size=_ROWS), **columns})


def _make_orders() -> pl.DataFrame:
    """Polars leaves its dates and its text as strings, so here it does much less than we must."""
    random = np.random.RandomState(0)

    def draw(pattern: str, levels: int) -> pl.Series:
        return pl.Series(map(pattern.format, range(levels))).gather(
            random.zipf(1.3, _ROWS) % levels
        )

    return pl.DataFrame(
        {
            "y": random.randint(2, size=_ROWS),
            "customer_id": random.randint(_ROWS // 5, size=_ROWS),
            "town": draw("Town {}, County", 5_000),
            "product": draw("item-{:05}", 60_000),
            "ordered": (1_000 * random.randint(16 * 10**8, 17 * 10**8, _ROWS)).astype("M8[ms]"),
            "delivered": random.randint(18_000, 19_500, _ROWS).astype("M8[D]"),
            "is_gift": random.random_sample(_ROWS) < 0.3,
            "quantity": random.randint(1, 20, _ROWS),
            "price": random.exponential(20, _ROWS),
        }
    )
