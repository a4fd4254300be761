"""Gradients of eager code."""

from __future__ import annotations

import functools
import inspect
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from oarlock.core import autograd, sizes
from oarlock.core.errors import ArgumentError, AssertedError, CaptureError
from oarlock.core.state import state, using
from oarlock.core.tape import Node
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, maps

__all__ = ["backward", "enable_grad", "grad", "is_grad_enabled", "no_grad", "set_grad_enabled"]

Tensors = Tensor | Sequence[Tensor]
OptionalTensors = Tensor | Sequence[Tensor | None] | None


def is_grad_enabled() -> bool:
    return state.grad


class _GradMode:
    """Sets whether this thread records for autograd, in a `with` block or a decorated function."""

    mode: bool

    def __new__(cls, function: Any = None) -> Any:
        made = super().__new__(cls)
        made._before = []
        return made(function) if callable(function) else made

    _before: list[bool]

    def __enter__(self) -> None:
        self._before.append(state.grad)
        state.grad = self.mode

    def __exit__(self, *_: object) -> None:
        state.grad = self._before.pop()

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def under(step: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
            before, state.grad = state.grad, self.mode
            try:
                return step(*args, **kwargs)
            finally:
                state.grad = before

        def call(*args: Any, **kwargs: Any) -> Any:
            return under(function, *args, **kwargs)

        def generate(*args: Any, **kwargs: Any) -> Any:
            generator, sent = function(*args, **kwargs), None
            try:
                while True:
                    sent = yield under(generator.send, sent)
            except StopIteration as stop:
                return stop.value
            finally:
                under(generator.close)

        return functools.wraps(function)(
            generate if inspect.isgeneratorfunction(function) else call
        )


class no_grad(_GradMode):
    """Nothing is recorded for autograd inside. A context manager and a decorator."""

    mode = False


class enable_grad(_GradMode):
    """Undoes an outer `no_grad`. A context manager and a decorator."""

    mode = True


class set_grad_enabled(_GradMode):
    """Switches recording at once; as a context manager, switches it back afterwards."""

    def __init__(self, mode: bool) -> None:
        self.mode = bool(mode)
        super().__enter__()

    def __new__(cls, mode: bool) -> Any:
        return super().__new__(cls)

    def __enter__(self) -> None:
        if not self._before:
            super().__enter__()

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        self.__exit__()
        return super().__call__(function)


def listed(name: str, values: Any, optional: bool = False) -> list[Any]:
    """One tensor or several as a list, as values of the graph if one is being built."""
    items = list(values) if isinstance(values, (list, tuple, set)) else [values]
    for item in items:
        if not (isinstance(item, Tensor) or (optional and item is None)):
            raise ArgumentError(f"{name}: expected Tensors, got {type(item).__name__}")
    graph = state.graph
    return [item if item is None else graph.traced(item) for item in items] if graph else items


def seeds_for(name: str, outputs: Tensors, given: OptionalTensors) -> list[tuple[Node, Tensor]]:
    """Where a backward pass starts, and with what; ones by default."""
    if given is None and isinstance(outputs, Tensor) and state.graph is None:  # the usual case
        node = outputs._node
        return [(node, creation.full(outputs._shape, 1, outputs.dtype))] if node else []
    results = listed(name, outputs)
    weights = [None] * len(results) if given is None else listed(name, given, optional=True)
    if len(weights) != len(results):
        raise ValueError(f"{name}: got {len(weights)} gradients for {len(results)} outputs")
    seeds = []
    for result, weight in zip(results, weights):
        if weight is not None and sizes.shapes_differ(weight._shape, result._shape):
            shapes = f"{list(weight._shape)} for an output of shape {list(result._shape)}"
            raise AssertedError(f"{name}: got a gradient of shape {shapes}")
        if result._node is None:
            continue
        if weight is None:
            seeds.append((result._node, creation.full(result._shape, 1, result.dtype)))
        else:
            seeds.append((result._node, _private(weight)))
    return seeds


def _private(weight: Tensor) -> Tensor:
    """`weight`, safe from later writes by its owner: it may become a gradient as it is."""
    return maps.copy(weight) if state.graph is None else weight


def backward(
    tensors: Tensors, grad_tensors: OptionalTensors = None, retain_graph: bool = False
) -> None:
    """Add the gradient of the tensors' weighted sum to the `grad` of each leaf below them."""
    if state.graph is not None:
        raise CaptureError(
            "backward: cannot be part of a graph; use paddle.grad or static.gradients"
        )
    before, state.grad = state.grad, False
    try:
        autograd.backward(seeds_for("backward", tensors, grad_tensors), retain_graph)
    finally:
        state.grad = before


def grad(
    outputs: Tensors,
    inputs: Tensors,
    grad_outputs: OptionalTensors = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool = False,
    no_grad_vars: Tensors | None = None,
) -> list[Any]:
    """The gradients of the outputs' weighted sum for each input. No tensor's `grad` changes.

    With `create_graph` they can be differentiated in turn. None flows through `no_grad_vars`.
    """
    if not only_inputs:
        raise NotImplementedError("grad: only_inputs=False is not supported, as in Paddle")
    with using(state.graph, create_graph):
        seeds = seeds_for("grad", outputs, grad_outputs)
    found = autograd.gradients(
        seeds,
        [tensor._node for tensor in listed("grad", inputs)],
        retain=create_graph if retain_graph is None else retain_graph,
        create_graph=create_graph,
        blocked={
            tensor._node for tensor in listed("grad", () if no_grad_vars is None else no_grad_vars)
        },
    )
    for index, result in enumerate(found):
        if result is None and not allow_unused:
            raise ValueError(
                f"grad: the outputs do not depend on input {index}, or it has stop_gradient=True; "
                "pass allow_unused=True to get None for it"
            )
    return [result if result is None else _handed_out(result, create_graph) for result in found]


def _handed_out(gradient: Tensor, create_graph: bool) -> Tensor:
    result = gradient._unshared()
    if create_graph:  # as in Paddle, even a constant one can be differentiated again
        result.stop_gradient = False
    else:
        result._node = None
    return result


class HookHandle:
    """A hook on a tensor's gradient."""

    def __init__(self, tensor: Tensor, hook: Callable[[Tensor], Tensor | None]) -> None:
        if state.graph is not None:
            raise CaptureError("register_hook: a hook cannot be part of a graph")
        if tensor._node is None:
            raise RuntimeError("register_hook: the tensor has stop_gradient=True")
        self._hooks = tensor._node.hooks = tensor._node.hooks or {}
        self._key = object()
        self._hooks[self._key] = functools.partial(_run_hook, hook)

    def remove(self) -> bool:
        """Whether the hook was still there."""
        return self._hooks.pop(self._key, None) is not None


def _run_hook(hook: Callable[[Tensor], Tensor | None], g: Tensor) -> Tensor:
    given = g._unshared()
    result = hook(given)
    result = given if result is None else result  # with what the hook wrote into it
    if result is given and not given._data.flags.writeable:
        return g
    if not isinstance(result, Tensor) or result._shape != g._shape:
        raise ArgumentError(
            f"backward: a hook must return None or a Tensor of shape {list(g._shape)}, got {result}"
        )
    return _private(maps.cast(result, g.dtype))


def retain_grads(tensor: Tensor) -> None:
    if tensor.is_leaf or tensor.__dict__.get("_retains") is tensor._node:
        return
    tensor.__dict__["_retains"], reference = tensor._node, weakref.ref(tensor)

    def keep(g: Tensor) -> None:
        if (owner := reference()) is not None:
            autograd.add_to_grad(owner, g)

    HookHandle(tensor, keep)
