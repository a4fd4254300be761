"""Operators that take their axis second too, as PyTorch's do."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from oarlock.core.tensor import Tensor
from paddle._operator import operator
from paddle.tensor.manipulation._axes import INTEGERS

_Function = Callable[..., Tensor]


def second_form(name: str, **options: Any) -> Callable[[_Function], _Function]:
    """Make a function into the form of the operator `name` that takes its axis second."""

    def decorate(function: _Function) -> _Function:
        function.__name__ = function.__qualname__ = name
        return operator(method=False, **options)(function)

    return decorate


def overloaded(usual: _Function, axis_second: _Function) -> _Function:
    """One function and method for an operator's own signature and the one from PyTorch."""

    @functools.wraps(usual)
    def call(*args: Any, **kwargs: Any) -> Tensor:
        second = isinstance(args[1], INTEGERS) if len(args) > 1 else "dim" in kwargs
        return (axis_second if second else usual)(*args, **kwargs)

    setattr(Tensor, usual.__name__, call)
    return call
