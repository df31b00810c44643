"""Round values to 16-bit *grades*, so that a twig can compare sixteen of them at once.

Grades keep the order of the values. An even grade stands for one exact value, and an odd grade for
everything between two such values. With a scale of 10 and a centre of 0:

    value   0.1   0.15   0.17   0.2   NaN
    grade   2     3      3      4     MISSING

So grades decide x <= threshold exactly, unless both have the same odd grade, as 0.15 and 0.17 do.
Then the row takes the plain walk. The exact values are round decimals, because those are where real
values most often equal a threshold.

A column that splits into sets gets one cell for every 16 levels, with just the level's bit set.
One whose levels each tree has put in order gets one cell, which is written anew for each tree.
"""

from typing import NamedTuple

from trees.kernels.nodes import Rows, Trees, level_rank, read_cell
from trees.kernels.runtime.arithmetic import PIVOT
from trees.kernels.runtime.jit import helper, inlined
from trees.kernels.runtime.lanes import LANES, Lanes, as_bits, greater, lanes_of, lesser, where
from trees.kernels.runtime.spans import Span, write_int16

MISSING = 2**15 - 1
MIDDLE = 2**14  # grades up to here are evenly spaced; those beyond cover eight doublings
MOST_PLACES = 2**15 - 1  # in an order of levels: each takes an even grade


class Grading(NamedTuple):
    """A number x near the middle of its column gets about 2 * (x * scale - centre)."""

    scales: Span
    centres: Span  # whole numbers, far below PIVOT
    cells: Span  # per column: its first cell in a row. Numbers come before sets.
    order_numbers: Span  # per column: its number among those that have orders, or -1
    n_orders: int
    n_numbers: int  # cells of a row that hold grades
    n_cells: int  # cells of a row in all


@inlined
def grade(x: Lanes, scale: float, centre: float) -> Lanes:
    """The grades of plain numbers or lanes."""
    step = x * scale + PIVOT - PIVOT  # rounded to a whole number
    single = step / scale
    even = 2.0 * (step - centre)
    place = where(x > single, even + 1.0, where(x < single, even - 1.0, even))
    distance = greater(place, 0.0 - place)
    # Beyond MIDDLE, grades are all odd and follow the logarithm, read from the float's bits.
    doublings = as_bits(distance) - as_bits(float(MIDDLE)) >> 42  # in 1,024ths
    far = MIDDLE + 1 + (lesser(doublings, MIDDLE // 2 - 2) << 1)
    size = where(distance > float(MIDDLE), far, as_bits(distance + PIVOT) & MISSING)
    return where(x == x, where(place < 0.0, 0 - size, size), MISSING)


@inlined
def grade_place(place: int) -> int:
    return where(place == 0, MISSING, 2 * place - 2**15)


@helper
def _grade_numbers(
    rows: Rows, grading: Grading, column: int, first: int, last: int, out: Span
) -> None:
    scale, centre, cell = grading.scales[column], grading.centres[column], grading.cells[column]
    for row in range(first, last + 1, LANES):
        four = lanes_of(
            read_cell(rows, row, column),
            read_cell(rows, lesser(row + 1, last), column),
            read_cell(rows, lesser(row + 2, last), column),
            read_cell(rows, lesser(row + 3, last), column),
        )
        grades = grade(four, scale, centre)
        for lane in range(LANES):
            write_int16(out, 2 * ((row + lane) * grading.n_cells + cell), grades[lane])


@helper
def grade_rows(trees: Trees, rows: Rows, grading: Grading, out: Span, ranks: Span) -> None:
    """Write the rows' cells to `out`, which starts as zeros and has room for LANES rows more.

    A column that has orders goes to `ranks` instead, for `grade_places`.
    """
    for first in range(0, rows.number, 64):
        last = lesser(first + 64, rows.number) - 1
        for column in range(len(trees.levels)):
            if not trees.levels[column]:
                _grade_numbers(rows, grading, column, first, last, out)
                continue
            for row in range(first, last + 1):
                code = read_cell(rows, row, column)
                rank = level_rank(code, trees.levels[column])
                if grading.order_numbers[column] >= 0:
                    ranks[grading.order_numbers[column] * rows.number + row] = rank
                    continue
                cell = row * grading.n_cells + grading.cells[column] + (greater(rank, 0) >> 4)
                write_int16(out, 2 * cell, where(rank < 0, 0, 1 << (rank & 15)))


@helper
def grade_places(
    trees: Trees, grading: Grading, addresses: Span, tree: int, ranks: Span, out: Span
) -> None:
    """Write the cells that hold the rows' places in one tree's orders."""
    n_rows = len(ranks) // grading.n_orders
    for column in range(len(trees.levels)):
        number, cell = grading.order_numbers[column], grading.cells[column]
        address = addresses[tree * grading.n_orders + number] if number >= 0 else -1
        for row in range(n_rows if address >= 0 else 0):
            rank = ranks[number * n_rows + row]
            place = where(rank < 0, 0, int(trees.pool[address + 1 + rank]))
            write_int16(out, 2 * (row * grading.n_cells + cell), grade_place(place))
