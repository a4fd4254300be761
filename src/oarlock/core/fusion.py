"""The mark for composites that run as fused kernels in eager mode too."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from oarlock.core.state import compiler, settings, state
from oarlock.core.tensor import Tensor

F = TypeVar("F", bound=Callable[..., Any])


def fused(function: F, spent: Sequence[int] = ()) -> F:
    """Run `function` compiled, forward and backward, when one of its tensors is large.

    It must be pure. It takes Tensors and hashable values, by position, and returns a new Tensor
    or a tuple of them. The caller gives up the tensors at the positions `spent`: each result may
    be written over its own.
    """

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        if state.graph is None:
            for argument in arguments:
                if isinstance(argument, Tensor) and argument._data.size >= settings.compile_graph:
                    return compiler.run_function(function, arguments, spent)
        return function(*arguments)

    return cast(F, call)


def fused_in_place(*spent: int) -> Callable[[F], F]:
    """`fused`, for an update whose results replace its arguments at these positions."""
    return lambda function: fused(function, spent)
