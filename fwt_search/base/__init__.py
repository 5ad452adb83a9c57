"""What every layer shares: errors, checks of arguments, paths, files, threads, reports and ONNX sessions."""
