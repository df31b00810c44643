"""From a file or a frame to numeric columns, split and noised."""
