"""What kernels are written with: the decorators (`jit.py`), spans, lanes and exact arithmetic."""
