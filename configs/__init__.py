"""The packaged experiments."""
