"""Settings: the one place that knows their names, defaults and limits."""
