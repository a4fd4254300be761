"""Layers' functions with PyTorch's parameters."""

from paddle.compat.nn import functional
