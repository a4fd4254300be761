"""The older path to `static.gradients`."""

from paddle.static import gradients

__all__ = ["gradients"]
