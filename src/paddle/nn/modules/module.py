"""Layer, under PyTorch's path."""

from paddle.nn.layer.layers import Layer, Module

__all__ = ["Layer", "Module"]
