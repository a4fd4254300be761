"""The older names for parameters."""

from paddle.nn.parameter import ParamAttr
from paddle.nn.parameter import Parameter as EagerParamBase
from paddle.static.parameters import WeightNormParamAttr

__all__ = ["EagerParamBase", "ParamAttr", "WeightNormParamAttr"]
