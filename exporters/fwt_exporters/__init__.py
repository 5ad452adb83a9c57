"""Arrays and array functions to ONNX and `.npz`, and quantisation. Knows no photos or storage."""
