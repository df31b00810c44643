"""Permutation importance: how a forest's votes change when one column at a time is shuffled.

Shuffling gives each row the value of another row, its *donor*. The row's leaf can change only if
its path splits on that column, and only from the first such split that sends the donor's value the
other way. So only those detours are walked, and the cost follows the depth of the trees rather than
the number of columns.
"""

from trees.kernels.nodes import Rows, Trees, question_column
from trees.kernels.runtime.jit import kernel
from trees.kernels.runtime.spans import Span, spans

from .walk import copy_rows, next_node, vote, voted_row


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
    row_cells = (n_columns + 1) << rows.has_missing
    for visit in range(len(leaves)):
        row = visit % rows.number
        own, donor = row * row_cells, donors[row] * row_cells
        at = trees.roots[visit // rows.number]
        while at != leaves[visit]:
            column = question_column(trees.nodes[at].question)
            other = next_node(trees, at, cells, donor, rows.has_missing)
            at = next_node(trees, at, cells, own, rows.has_missing)
            if other != at and last_visit[column] != visit:
                last_visit[column] = visit
                while trees.nodes[other].child:
                    is_shuffled = question_column(trees.nodes[other].question) == column
                    source = donor if is_shuffled else own
                    other = next_node(trees, other, cells, source, rows.has_missing)
                gained = voted_row(trees, visit // rows.number, column * rows.number + row)
                lost = gained + n_columns * rows.number * trees.width
                vote(trees, trees.nodes[other], majority, totals, gained)
                vote(trees, trees.nodes[leaves[visit]], majority, totals, lost)
