"""Regions of SigLIP, and its text tower, as int8 ONNX graphs built from the published weights."""
