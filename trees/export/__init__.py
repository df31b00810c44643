"""Files for other programs: DOT, ONNX, predictions, figures and a first config."""
