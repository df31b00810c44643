"""What shuffling each column, one at a time, does to a forest's votes.

A row's leaf can change only through a column that its path asks about, and only from the first
node at which the shuffled value goes the other way. So the cost follows the depth of the trees,
and not the number of columns.
"""

from trees.kernels.nodes import COLUMN_SHIFT, Rows, Trees
from trees.kernels.runtime.jit import inlined, kernel
from trees.kernels.runtime.spans import Span, spans

from .walk import copy_rows, goes_right, vote


@inlined
def _next_node(trees: Trees, at: int, cells: Span, first_cell: int) -> int:
    node = trees.nodes[at]
    cell = cells[first_cell + (node.question >> COLUMN_SHIFT - 1)]
    return int(at + node.child + goes_right(trees, node, cell))


@inlined
def _column(trees: Trees, at: int) -> int:
    return int(trees.nodes[at].question >> COLUMN_SHIFT) - 1


@kernel
def vote_shuffled(
    forest: Trees,
    block: Rows,
    room: Span,
    donor_rows: Span,
    own_leaves: Span,
    visits: Span,
    majority: bool,
    sums: Span,
) -> None:
    """Give each row, column by column, its donor's value, and add up the votes that change.

    `sums` has shape (2, columns, rows, outputs): the votes gained, then the votes lost.
    `own_leaves` is (trees, rows), and `visits` holds a -1 for each column.
    """
    trees, rows, cells, totals = spans(forest), spans(block), spans(room), spans(sums)
    donors, leaves, last_visit = spans(donor_rows), spans(own_leaves), spans(visits)
    copy_rows(trees, rows, cells)
    n_columns = len(trees.levels)
    row_cells = 2 * (n_columns + 1)
    for visit in range(len(leaves)):
        row = visit % rows.number
        own, donor = row * row_cells, donors[row] * row_cells
        at = trees.roots[visit // rows.number]
        while at != leaves[visit]:
            column, other = _column(trees, at), _next_node(trees, at, cells, donor)
            at = _next_node(trees, at, cells, own)
            if other != at and last_visit[column] != visit:
                last_visit[column] = visit
                while trees.nodes[other].child:
                    source = donor if _column(trees, other) == column else own
                    other = _next_node(trees, other, cells, source)
                gained = column * rows.number + row
                lost = gained + n_columns * rows.number
                vote(trees, trees.nodes[other], majority, totals, gained)
                vote(trees, trees.nodes[leaves[visit]], majority, totals, lost)
