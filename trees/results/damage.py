"""Whether the parts of a result still fit each other, as they do in any that a run wrote."""

from .document import Result


def find_damage(result: Result) -> str | None:
    """`check` and `diff` show what was edited. A report cannot be drawn from it."""
    rows, config, data = result.rows, result.config, result.data
    key = {"sweep": "depth", "forest": "n_trees", "prune": "alpha", "compare": "model"}
    if not rows:
        return "it has no rows"
    if not all(row.has(key[result.command]) and row.has("leaves") for row in rows):
        return "a row does not say which model it is"
    if (
        len({frozenset(row.model_fields_set - {"recommended", "features_drawn"}) for row in rows})
        > 1
    ):
        return "its rows have different fields"
    names = {row.model for row in rows}
    pairs = result.verdict.pairs if result.verdict else []
    lacks_rows = {
        "sweep": len(rows) != len(config.depths) * len(config.noise.rates),
        "forest": rows[-1].n_trees != config.forest.n_trees,
        "prune": result.recommended is None,
        "compare": any(not {pair.better, pair.worse} <= names for pair in pairs),
    }
    is_uneven = result.command != "prune" and any(
        len(it.rows) != len(rows) for it in result.repeats
    )
    is_past_end = result.uncertainty and not 0 <= result.uncertainty.row < len(rows)
    if lacks_rows[result.command] or is_uneven or is_past_end:
        return "rows are missing"
    confusion = result.forest.confusion if result.forest else None
    if confusion is not None and {len(confusion), *map(len, confusion)} != {len(data.classes)}:
        return "its confusion matrix does not fit its classes"
    return None
