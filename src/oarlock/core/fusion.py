"""The mark for composites that run as fused kernels in eager mode too."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from oarlock.core.state import compiler, settings, state
from oarlock.core.tensor import Tensor

F = TypeVar("F", bound=Callable[..., Any])


def fused(function: F) -> F:
    """Run `function` compiled, forward and backward, when one of its tensors is large.

    It must be pure. It takes Tensors and hashable values, by position, and returns a new Tensor
    or a tuple of them.
    """

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        if state.graph is None:
            for argument in arguments:
                if isinstance(argument, Tensor) and argument._data.size >= settings.compile_graph:
                    return compiler.run_function(function, arguments)
        return function(*arguments)

    return cast(F, call)
