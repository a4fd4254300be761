"""The older path to the global initializer."""

from paddle.nn.initializer import set_global_initializer

__all__ = ["set_global_initializer"]
