"""The many forms of a distribution's parameters and of its values, brought to tensors."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np

import paddle
from oarlock.core import dtypes, sizes, symbolic
from oarlock.core.errors import ArgumentError
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, views
from oarlock.primitives.creation import constant


def as_parameter(value: Any, keep_float64: bool = False) -> Tensor:
    """Floats, from a tensor, a number or nested numbers. Arrays take the default float type."""
    if isinstance(value, Tensor):
        tensor = value
    elif isinstance(value, (*maps.SCALARS, list, tuple, np.ndarray)):
        array = np.asarray(value)
        if array.dtype.kind not in "buifc":
            raise ArgumentError(f"a parameter must hold numbers, got {value!r}")
        wide = keep_float64 and isinstance(value, np.ndarray) and array.real.dtype == np.float64
        dtype = dtypes.float64 if wide else dtypes.default()
        tensor = paddle.to_tensor(
            array, dtypes.complex_of(dtype) if array.dtype.kind == "c" else dtype
        )
    else:
        raise ArgumentError(f"a parameter must be a number or a Tensor, got {type(value).__name__}")
    return maps.floating(tensor)


def common(*values: Any, keep_float64: bool = False) -> list[Tensor]:
    """Real tensors of one dtype, in which plain numbers follow the rest."""
    tensors = [as_parameter(value, keep_float64) for value in values]
    if any(tensor.dtype.is_complex for tensor in tensors):
        raise ArgumentError("a parameter must be real, got complex numbers")
    plain = [isinstance(value, maps.SCALARS) for value in values]
    given = {tensor.dtype for tensor, number in zip(tensors, plain) if all(plain) or not number}
    dtype = (
        given.pop()
        if len(given) == 1
        else dtypes.float64
        if dtypes.float64 in given
        else dtypes.float32
    )
    return [
        constant(value, dtype) if number else maps.cast(tensor, dtype)
        for value, tensor, number in zip(values, tensors, plain)
    ]


def broadcast(*tensors: Tensor) -> list[Tensor]:
    """Tensors of one shape. One that has it already is returned itself."""
    shape = sizes.broadcast(*[tensor._shape for tensor in tensors])
    return [x if x._shape == shape else views.broadcast_to(x, shape) for x in tensors]


def parameters(*values: Any, keep_float64: bool = False) -> list[Tensor]:
    """Real tensors of one dtype and shape."""
    return broadcast(*common(*values, keep_float64=keep_float64))


def numbers_or_tensors(owner: Any, **values: Any) -> list[Tensor]:
    """`parameters`, for the distributions that take no lists or arrays."""
    for name, value in values.items():
        if not isinstance(value, (numbers.Real, Tensor)):
            raise TypeError(
                f"{type(owner).__name__}: {name} must be a number or a Tensor, "
                f"got {type(value).__name__}"
            )
    return parameters(*values.values())


def unmixed(owner: Any, *values: Any) -> bool:
    """Whether the values are tensors. Some being tensors and some not is refused."""
    kinds = {isinstance(value, Tensor) for value in values}
    if len(kinds) > 1:
        given = ", ".join(type(value).__name__ for value in values)
        raise ArgumentError(f"{type(owner).__name__}: give only Tensors or none, got {given}")
    return True in kinds


def operand(value: Any, like: Tensor, cast: bool = False) -> Tensor:
    """A value at which to evaluate. A number takes the dtype of `like`; with `cast`, anything."""
    if not isinstance(value, Tensor):
        return maps.cast(as_parameter(np.asarray(value), True), like.dtype)
    return maps.cast(value, like.dtype) if cast else value


def tensor_operand(owner: Any, name: str, value: Any) -> Tensor:
    return check_kind(owner, name, value, Tensor)


def check_kind(owner: Any, name: str, value: Any, kind: type) -> Any:
    """`value`, which must be an instance of `kind`."""
    if not isinstance(value, kind):
        raise TypeError(
            f"{type(owner).__name__}: {name} must be a {kind.__name__}, got {type(value).__name__}"
        )
    return value


def shown(shape: Shape) -> tuple[int, ...]:
    """A shape as `Tensor.shape` shows it."""
    return tuple(map(symbolic.shown, shape))
