"""Run the benchmarks, print their tables, and optionally write them into the docs."""

import tempfile
import warnings
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from . import (
    boosting,
    cluster,
    experiments,
    explain,
    exports,
    features,
    forests,
    grid,
    models,
    reading,
    scale,
    settings,
    shell,
    tables,
)

DOCS = Path(__file__).parent.parent / "docs"
PAGES = DOCS / "benchmarks.md", DOCS / "timings.md"
FEW_TABLES = {"two classes", "regression", "adult", "letter", "magic"}


def main(
    sections: Annotated[list[str] | None, typer.Argument(help="Default: all of them.")] = None,
    data: Annotated[Path | None, typer.Option(help="A folder of CSV files to add.")] = None,
    write: Annotated[bool, typer.Option(help="Update the manual and its chart.")] = False,
) -> None:
    """Sections: forests, scores, settings, boosting, defaults, bins, memory, experiments, grid,
    commands, features, exports, models, explain, reading, scale, cluster.
    """

    def cases() -> Iterator[tables.Case]:
        return chain(tables.generated_cases(), tables.real_cases(data) if data else ())

    def few_cases() -> Iterator[tables.Case]:
        return (case for case in cases() if case.name in FEW_TABLES)

    warnings.simplefilter("ignore")
    forests.race(tables.Case("warming up", *tables.classes(30_000)))
    with tempfile.TemporaryDirectory() as scratch:
        folder, chart = Path(scratch), DOCS / "images" / "speed.png" if write else None
        available: dict[str, Callable[[], str]] = {
            "forests": lambda: forests.compare_forests(cases(), chart),
            "scores": lambda: forests.compare_scores(cases()),
            "boosting": lambda: boosting.compare_speed(cases()),
            "defaults": lambda: boosting.compare_defaults(
                tables.real_cases(data) if data else cases()
            ),
            "bins": lambda: boosting.time_without_bins(few_cases()),
            "memory": scale.measure_boosting_memory,
            "settings": settings.compare_settings,
            "experiments": experiments.compare_experiments,
            "grid": lambda: grid.compare_grid(folder),
            "commands": lambda: shell.time_commands(folder),
            "features": lambda: features.time_features(folder),
            "exports": lambda: exports.time_exports(folder),
            "models": lambda: models.compare_models(few_cases(), folder),
            "explain": lambda: explain.compare_shap_values(cases()),
            "reading": reading.compare_reading,
            "scale": scale.measure_scale,
            "cluster": cluster.compare_cluster,
        }
        if unknown := set(sections or ()) - set(available):
            raise typer.BadParameter(f"no section is called {unknown.pop()}")
        for name in sections or available:
            text = available[name]()
            print(f"## {name}\n\n{text}\n", flush=True)
            if write:
                _write(name, text)


def _write(name: str, text: str) -> None:
    """A section's first table goes under its headline mark, if a page has one."""
    pages = {page: page.read_text("utf-8") for page in PAGES}
    headline, _, rest = text.partition("\n\n")
    has_headline = any(f"<!-- {name} headline -->" in content for content in pages.values())
    parts = {f"{name} headline": headline, name: rest} if has_headline else {name: text}
    for page, content in pages.items():
        for label, part in parts.items():
            before, mark, after = content.partition(f"<!-- {label} -->\n")
            if mark:
                content = f"{before}{mark}{part}\n{after[after.index('<!-- end -->') :]}"
        page.write_text(content, "utf-8")


if __name__ == "__main__":
    typer.run(main)
