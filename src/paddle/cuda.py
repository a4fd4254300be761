"""PyTorch's path to `paddle.device.cuda`."""

from paddle.device.cuda import *  # noqa: F403
