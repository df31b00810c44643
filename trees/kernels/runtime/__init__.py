"""What kernels are written with: the compiler, spans, lanes and exact arithmetic."""
