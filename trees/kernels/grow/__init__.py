"""Growing a tree by an exact split search.

`ranking.py` replaces values by ranks, once for a table. In a forest, `orders.py` puts each
category's levels in order, once for a tree. Then `grow.py` takes each node through:

    tally.py      turn its weights and targets into integers
    search.py     draw columns, and until none can gain more, for four at a time:
      keys.py       gather the rows' ranks
      bins.py       sum the rows into a histogram
      levels.py     put a category's bins in order
      edges.py      score the splits between bins, by `criteria.py`
      refine.py     score the splits inside the few bins that could hold a better one
      limits.py     refuse the splits on a monotonic column that break its constraint
      random_splits.py  or, in place of the search, score one random threshold
    split.py      partition the rows, and write the node

`state.py` and `words.py` describe the data that these share.
"""
