"""The tables that come with the package. tables/README.md credits the two collected ones."""

from pathlib import Path

import numpy as np

from .dataset import Dataset
from .reading import Reading
from .schema import Feature, Schema
from .streams import Purpose, random_stream

TARGETS = {"apartments": "sells_fast", "iris": "species", "boston": "MEDV"}
APARTMENTS = Schema(
    (Feature("distance_km"), Feature("area_m2")), "sells_fast", ("no", "yes"), positive="yes"
)


def packaged_file(name: str) -> Path:
    return Path(__file__).parent / "tables" / f"{name}.csv"


def generate_apartments(size: int, seed: int) -> Dataset:
    """Flats that sell fast when near the centre; the larger a flat, the nearer it must be."""
    X = random_stream(seed, Purpose.SAMPLE).random_sample((size, 2))
    distance, area = X.T
    distance[:] = np.rint(50 + 1150 * distance) / 100  # 0.5 to 12 km
    area[:] = np.rint(300 + 900 * area) / 10  # 30 to 120 m²
    sells_fast = distance <= 6 - 0.07 * (area - 75)
    kinds = {feature.name: feature.kind for feature in APARTMENTS.features}
    reading = Reading(rows=size, target=APARTMENTS.target, classes=2, kinds=kinds)
    return Dataset(APARTMENTS, X, sells_fast.astype(np.int32), reading, generated=True)
