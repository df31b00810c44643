"""Sizes past which input is refused at once. Each is far above real use."""

MAX_ROWS = 200_000_000
MAX_COLUMNS = 100_000
MAX_CLASSES = 1_000
MAX_DEPTH = 1_000_000
MAX_TREES = 100_000
MAX_REPEATS = 100_000
MAX_FOLDS = 1_000
MAX_SWEPT_DEPTHS = 10_000
MAX_GRID_ROWS = 10_000  # of a sweep with `vary`
MAX_NOISE_RATES = 100
MAX_COMPARED_MODELS = 100
MAX_RECORDED_ROWS = 2_000_000  # repeats × the rows of one repeat
MAX_JOBS = 1_024
MAX_CONFIG_BYTES = 4_000_000
MAX_CONFIG_NESTING = 20
MAX_CONFIG_VALUES = 250_000  # counted after aliases are expanded
MAX_RESULT_BYTES = 1_000_000_000
MAX_SEED = 2**32 - 1  # what NumPy's RandomState takes
MAX_RESUME_BYTES = 8_000_000_000
MAX_MODEL_BYTES = 20_000_000_000  # unpacked
MAX_HISTOGRAM_BYTES = 8_000_000_000  # that a booster keeps for the leaves of one tree
MAX_ONNX_DEPTH = 5_000
MAX_QUANTILES = 1_000
MAX_SPARSE_CELLS = 500_000_000  # of a sparse matrix, which the estimators make dense
# A larger tree is cut at the last depth that fits, with a notice.
MAX_NODES_AT_A_GLANCE = 80  # on screen or in a picture, unless a depth is asked for
MAX_NODES_IN_TERMINAL = 20_000
MAX_NODES_IN_SVG = 5_000
MAX_NODES_IN_IMAGE = 260  # PNG and PDF

# Of `experiments/bias_variance.py`.
PROBE_ROWS = 1_000  # on which repeats split the error into bias and variance
MAX_DECOMPOSED_ROWS = 200  # a sweep with more rows goes without that
