"""Programs: graphs that are built once and run many times."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from oarlock.core import autograd, sizes
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.graph import text
from oarlock.graph.ir import Call, Graph, Node, Var
from paddle._arguments import DTypeLike, as_dtype, as_size
from paddle.autograd.backward_mode import OptionalTensors, Tensors, in_form_of, nodes_of, seeds_for
from paddle.pir import Value


class Operation:
    """One step of a Program."""

    def __init__(self, step: Node | Call) -> None:
        self._step = step

    def name(self) -> str:
        """`pd_op.` and an operator's name, or `prim.` and a primitive's."""
        step = self._step
        return f"pd_op.{step.name}" if isinstance(step, Call) else f"prim.{step.primitive.name}"


class Block:
    """The steps of a Program."""

    def __init__(self, program: Program) -> None:
        self.program = program

    @property
    def ops(self) -> list[Operation]:
        return [Operation(step) for step in self.program._graph.steps]


class Program:
    """The operators that were called under its `program_guard`. `print` shows them."""

    def __init__(self) -> None:
        self._graph = Graph(Value, aliasing=False)
        self._feeds: dict[Var, str] = {}

    def global_block(self) -> Block:
        return Block(self)

    def __str__(self) -> str:
        captured = {var: tensor.name for tensor, _, var in self._graph.captured.values()}
        lines = text.describe(self._graph.steps, self._feeds | captured).splitlines()
        return "\n".join(["{", *(f"    {line}" for line in lines), "}"])


_defaults = {"main": Program(), "startup": Program()}


def default_main_program() -> Program:
    return _defaults["main"]


def default_startup_program() -> Program:
    """It stays empty: parameters get their first values when they are made."""
    return _defaults["startup"]


def _follow_default() -> None:
    if state.graph is not None and not state.graph.aliasing:
        state.graph = default_main_program()._graph


@contextmanager
def program_guard(main_program: Program, startup_program: Program | None = None) -> Iterator[None]:
    """Make these the default Programs for a block."""
    before = dict(_defaults)
    chosen = {"main": main_program, "startup": startup_program or before["startup"]}
    for role, program in chosen.items():
        if not isinstance(program, Program):
            raise TypeError(f"program_guard: {role}_program must be a Program, got {program!r}")
    _defaults.update(chosen)
    _follow_default()
    try:
        yield
    finally:
        _defaults.update(before)
        _follow_default()


class _NotStaticError(RuntimeError, AssertionError):
    """Paddle raises AssertionError for it."""


def _require_static(name: str) -> Graph:
    if state.graph is None or state.graph.aliasing:
        raise _NotStaticError(f"{name}: needs static mode; call paddle.enable_static() first")
    return state.graph


def data(
    name: str, shape: Sequence[int | None], dtype: DTypeLike = None, lod_level: int = 0
) -> Tensor:
    """An input that `Executor.run` is fed by name. A size of None or -1 may differ in each run."""
    graph = _require_static("data")
    if not isinstance(name, str) or not isinstance(shape, (list, tuple)):
        raise TypeError(f"data: needs a name and a list of sizes, got {name!r} and {shape!r}")
    if lod_level:
        raise NotImplementedError("data: LoD tensors are not supported")
    known = [-1 if size is None else as_size(size) for size in shape]
    if min(known, default=0) < -1:
        raise ValueError(f"data: shape {list(shape)} of {name!r} has a size below -1")
    declared = tuple(sizes.unknown() if size == -1 else size for size in known)
    value = graph.input(declared, as_dtype(dtype).numpy)
    value.name = default_main_program()._feeds[value._data] = name  # type: ignore[attr-defined]
    return value


def gradients(
    targets: Tensors,
    inputs: Tensors,
    target_gradients: OptionalTensors = None,
    no_grad_set: Any = None,
) -> list[Any]:
    """Add the gradients of the targets' weighted sum to the Program; None where there is none."""
    with using(_require_static("gradients"), grad=True):
        found = autograd.gradients(
            seeds_for("gradients", targets, target_gradients),
            nodes_of("gradients", inputs),
            retain=True,
            create_graph=True,
            blocked=set(nodes_of("gradients", list(no_grad_set or ()))),
        )
    return in_form_of(inputs, [value if value is None else value._unshared() for value in found])
