"""The experiments, their metrics, and running their tasks."""
