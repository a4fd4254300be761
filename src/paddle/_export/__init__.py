"""Graphs as programs of Paddle's operators, from which Paddle's files and ONNX are written."""
