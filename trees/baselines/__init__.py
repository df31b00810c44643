"""Committed results: writing them from configs, checking them, and comparing two sets."""
