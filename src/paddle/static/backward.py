"""Gradients and optimizers' updates as steps of a Program."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from oarlock.core import autograd
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.graph.ir import Var
from oarlock.primitives import maps, writes
from paddle.autograd.backward_mode import OptionalTensors, Tensors, in_form_of, nodes_of, seeds_for
from paddle.static._graph import ProgramGraph
from paddle.static.blocks import Operation
from paddle.static.program import Program, default_main_program, program_guard, require_static
from paddle.utils import unique_name

Chosen = Iterable[Tensor | str] | None


def _resolved(name: str, chosen: Chosen) -> list[Tensor]:
    if not isinstance(chosen, (list, tuple, set, type(None))):
        raise TypeError(f"{name}: needs a list or a set of Values, got {type(chosen).__name__}")
    block = default_main_program().global_block()
    return [block.var(item) if isinstance(item, str) else item for item in chosen or ()]


def _gradients(
    name: str, targets: Tensors, inputs: Any, weights: OptionalTensors, no_grad_set: Chosen
) -> list[Any]:
    graph = require_static(name)
    sources = inputs if isinstance(inputs, (list, tuple, set)) else [inputs]
    with using(graph, grad=True):
        found = autograd.gradients(
            seeds_for(name, targets, weights),
            nodes_of(name, inputs),
            retain=True,
            create_graph=True,
            blocked=set(nodes_of(name, _resolved(name, no_grad_set))),
        )
    found = [value if value is None else graph.traced(value)._unshared() for value in found]
    for source, gradient in zip(sources, found):
        if gradient is not None and getattr(source, "_name", None):
            own = f"{source.name}@GRAD"
            is_taken = default_main_program()._graph.find(own) is not None
            gradient.name = unique_name.generate(own) if is_taken else own
    return in_form_of(inputs, found)


def gradients(
    targets: Tensors,
    inputs: Tensors,
    target_gradients: OptionalTensors = None,
    no_grad_set: Chosen = None,
) -> list[Any]:
    """Add the gradients of the targets' weighted sum to the Program; None where there is none."""
    return _gradients("gradients", targets, inputs, target_gradients, no_grad_set)


@contextmanager
def programs_of(loss: Any, startup_program: Program | None = None) -> Iterator[None]:
    """Make the Program of `loss` the default, unless the default is a clone of it."""
    var, main = getattr(loss, "_data", None), default_main_program()
    if type(var) is Var and isinstance(var.graph, ProgramGraph):
        main = main if var.graph in main._graph.lineage else var.graph.program
        with program_guard(main, startup_program):
            yield
    else:
        yield


def _top_graph(name: str) -> ProgramGraph:
    if not isinstance(graph := require_static(name), ProgramGraph):
        raise NotImplementedError(f"{name}: cannot train inside a branch or a loop")
    return graph


def append_backward(
    loss: Tensor,
    parameter_list: Chosen = None,
    no_grad_set: Chosen = None,
    callbacks: None = None,
    checkpoints: Any = None,
    distop_context: None = None,
) -> list[tuple[Tensor, Tensor | None]]:
    """Each of the parameters, by default the trainable ones, with its gradient or None.

    `clone(for_test=True)` drops these steps. `checkpoints` is a hint about memory.
    """
    if not isinstance(loss, Tensor):
        raise TypeError(f"append_backward: loss must be a Value, got {type(loss).__name__}")
    if callbacks or distop_context is not None:
        raise NotImplementedError("append_backward: callbacks and distop_context")
    with programs_of(loss):
        graph = _top_graph("append_backward")
        parameters = _resolved("append_backward", parameter_list)
        if parameter_list is None:
            parameters = [p for p in graph.program.all_parameters() if not p.stop_gradient]
        with graph.updating():
            found = _gradients("append_backward", loss, parameters, None, no_grad_set)
    return list(zip(parameters, found))


def pairs_to_train(loss: Tensor, parameters: Chosen, no_grad_set: Chosen) -> list[Any]:
    """What `Optimizer.backward` gives in static mode."""
    pairs = append_backward(loss, parameters and list(dict.fromkeys(parameters)), no_grad_set)
    return [(p, g) for p, g in pairs if g is not None and not p.stop_gradient]


def _declare_slots(optimizer: Any, parameters: Iterable[Tensor]) -> None:
    """Make what the optimizer remembers into variables, under Paddle's names."""
    from paddle.optimizer._update import MASTER
    from paddle.static.parameters import declare, derived_from

    graph = default_main_program()._graph
    for parameter in parameters:
        slots = optimizer._memory.slots.get(parameter, {})
        owner = parameter.name + "_fp32_master_0" * (MASTER in slots)
        for slot, tensor in slots.items():
            if getattr(tensor, "_initializers", None) is None:
                name = owner if slot == MASTER else f"{owner}_{slot}_0"
                while graph.find(name) is not None:
                    name = unique_name.generate(f"{owner}_{slot}")
                start = derived_from(parameter if slot == MASTER else tensor._unshared())
                tensor._data = tensor._unshared()._data  # its first elements are kept for `start`
                declare(tensor, name, start).belong_to_optimizer = True


def add_updates(optimizer: Any, pairs: Sequence[tuple[Tensor, Tensor]]) -> list[Operation]:
    """Add an optimizer's step to the Program, and return its operations."""
    from paddle.static.parameters import create_global_var

    graph = _top_graph("minimize")
    pairs = [(graph.original(parameter), gradient) for parameter, gradient in pairs]
    with graph.updating() as update:
        optimizer._apply(pairs)
        _declare_slots(optimizer, [parameter for parameter, _ in pairs])
        name = unique_name.generate("learning_rate")
        rate: Any = create_global_var([], optimizer.get_lr(), "float32", True, name=name)
        with using(state.graph, grad=False):
            writes.write(rate, maps.cast(optimizer._global_learning_rate(), rate.dtype))
    if callable(optimizer._learning_rate):
        graph.program.lr_scheduler = optimizer._learning_rate
        optimizer._learning_rate._var_name, rate._is_scheduled = name, True
    return [
        op for op in graph.program.global_block().ops if not update.nodes.isdisjoint(op._nodes())
    ]
