"""`to_static` and its switches."""

from __future__ import annotations

import types
from collections.abc import Sequence
from typing import Any

from paddle.jit._function import StaticFunction, is_excluded, options
from paddle.jit.dy2static import conversion
from paddle.nn import Layer


def enable_to_static(enable_to_static_bool: bool) -> None:
    """With False, what `to_static` returned runs eagerly."""
    options.enabled = bool(enable_to_static_bool)


def set_verbosity(level: int = 0, also_to_stdout: bool = False) -> None:
    """From level 1, print each line that breaks a graph or causes another trace."""
    options.verbose = level > 0


def set_code_level(level: int = 100, also_to_stdout: bool = False) -> None:
    """From level 1, print each function as `full_graph=True` rewrites it."""
    conversion.options.show_code = level > 0


def ignore_module(modules: Sequence[types.ModuleType]) -> None:
    """`full_graph=True` does not rewrite the functions of these modules."""
    conversion.options.ignored.update(module.__name__ for module in modules)


def not_to_static(func: Any = None) -> Any:
    """Mark a function that is neither rewritten nor compiled on its own. A decorator.

    As in Paddle, its operators are still part of the graph of a function that calls it.
    """
    if func is None:
        return not_to_static
    getattr(func, "__func__", func)._not_to_static = True
    return func


def to_static(
    function: Any = None,
    input_spec: Sequence[Any] | None = None,
    build_strategy: Any = None,
    backend: str | None = "CINN",
    **kwargs: Any,
) -> Any:
    """Compile a function, a method or a Layer's `forward`, with its backward. A decorator too.

    Code that a graph cannot hold, such as a branch on a tensor's value, runs eagerly, and the
    layers that it calls are compiled one by one. With `full_graph=True`, branches and loops on
    tensors become part of the graph, and other such code raises an error.
    """
    full_graph = bool(kwargs.pop("full_graph", False))
    if kwargs:
        raise TypeError(f"to_static: unknown arguments {sorted(kwargs)}")
    if not isinstance(input_spec, (list, tuple, type(None))):
        raise TypeError(f"to_static: input_spec must be a list or tuple, got {input_spec!r}")

    def compile_(target: Any) -> Any:
        if isinstance(target, Layer):
            vars(target)["forward"] = compile_(target.forward)
            return target
        if not callable(target):
            raise TypeError(f"to_static: needs a function or a Layer, got {type(target).__name__}")
        if is_excluded(target):
            return target
        inner = target.dygraph_function if isinstance(target, StaticFunction) else target
        return StaticFunction(inner, input_spec, full_graph)

    return compile_ if function is None else compile_(function)
