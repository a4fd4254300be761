"""What a graph does for the world outside it, whenever it runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from oarlock.core.errors import AssertedError
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.state import state, using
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


def always(result: Tensor) -> Tensor:
    """Have the graph that is being built compute `result` in each run, used or not."""
    if state.graph is not None:
        state.graph.effects.append(result._data)
    return result


def _watch_kernel(x: np.ndarray, forward: Any, backward: Any) -> np.ndarray:
    if forward:
        forward(x)
    return x.copy()


watch: Primitive = Primitive(
    "watch",
    _watch_kernel,
    lambda x, forward, backward: (x.shape, x.dtype),
    grads=[lambda g, backward: watch(g, forward=backward, backward=None)],
    impure=True,
)
"""A copy of its operand. `forward` is shown the array, and `backward` that of the gradient."""


def compute(
    function: Callable[..., Sequence[np.ndarray]],
    tensors: Sequence[Tensor],
    types: Sequence[tuple[Shape, np.dtype]],
    gradients: Callable[[Any, Any, Sequence[Tensor]], list[Tensor | None]] | None = None,
) -> tuple[Tensor, ...]:
    """What `function` makes of copies of the arrays, in eager mode. It must have these `types`.

    gradients: gives those of `tensors` from those of the results, the results and `tensors`.
    """

    def kernel(*arrays: np.ndarray, types: Any) -> list[np.ndarray]:
        with using(None, grad=False):
            results = function(*(array.copy() for array in arrays))
        if len(results) != len(types):
            raise ValueError(f"the function gave {len(results)} results, not {len(types)}")
        for result, (shape, dtype) in zip(results, types):
            fits = all(want in (None, have) for want, have in zip(shape, result.shape))
            if not (
                fits and result.ndim == len(shape) and np.can_cast(result.dtype, dtype, "same_kind")
            ):
                got = f"{result.dtype}{list(result.shape)}"
                raise ValueError(f"the function gave {got}, not {dtype}{list(shape)}")
        return [result.copy() for result in results]

    primitive = Primitive(
        "py_func",
        kernel,
        lambda *_, types: list(types),
        vjp=gradients and (lambda g, out, *operands: gradients(g, out, operands)),
        arity=len(tensors),
        impure=True,
    )
    return primitive(*tensors, types=tuple(types))
