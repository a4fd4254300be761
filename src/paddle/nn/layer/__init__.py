"""The layers, by family."""

from paddle._operator import exported as _exported
from paddle.nn.layer.activation import *
from paddle.nn.layer.common import *
from paddle.nn.layer.container import *
from paddle.nn.layer.layers import *
from paddle.nn.layer.loss import *
from paddle.nn.layer.norm import *

__all__ = _exported(globals())
