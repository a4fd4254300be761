"""The decorator and the checks of sparse operators.

A graph holds only dense values, so it records the primitives of a sparse operator, not its name.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from oarlock.core import errors, events
from oarlock.core.state import settings, state
from oarlock.core.tensor import Tensor
from paddle import _placement
from paddle.device import as_place
from paddle.sparse._dense import LayoutError
from paddle.sparse._tensor import SparseTensor

F = TypeVar("F", bound=Callable[..., Any])


def sparse_operator(function: F) -> F:
    """Put the function's name in its errors and in profiles, and check its tensors.

    A parameter annotated `SparseTensor` must be sparse, and one annotated `Tensor` dense.
    """
    name, code = function.__name__, function.__code__
    checked = [
        (index, parameter, annotation == "SparseTensor")
        for index, parameter in enumerate(code.co_varnames[: code.co_argcount])
        if (annotation := function.__annotations__.get(parameter)) in ("SparseTensor", "Tensor")
    ]

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            for index, parameter, is_sparse in checked:
                if index < len(args) or parameter in kwargs:
                    value = args[index] if index < len(args) else kwargs[parameter]
                    check_form(value, parameter, is_sparse)
            if kwargs.get("place") is not None:
                as_place(kwargs["place"])  # it may be the first use of a GPU
            run = _placement.placed(function) if settings.gpus and state.graph is None else function
            if events.listeners and state.graph is None:
                return events.timed("operator", f"sparse_{name}", run, *args, **kwargs)
            return run(*args, **kwargs)
        except (TypeError, ValueError, IndexError, RuntimeError, MemoryError, OverflowError) as e:
            errors.label(e, name)
            raise

    return cast(F, call)


def check_tensor(value: Any, parameter: str) -> None:
    if not isinstance(value, Tensor):
        raise errors.ArgumentError(f"{parameter} must be a Tensor, got {type(value).__name__}")


def check_form(value: Any, parameter: str, is_sparse: bool) -> None:
    check_tensor(value, parameter)
    if isinstance(value, SparseTensor) != is_sparse:
        want, have = ("sparse", "dense") if is_sparse else ("dense", "sparse")
        raise LayoutError(f"{parameter} must be a {want} tensor, got a {have} one")
