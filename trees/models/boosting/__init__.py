"""Gradient boosting. `fit.py` is the way in, and the result is a `Forest` like any other."""
