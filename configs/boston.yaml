# Median house prices in 506 Boston census tracts, in thousands of dollars: a regression.
# Collected by D. Harrison and D. L. Rubinfeld (1978).
#
# Column B is computed from the share of Black residents, on the authors' assumption that
# segregation raises prices. For that reason scikit-learn withdrew this table. It is here to
# reproduce a published tree; to leave B out, add --set dataset.drop=B.

run: [sweep, forest, boost, prune, compare]

dataset:
  source: boston
  target: MEDV

split: {test_size: 0.2}
seed: 42   # the same rows as scikit-learn's train_test_split(random_state=42)

depths: [1, 2, 3, 4, 5, 6, 8, 10, none]
tree: {criterion: squared_error}
forest: {n_trees: 200}
