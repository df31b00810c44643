"""Sending rows down fitted trees.

`walk.py` can do the whole job. For large batches, `crown.py` speeds up the top of each tree and
`twigs.py` the rest. All give the same bits, and `models/walker.py` chooses among them.
"""
