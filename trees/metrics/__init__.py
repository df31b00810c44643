"""The metrics, and scoring every cut of a tree at once."""
