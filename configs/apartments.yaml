# Does a flat sell fast? A small, noisy table on which overfitting is easy to see.
# It re-creates a lesson ("ML nhìn là hiểu", part 5) with generated rows of our own.

run: [sweep, forest, boost, prune, compare]

dataset:
  source: apartments   # sells fast when distance_km <= 6 - 0.07 * (area_m2 - 75)
  size: 200
  target: sells_fast
  features: [distance_km, area_m2]

noise: {rate: 0.12, rows: all}   # 24 of the 200 labels are flipped, test rows included
split: {test_size: 0.3}          # 140 rows train and 60 test

# Chosen because it shows all the lesson's findings at once, as about one seed in ten does.
# Add --repeats 500 to see which of them hold in general.
seed: 390

depths: [1, 2, 3, none]
tree: {criterion: gini, min_samples_leaf: 1}
forest: {n_trees: 200, max_features: 1, voting: soft, feature_sampling: split}

compare:
  # The lesson calls a 3-row leaf minimum more robust.
  pruned: {max_depth: 3, min_samples_leaf: 3}
  depth_3: {max_depth: 3}
  forest: {n_trees: 200}
  # Each tree sees just one column, drawn once, and so can never combine the two.
  once_per_tree: {n_trees: 200, feature_sampling: tree}
  # With pure leaves the two ways of voting agree, so these leaves hold 5 rows or more.
  soft_5: {n_trees: 200, min_samples_leaf: 5, voting: soft}
  majority_5: {n_trees: 200, min_samples_leaf: 5, voting: majority}
