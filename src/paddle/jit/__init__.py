"""Compiling Python functions and Layers."""

from paddle.jit.api import enable_to_static, set_verbosity, to_static

__all__ = ["enable_to_static", "set_verbosity", "to_static"]
