"""Steps of a Program that call Python when it runs."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from oarlock.core import dtypes, sizes
from oarlock.core.errors import AssertedError
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.primitives import effects, maps, operators, writes
from paddle.autograd import PyLayer
from paddle.utils import map_structure

Tensors = Tensor | Sequence[Tensor] | None


def _listed(name: str, what: str, values: Any) -> list[Tensor]:
    items = [] if values is None else [values] if isinstance(values, Tensor) else values
    if not isinstance(items, (list, tuple)) or not all(isinstance(x, Tensor) for x in items):
        raise TypeError(f"{name}: {what} must be a Tensor or a list of them, got {values!r}")
    return list(items)


def _shown(array: np.ndarray, summarize: int) -> str:
    numbers = array.flat[: summarize if summarize >= 0 else None].tolist()
    form = "{:f}" if dtypes.of(array.dtype).kind in "fc" else "{:d}"
    return f"[{' '.join(map(form.format, numbers))}]"


def Print(
    input: Tensor,
    first_n: int = -1,
    message: str | None = None,
    summarize: int = 20,
    print_tensor_name: bool = True,
    print_tensor_type: bool = True,
    print_tensor_shape: bool = True,
    print_tensor_layout: bool = True,
    print_tensor_lod: bool = True,
    print_phase: str = "both",
) -> Tensor:
    """A copy of `input` that prints its first `summarize` elements, in the first `first_n` runs.

    -1 stands for all. `print_phase` chooses the value ("forward"), its gradient, or both.
    """
    if not isinstance(input, Tensor):
        raise TypeError(f"Print: input must be a Tensor, got {type(input).__name__}")
    if (phase := print_phase.lower()) not in ("forward", "backward", "both"):
        raise ValueError(f"Print: print_phase must be forward, backward or both, got {phase!r}")

    def printer(name: str) -> Callable[[np.ndarray], None]:
        runs = itertools.count()

        def show(array: np.ndarray) -> None:
            if 0 < first_n <= next(runs):
                return
            facts = {
                "message": message,
                "lod": print_tensor_lod and "{}",
                "place": "Place(cpu)",
                "shape": print_tensor_shape and str(list(array.shape)),
                "layout": print_tensor_layout and "NCHW",
                "dtype": print_tensor_type and dtypes.of(array.dtype).label,
                "data": _shown(array, summarize),
            }
            lines = [f"Variable: {name}"] if print_tensor_name else []
            print("\n".join([*lines, *(f"  - {key}: {v}" for key, v in facts.items() if v)]))

        return show

    forward = None if phase == "backward" else printer(input.name)
    backward = None if phase == "forward" else printer(f"{input.name}@GRAD")
    return effects.always(effects.watch(input, forward=forward, backward=backward))


def Assert(
    cond: Tensor, data: Sequence[Tensor] | None = None, summarize: int = 20, name: str | None = None
) -> Tensor:
    """Each run raises ValueError unless `cond` holds, with `summarize` elements of all `data`."""
    if not isinstance(cond, Tensor) or cond.dtype.kind != "b":
        raise TypeError(f"Assert: cond must be a boolean Tensor, got {cond!r}")
    if not isinstance(summarize, int) or not isinstance(data, (list, tuple, type(None))):
        raise TypeError(f"Assert: needs a list as data and an integer, got {data!r}, {summarize!r}")
    tensors = _listed("Assert", "data", data)
    names = [x.name for x in tensors]

    def check(holds: Tensor, *values: Tensor) -> None:
        if holds._data.size != 1:
            raise ValueError(f"Assert: cond must have one element, got shape {list(holds._shape)}")
        if not holds._data.item():
            shown = [f"{n} = {_shown(x._data, summarize)}" for n, x in zip(names, values)]
            raise AssertedError("; ".join([f"{name or 'Assert'} failed", *shown]))

    return effects.always(effects.call(check, [cond, *tensors]))


def _on_arrays(function: Callable[..., Any], count: int) -> Callable[..., list[Any]]:
    """A user's function as one from arrays to a list of `count` of them, or of None."""

    def call(*arrays: np.ndarray | None) -> list[Any]:
        result = function(*(a if a is None else operators.export_array(a) for a in arrays))
        items = result if isinstance(result, (list, tuple)) else [result] if count else []
        if len(items) != count:
            raise ValueError(f"the function gave {len(items)} results, not {count}")
        return [x if x is None else operators.import_array(np.asarray(x)) for x in items]

    return call


