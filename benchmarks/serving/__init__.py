"""Exported models on Oarlock, PaddlePaddle and ONNX Runtime, and PaddleOCR as a whole."""
