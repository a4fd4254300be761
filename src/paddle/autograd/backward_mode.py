"""Starting a backward pass: `backward` and `grad`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from oarlock.core import autograd, devices, sizes
from oarlock.core.errors import ArgumentError, AssertedError, CaptureError, PreconditionError
from oarlock.core.state import state, using
from oarlock.core.tape import Node
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, maps
from paddle.autograd._dump import dump_tape

Tensors = Tensor | Sequence[Tensor]
OptionalTensors = Tensor | Sequence[Tensor | None] | None


class _AssertedTypeError(ArgumentError, AssertionError):
    """A wrong type of argument, for which Paddle raises AssertionError in eager mode."""


def _as_list(name: str, values: Any, optional: bool = False) -> list[Any]:
    items = list(values) if isinstance(values, (list, tuple, set)) else [values]
    for item in items:
        if not (isinstance(item, Tensor) or (optional and item is None)):
            raise _AssertedTypeError(f"{name}: expected Tensors, got {type(item).__name__}")
    return items


def listed(name: str, values: Any, optional: bool = False) -> list[Any]:
    """One tensor or several as a list, as values of the graph if one is being built."""
    graph, items = state.graph, _as_list(name, values, optional)
    return [item if item is None else graph.traced(item) for item in items] if graph else items


def nodes_of(name: str, values: Any) -> list[Any]:
    """Where the gradients of one tensor or several go. A sparse one's goes to its values."""
    return [x._node for x in listed(name, [item._carrier() for item in _as_list(name, values)])]


def in_form_of(inputs: Tensors, gradients: list[Any]) -> list[Any]:
    """The gradients for `nodes_of(inputs)`, each sparse if its input is."""
    return [g if g is None else x._holding(g) for x, g in zip(_as_list("", inputs), gradients)]


def _ones_like(x: Tensor) -> Tensor:
    return devices.beside(x, creation.full, x._shape, 1, x.dtype)


def seeds_for(name: str, outputs: Tensors, given: OptionalTensors) -> list[tuple[Node, Tensor]]:
    """Where a backward pass starts, and with what; ones by default."""
    if given is None and isinstance(outputs, Tensor) and state.graph is None:  # the usual case
        result = outputs._carrier()
        node = result._node
        return [(node, _ones_like(result))] if node else []
    results = _as_list(name, outputs)
    weights = [None] * len(results) if given is None else _as_list(name, given, optional=True)
    if len(weights) != len(results):
        raise AssertedError(f"{name}: got {len(weights)} gradients for {len(results)} outputs")
    seeds = []
    for output, own in zip(results, weights):
        pair = output._carrier(), output._stored_weights(name, own)
        result, weight = listed(name, pair, optional=True)
        if weight is not None and sizes.shapes_differ(weight._shape, result._shape):
            shapes = f"{list(weight._shape)} for an output of shape {list(result._shape)}"
            raise AssertedError(f"{name}: got a gradient of shape {shapes}")
        if result._node is None:
            continue
        if weight is None:
            seeds.append((result._node, _ones_like(result)))
        else:
            seeds.append((result._node, _private(weight._transfer(devices.of(result._data)))))
    return seeds


def _private(weight: Tensor) -> Tensor:
    """`weight`, safe from later writes by its owner: it may become a gradient as it is."""
    return maps.copy(weight) if state.graph is None else weight


def _check_flags(name: str, **flags: Any) -> None:
    for parameter, value in flags.items():
        if not isinstance(value, bool):
            raise _AssertedTypeError(f"{name}: {parameter} must be True or False, got {value!r}")


def _check_distinct(name: str, parameter: str, values: Any, error: type[Exception]) -> None:
    if isinstance(values, (list, tuple)):
        if not values:
            raise AssertedError(f"{name}: {parameter} is empty")
        if len(set(map(id, values))) < len(values):
            raise error(f"{name}: a tensor stands twice in {parameter}")


def backward(
    tensors: Tensors,
    grad_tensors: OptionalTensors = None,
    retain_graph: bool = False,
    *,
    dump_backward_graph_path: str | None = None,
) -> None:
    """Add the gradient of the tensors' weighted sum to the `grad` of each leaf below them.

    `dump_backward_graph_path` is a folder, which gets a drawing of the pass in Graphviz's format.
    """
    if not isinstance(tensors, Tensor):
        _check_distinct("backward", "tensors", tensors, AssertedError)
    if retain_graph is not False:
        _check_flags("backward", retain_graph=retain_graph)
    if state.graph is not None and not state.graph.aliasing:
        raise CaptureError("backward: in a Program, use static.gradients or append_backward")
    before, state.grad = state.grad, False
    try:
        seeds = seeds_for("backward", tensors, grad_tensors)
        if dump_backward_graph_path:
            dump_tape([node for node, _ in seeds], dump_backward_graph_path)
        autograd.backward(seeds, retain_graph)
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
    *,
    dump_backward_graph_path: str | None = None,
) -> list[Any]:
    """The gradients of the outputs' weighted sum for each input. No tensor's `grad` changes.

    With `create_graph` they can be differentiated in turn. None flows through `no_grad_vars`.
    Hooks on leaves do not run.
    """
    retain = create_graph if retain_graph is None else retain_graph
    _check_flags("grad", create_graph=create_graph, retain_graph=retain, allow_unused=allow_unused)
    if only_inputs is not True:
        raise AssertedError(f"grad: only_inputs must be True, got {only_inputs!r}")
    _check_distinct("grad", "outputs", outputs, PreconditionError)
    _check_distinct("grad", "inputs", inputs, PreconditionError)
    with using(state.graph, create_graph):
        seeds = seeds_for("grad", outputs, grad_outputs)
    if dump_backward_graph_path:
        dump_tape([node for node, _ in seeds], dump_backward_graph_path)
    targets = nodes_of("grad", inputs)
    if state.graph is not None and state.graph.aliasing:
        state.graph.check_independent(targets)
    found = autograd.gradients(
        seeds,
        targets,
        retain=retain,
        create_graph=create_graph,
        blocked=set(nodes_of("grad", () if no_grad_vars is None else no_grad_vars)),
    )
    for index, result in enumerate(found):
        if result is None and not allow_unused:
            raise ValueError(
                f"grad: the outputs do not depend on input {index}, or it has stop_gradient=True; "
                "pass allow_unused=True to get None for it"
            )
    return in_form_of(inputs, [g if g is None else _handed_out(g, create_graph) for g in found])


def _handed_out(gradient: Tensor, create_graph: bool) -> Tensor:
    result = gradient._unshared()
    if create_graph:  # as in Paddle, even a constant one can be differentiated again
        result.stop_gradient = False
    else:
        result._node = None
    return result
