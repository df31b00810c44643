"""Gradient boosting on binned columns. `state.py` describes the data; start there.

binning.py      cells to bins, once for each fit
losses.py       gradients and hessians
histograms.py   their sums by bin, over a leaf's rows
search.py       a leaf's best split, from those sums
steps.py        what a grown tree's leaves predict
shards.py       the tasks that threads share
grow.py         the loop over trees and leaves
"""
