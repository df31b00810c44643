"""Metrics, and ways to score many models for the price of one."""
