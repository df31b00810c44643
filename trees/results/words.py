"""Names for rows and experiments, shared by the tables, the findings and the figures."""

from trees.data.wording import counted

from .document import Result, Row
from .scales import count, scale_of


def depth_label(depth: int | None) -> str:
    return "none" if depth is None else str(depth)


def alpha_label(alpha: float | None) -> str:
    return f"{alpha:,.0f}" if alpha and 1e3 <= alpha < 1e12 else f"{alpha or 0:.3g}"


def rate_label(rate: float | None) -> str:
    return f"{100 * (rate or 0):g}%"


def row_name(row: Row) -> str:
    """How a sentence refers to a row."""
    if row.model is not None:
        return row.model
    if row.n_trees is not None:
        return f"the forest of {counted(row.n_trees, 'tree')}"
    if row.alpha is not None:
        leaves = "1 leaf" if row.leaves == 1 else f"{count(row.leaves)} leaves"
        is_mean = row.has("test_sd")
        return (
            f"alpha {alpha_label(row.alpha)}, with {leaves}" if is_mean else f"the tree of {leaves}"
        )
    return "unlimited depth" if row.depth is None else f"depth {row.depth}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def rows_by_rate(result: Result) -> dict[float | None, list[Row]]:
    """The rows at each noise rate. Only a two-way sweep has more than one."""
    groups: dict[float | None, list[Row]] = {}
    for row in result.rows:
        groups.setdefault(row.noise, []).append(row)
    return groups


def title(result: Result) -> str:
    forest = counted(result.config.forest.n_trees, "tree")
    subject = {
        "sweep": f"by depth, in a forest of {forest}" if result.config.sweep_forest else "by depth",
        "forest": "by the size of the forest",
        "prune": "along the pruning path",
        "compare": "by model",
    }
    return f"{capitalised(scale_of(result).label)} {subject[result.command]}"


def setting(result: Result) -> str:
    """The rows, noise, folds and repeats behind the scores, in a line."""
    config, data = result.config, result.data
    parts = [f"{data.train_rows:,} rows train, {data.test_rows:,} test"]
    if any(rates := config.noise.rates):
        rate = f"{rate_label(rates[0])} " if len(rates) == 1 else ""
        parts.append(f"{rate}noise on {'all' if config.noise.rows == 'all' else 'training'} rows")
    if result.folds:
        parts.append(counted(result.folds, "fold"))
    if result.repeats:
        parts.append(f"mean ± sd of {len(result.repeats):,} repeats")
    return "; ".join(parts)
