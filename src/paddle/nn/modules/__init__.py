"""PyTorch's paths to Layer and the containers."""

from paddle.nn.modules import container, module
from paddle.nn.modules.module import Module
