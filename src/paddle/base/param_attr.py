"""The older names for parameters."""

from paddle.nn.parameter import ParamAttr
from paddle.nn.parameter import Parameter as EagerParamBase

__all__ = ["EagerParamBase", "ParamAttr"]
