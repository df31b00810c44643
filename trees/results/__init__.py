"""The results document: write, read and compare it."""
