"""Sizes past which input is refused at once. Each is far above real use."""

MAX_ROWS = 200_000_000
MAX_COLUMNS = 100_000
MAX_CLASSES = 1_000
MAX_DEPTH = 1_000_000
MAX_TREES = 100_000
