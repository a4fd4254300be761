"""What a graph does for the world outside it, whenever it runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from oarlock.core.errors import AssertedError
from oarlock.core.primitive import Primitive
from oarlock.core.state import using
from oarlock.core.tensor import Tensor, wrap


def _nothing(*_: Any, **__: Any) -> tuple[tuple[()], np.dtype]:
    return (), np.dtype(np.bool_)


def _require_kernel(condition: np.ndarray, message: str) -> bool:
    if not condition.all():
        raise AssertedError(message)
    return True


def _call_kernel(*arrays: np.ndarray, function: Callable[..., Any]) -> bool:
    with using(None, grad=False):
        function(*(wrap(array.copy()) for array in arrays))
    return True


_require = Primitive("require", _require_kernel, _nothing, impure=True)
_call = Primitive("call", _call_kernel, _nothing, impure=True)


def require(condition: Tensor, message: str) -> Tensor:
    """Raises unless all of `condition` holds."""
    return _require(condition, message=message)


def call(function: Callable[..., Any], tensors: Sequence[Tensor]) -> Tensor:
    """Calls `function` with copies of the tensors, in eager mode."""
    return _call(*tensors, function=function)
