"""Functions of `paddle.nn.functional` with PyTorch's parameters."""

from paddle.tensor.compat_softmax import softmax

__all__ = ["softmax"]
