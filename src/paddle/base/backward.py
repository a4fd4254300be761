"""The older paths to a Program's gradients."""

from paddle.static import append_backward, gradients

__all__ = ["append_backward", "gradients"]
