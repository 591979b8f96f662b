"""ONNX graphs, with the tree operators of `ai.onnx.ml` or with standard operators alone."""
