"""The elements of variables, to and from the arrays of a checkpoint."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from oarlock.core.state import using
from oarlock.core.tensor import Tensor
from oarlock.primitives import views, writes
from paddle.static.scope import Scope, tensor_for
from paddle.tensor._methods.dense import DenseTensor
from paddle.tensor.creation import to_tensor

NAME_TABLE = "StructuredToParameterName@@"


def exported(variable: Tensor) -> np.ndarray:
    """Paddle keeps each number of an optimizer's as a vector."""
    array = np.array(DenseTensor(tensor_for(variable)))
    return np.atleast_1d(array) if getattr(variable, "belong_to_optimizer", False) else array


def _fitted(variable: Tensor, value: Any) -> Tensor:
    if not isinstance(value, (np.ndarray, np.generic, Tensor, DenseTensor)):
        raise TypeError(f"{variable.name!r} needs an array, got {type(value).__name__}")
    new = to_tensor(value._tensor if isinstance(value, DenseTensor) else tensor_for(value))
    if getattr(variable, "belong_to_optimizer", False) and not variable.ndim and new.size == 1:
        new = to_tensor(views.reshape(new, ()), variable.dtype)
    if (new._shape, new.dtype) != (variable._shape, variable.dtype):
        have, got = (f"{x.dtype.label}{list(x._shape)}" for x in (variable, new))
        raise ValueError(f"{variable.name!r} is {have}, but was given {got}")
    return new


def assign(pairs: Iterable[tuple[Tensor, Any]], scope: Scope | None = None) -> None:
    """Give each variable its value, or raise before any has changed."""
    with using(None, grad=False):
        fitted = [(tensor_for(x, scope), _fitted(x, value)) for x, value in pairs]
        for tensor, value in fitted:
            writes.write(tensor, value, consume=True, counted=False)
