"""Oarlock against PaddlePaddle and PyTorch. Run `python -m benchmarks --help`."""
