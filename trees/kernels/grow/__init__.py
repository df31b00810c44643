"""Growing a tree: the exact split search."""
