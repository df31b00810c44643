"""From a file or a frame to a matrix of floats, and its split into training and test rows.

    readers/   a file or a frame -> a `Table` of named columns, mostly still text
    columns/   one column of a `Table` -> a `Feature` (its kind and levels) and its floats
    assemble   all the columns -> a `Dataset`, with the groups and times that `grouping` finds
    split      a `Dataset` -> training rows, test rows, folds and noise

Experiments start at `load.load_dataset`. Estimators and trained models start at `encode`. Those two
import Polars only when they need it, since it is slow to load.
"""
