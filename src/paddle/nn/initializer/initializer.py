"""What the initializers share."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from oarlock.core import devices, dtypes, sizes
from oarlock.core.dtypes import DType
from oarlock.core.errors import AssertedError
from oarlock.core.sizes import Shape
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, writes
from paddle.tensor._methods.dense import Cleared, replace
from paddle.tensor.random import gaussian, uniform

Filler = Callable[[Tensor, Any], Any]
"""An Initializer, or any function of a parameter and a block that fills the parameter."""


def fans(shape: Shape) -> tuple[int, int]:
    """Inputs and outputs per unit. A matrix is [in, out]; a filter is [out, in, ...]."""
    if len(shape) < 2:
        return math.prod(shape), math.prod(shape)
    if len(shape) == 2:
        return shape[0], shape[1]
    window = math.prod(shape[2:])
    return shape[1] * window, shape[0] * window


def is_symbolic(x: Tensor) -> bool:
    """Whether it is a value of a graph."""
    return not isinstance(x._data, (*devices.ARRAYS, Cleared))


class Initializer:
    """Called with a parameter, it overwrites the elements at once, in static mode too.

    Subclasses define `forward`.
    """

    def __call__(self, param: Tensor, block: Any = None) -> Any:
        if state.graph is not None and (steps := getattr(param, "_initializers", None)):
            steps.append(self)  # for the startup Program to repeat
        return self.forward(param, block)

    def forward(self, var: Tensor, block: Any = None) -> None:
        if not isinstance(var, Tensor):
            raise TypeError(f"{type(self).__name__}: needs a Tensor, got {type(var).__name__}")
        recorded = state.graph is not None and (state.graph.aliasing or is_symbolic(var))
        with using(state.graph if recorded else None, grad=False):
            values = maps.cast(self._values(var._shape, dtypes.computed_in(var.dtype)), var.dtype)
            if sizes.shapes_differ(values._shape, var._shape):
                replace(var, values)
            elif recorded:
                writes.write(var, values, consume=True, counted=False)
            else:
                var.set_value(values)

    def _values(self, shape: Shape, dtype: DType) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} must define forward")

    def _compute_fans(self, var: Tensor) -> tuple[int, int]:
        return fans(var._shape)


class Scaled(Initializer):
    """Mean 0 and variance gain ** 2 / fan."""

    _uniform: bool
    _seed: int
    _gain: float

    def _fan(self, fan_in: int, fan_out: int) -> float:
        raise NotImplementedError

    def _values(self, shape: Shape, dtype: DType) -> Tensor:
        fan = self._fan(*fans(shape)) if math.prod(shape) else 1
        if fan <= 0:
            raise ValueError(f"{type(self).__name__}: the fan must be positive, got {fan}")
        std = abs(self._gain) / math.sqrt(fan)
        if self._uniform:
            return uniform(shape, dtype, -math.sqrt(3) * std, math.sqrt(3) * std, self._seed)
        return gaussian(shape, 0.0, std, self._seed, dtype)


_GAINS = {"relu": math.sqrt(2), "tanh": 5 / 3, "selu": 3 / 4, "sigmoid": 1, "linear": 1} | {
    name: 1
    for rank in "123"
    for name in (f"conv{rank}d", f"conv{rank}d_transpose", f"conv_transpose{rank}d")
}


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor on the weights' deviation that makes up for what an activation takes away.

    `param` is the slope of "leaky_relu", by default 0.01.
    """
    if not isinstance(param, (int, float, np.number, type(None))):
        raise AssertedError(f"calculate_gain: param must be a number or None, got {param!r}")
    slope = 0.01 if param is None else float(param)
    gains = _GAINS | {"leaky_relu": math.sqrt(2 / (1 + slope**2))}
    if nonlinearity not in gains:
        raise ValueError(f"calculate_gain: {nonlinearity!r} is none of {sorted(gains)}")
    return gains[nonlinearity]


_everywhere: dict[bool, Filler | None] = {False: None, True: None}


def global_initializer(is_bias: bool) -> Filler | None:
    return _everywhere[is_bias]


def set_global_initializer(weight_init: Filler | None, bias_init: Filler | None = None) -> None:
    """Replace the layers' own defaults from now on; None restores them. A ParamAttr still wins."""
    for name, given in (("weight_init", weight_init), ("bias_init", bias_init)):
        if not (given is None or callable(given)):
            raise TypeError(f"set_global_initializer: {name} is no Initializer: {given!r}")
    _everywhere.update({False: weight_init, True: bias_init})
