"""Tensor's members that are not operators.

Each file has a class that is never instantiated: `install` moves its members to Tensor.
"""

from __future__ import annotations

from oarlock.core.state import state
from oarlock.core.tensor import Tensor
from oarlock.primitives import operators, products
from paddle.tensor import _indexing
from paddle.tensor._methods.casts import Casts
from paddle.tensor._methods.facts import Facts, Size
from paddle.tensor._methods.gradients import Gradients
from paddle.tensor._methods.storage import Memory
from paddle.tensor._methods.values import Values

_OF_THE_CLASS = {
    "__annotations__",
    "__dict__",
    "__doc__",
    "__firstlineno__",
    "__module__",
    "__static_attributes__",
    "__weakref__",
}


def _matmul(x: Tensor, y: Tensor) -> Tensor:
    if not isinstance(x, Tensor) or not isinstance(y, Tensor):
        raise TypeError("matmul: cannot take a number as an operand")
    if x._data.ndim == y._data.ndim == 2 and x._data.dtype is y._data.dtype and state.graph is None:
        return products.matmul.dispatch((x, y), {})  # nothing is left for the operator to do
    return x.matmul(y)


def install() -> None:
    members = dict(_indexing.METHODS)
    for group in (Casts, Facts, Gradients, Memory, Values):
        members |= {k: v for k, v in vars(group).items() if k not in _OF_THE_CLASS}
    members["__matmul__"] = operators.binary_method(_matmul)
    members["__rmatmul__"] = operators.binary_method(_matmul, reflected=True)
    for name, member in members.items():
        setattr(Tensor, name, member)
