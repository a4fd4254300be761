"""The older path to `static.Executor`."""

from paddle.static import Executor

__all__ = ["Executor"]
