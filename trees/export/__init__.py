"""Models and results as text, drawings, pages and ONNX."""
