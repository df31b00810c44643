"""Passes over the nodes of fitted trees, for pruning and scoring."""
