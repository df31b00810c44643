"""Exact, fast and reproducible experiments with decision trees and random forests."""
