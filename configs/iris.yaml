# Three species of iris, told apart by their petals.
# The flowers were measured by Edgar Anderson, and the table published by R. A. Fisher (1936).

run: [sweep, forest, boost, prune, compare]

dataset:
  source: iris
  target: species
  # Either column sets every setosa apart, so the first question is an exact tie.
  # A tie goes to the earlier column: width comes first, to give the tree usually printed.
  features: [petal width, petal length]

split: {test_size: 0.2}
seed: 42   # the same rows as scikit-learn's train_test_split(random_state=42)

depths: [1, 2, 3, 4, 5, none]
tree: {criterion: gini}
forest: {n_trees: 200}
