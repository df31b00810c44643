"""Replace values by their ranks, and store those in as few bytes as they need."""

from .jit import kernel
from .lanes import lesser
from .spans import Span, spans

_BLOCK = 256


@kernel
def rank_sorted(column: Span, ascending: Span, out: Span) -> int:
    """Rank a column from its sort order, in which NaN is last. Returns the highest rank."""
    values, order, ranks = spans(column), spans(ascending), spans(out)
    rank, previous = 0, values[order[0]]
    for place in range(len(order)):
        value = values[order[place]]
        rank += (value > previous) | (place == 0)
        ranks[order[place]] = rank * (value == value)
        previous = value
    return rank


@kernel
def pack_ranks(by_column: Span, n_rows: int, width: int, first: int, last: int, out: Span) -> None:
    """Write the ranks of some rows in `width` bytes each: column by column, then row by row."""
    ranks, packed = spans(by_column), spans(out)
    n_columns = len(ranks) // n_rows
    for block in range(first, last, _BLOCK):
        for column in range(n_columns):
            for byte in range(width):
                for row in range(block, lesser(block + _BLOCK, last)):
                    piece = ranks[column * n_rows + row] >> 8 * byte
                    packed[(column * n_rows + row) * width + byte] = piece
                    packed[(len(ranks) + row * n_columns + column) * width + byte] = piece
