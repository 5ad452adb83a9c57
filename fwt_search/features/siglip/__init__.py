"""Regions of SigLIP 2, and its text tower, as int8 ONNX graphs built from the published weights."""
