"""Reading and encoding a large CSV file, beside Polars' own read of it and the ranking."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from trees.config.dataset import DatasetSettings, SplitSettings
from trees.data.load import load_dataset
from trees.models.ranks import rank_table

from .timing import best_time, duration, markdown


def compare_reading() -> str:
    tables = {
        "numbers": time_reading(),
        "5 text columns, 5% gaps": time_reading(text_columns=5, gaps=0.05),
    }
    rows = []
    for name, times in tables.items():
        ratio = times["read and encode"] / times["Polars' own read"]
        rows.append([name, *map(duration, times.values()), f"{ratio:.2f}"])
    return markdown(["1,000,000 × 20", *tables["numbers"], "our read over Polars'"], rows)


def time_reading(rows: int = 1_000_000, text_columns: int = 0, gaps: float = 0) -> dict[str, float]:
    """Seconds, on 20 features of which `gaps` cells are missing."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        _make_table(rows, text_columns, gaps).write_csv(path, float_precision=6)
        settings = DatasetSettings(source=str(path), target="y")
        times = {
            "Polars' own read": best_time(lambda: pl.read_csv(path)),
            "read and encode": best_time(lambda: load_dataset(settings, SplitSettings(), 0)),
        }
        data = load_dataset(settings, SplitSettings(), 0)
    return times | {"ranking": best_time(lambda: rank_table(data.X, data.schema.level_counts))}


def _make_table(rows: int, text_columns: int, gaps: float) -> pl.DataFrame:
    random = np.random.RandomState(0)
    words = pl.Series([first + second for first in "abcde" for second in ("ntler", "rchid")])
    columns = {}
    for index in range(20):
        if index < text_columns:
            column = words.gather(random.randint(len(words), size=rows))
        else:
            column = pl.Series(random.standard_normal(rows))
        columns[f"x{index}"] = column.set(pl.Series(random.random_sample(rows) < gaps), None)
    return pl.DataFrame({"y": random.randint(2, size=rows), **columns})
