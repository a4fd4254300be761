"""Makes the operators that take one tensor and nothing else."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Protocol

from oarlock.core.tensor import Tensor
from paddle._operator import operator


class Unary(Protocol):
    def __call__(
        self, x: Tensor, name: str | None = None, *, out: Tensor | None = None
    ) -> Tensor: ...


def unary(label: str, compute: Callable[[Tensor], Tensor], doc: str) -> Unary:
    """An operator of the module that calls this."""

    def function(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
        return compute(x)

    function.__name__ = function.__qualname__ = label
    function.__module__ = sys._getframe(1).f_globals["__name__"]
    function.__doc__ = doc
    return operator(function)
