"""A weight as a length times a direction."""

from __future__ import annotations

from typing import TypeVar

from oarlock.core.errors import AssertedError
from oarlock.core.fusion import fused
from oarlock.core.state import using
from oarlock.core.tensor import Tensor
from oarlock.primitives import elementary, maps, reductions, views
from paddle.nn.functional.distance import at_least
from paddle.nn.initializer import Assign
from paddle.nn.layer.layers import Layer
from paddle.nn.parameter import ParamAttr, Parameter
from paddle.nn.utils._derived import Derived
from paddle.tensor.linalg._norm import p_norm

L = TypeVar("L", bound=Layer)

_EPSILON = 1e-12


def _other_axes(x: Tensor, dim: int) -> tuple[int, ...]:
    return tuple(axis for axis in range(x.ndim) if axis != dim)


@fused
def _weight_norm(v: Tensor, g: Tensor, dim: int) -> Tensor:
    wide = maps.widened(v)
    norm = at_least(p_norm(wide, 2, _other_axes(v, dim)), _EPSILON)
    return maps.cast(wide * (views.reshape(maps.widened(g), norm._shape) / norm), v.dtype)


class WeightNorm(Derived):
    def compute_weight(self, layer: Layer) -> Tensor:
        parameters = layer._parameters
        return _weight_norm(parameters[f"{self.name}_v"], parameters[f"{self.name}_g"], self.dim)


def _add_like(layer: Layer, name: str, values: Tensor, original: Parameter) -> None:
    """Add a parameter that is trained as `original` was."""
    attr = ParamAttr(initializer=Assign(values), trainable=original.trainable)
    layer.add_parameter(name, layer._helper.create_parameter(attr, values._shape, original.dtype))


def weight_norm(layer: L, name: str = "weight", dim: int | None = 0) -> L:
    """Train the parameter `name` as a direction NAME_v and its lengths NAME_g.

    There is a length for each position along `dim`; with None or -1, only one.
    """
    weight = WeightNorm.replaced("weight_norm", layer, name)
    if dim is None or dim == -1:
        dim = -1
    elif -weight.ndim <= dim < weight.ndim:
        dim %= weight.ndim
    else:
        raise AssertedError(f"weight_norm: shape {list(weight._shape)} has no axis {dim}")
    hook = WeightNorm(name, dim)
    with using(None, grad=False):
        wide = maps.widened(weight)
        squares = reductions.reduce_sum(wide * wide, _other_axes(weight, dim), False)
        _add_like(layer, f"{name}_v", weight, weight)
        _add_like(layer, f"{name}_g", elementary.sqrt(squares + _EPSILON), weight)
    delattr(layer, name)
    with using(None, grad=True):
        hook.attach(layer, hook.compute_weight(layer))
    return layer


def remove_weight_norm(layer: L, name: str = "weight") -> L:
    """Undo `weight_norm`: the present weight becomes an ordinary parameter again."""
    if (hook := WeightNorm.find(layer, name)) is None:
        raise ValueError(f"remove_weight_norm: {name!r} of {type(layer).__name__} has none")
    with using(None, grad=False):
        weight = hook.compute_weight(layer)
        hook.detach(layer)
        del layer._parameters[f"{name}_g"]
        _add_like(layer, name, weight, layer._parameters.pop(f"{name}_v"))
    return layer