def py_func(
    func: Callable[..., Any],
    x: Tensors,
    out: Any,
    backward_func: Callable[..., Any] | None = None,
    skip_vars_in_backward_input: Tensors = None,
) -> Any:
    """Each run calls `func` with arrays for `x`. `out` declares its results, and takes them.

    `backward_func` gets `x` and `out`, less those to skip, then the gradient of each of `out` or
    None. It returns one for each of `x`.
    """
    if not callable(func) or not (backward_func is None or callable(backward_func)):
        raise TypeError(f"py_func: needs functions, got {func!r} and {backward_func!r}")
    inputs, outputs = _listed("py_func", "x", x), _listed("py_func", "out", out)
    skipped = set(map(id, _listed("py_func", "what is skipped", skip_vars_in_backward_input)))
    if not skipped <= set(map(id, [*inputs, *outputs])):
        raise ValueError("py_func: skip_vars_in_backward_input may hold only x and out")
    passed = [id(value) not in skipped for value in (*inputs, *outputs)]
    forward = _on_arrays(func, len(outputs))

    def gradients(g: Any, results: Any, operands: Sequence[Tensor]) -> list[Tensor | None]:
        given = [*itertools.compress([*operands, *results], passed), *g]
        present = [value is not None for value in given]
        assert backward_func
        types = [(operand._shape, operand._data.dtype) for operand in operands]

        function = _on_arrays(backward_func, len(types))

        def backward(*arrays: np.ndarray) -> list[np.ndarray]:
            own = iter(arrays[len(types) :])
            found = function(*(next(own) if p else None for p in present))
            return [np.zeros_like(a) if dx is None else dx for a, dx in zip(arrays, found)]

        tensors = [*operands, *itertools.compress(given, present)]
        return list(effects.compute(backward, tensors, types, _no_more_derivatives))

    if not outputs:
        effects.always(effects.call(lambda *values: forward(*(v._data for v in values)), inputs))
        return out
    types = [
        (tuple(size if sizes.is_known(size) else None for size in y._shape), y._data.dtype)
        for y in outputs
    ]
    results = effects.compute(forward, inputs, types, backward_func and gradients)
    for target, result in zip(outputs, results):
        writes.rebind(target, effects.always(result))
    return out


def _no_more_derivatives(*_: Any) -> Any:
    raise NotImplementedError("py_func: backward_func has no derivative")


def static_pylayer(
    forward_fn: Callable[..., Any],
    inputs: Sequence[Tensor],
    backward_fn: Callable[..., Any] | None = None,
    name: str | None = None,
) -> Any:
    """`forward_fn(*inputs)`, whose gradient is `backward_fn` of the results' gradients, or none."""
    if not callable(forward_fn) or not isinstance(inputs, list):
        raise AssertedError(f"static_pylayer: needs a function and a list, got {forward_fn!r}")
    stops = [x.stop_gradient for x in inputs if isinstance(x, Tensor)]

    class Custom(PyLayer):
        @staticmethod
        def forward(ctx: Any, *args: Any) -> Any:
            return forward_fn(*args)

        @staticmethod
        def backward(ctx: Any, *args: Any) -> Any:
            found = backward_fn(*args)  # type: ignore[misc]
            found = list(found) if isinstance(found, (list, tuple)) else [found]
            if len(found) != len(stops):
                raise ValueError(
                    f"static_pylayer: got {len(found)} gradients for {len(stops)} inputs"
                )
            return tuple(None if stop else g for g, stop in zip(found, stops))

    if backward_fn is not None:
        return Custom.apply(*inputs)
    with using(state.graph, grad=False):
        return map_structure(
            lambda y: maps.copy(y) if isinstance(y, Tensor) else y, forward_fn(*inputs)
        )
