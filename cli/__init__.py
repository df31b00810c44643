"""The `trees` command."""
