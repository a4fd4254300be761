"""Programs: graphs that are built once and run many times."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from oarlock.core import sizes
from oarlock.core.state import state
from oarlock.core.tensor import Tensor, wrap
from oarlock.graph import text
from oarlock.graph.ir import Graph
from oarlock.primitives.random import Stream
from paddle._arguments import DTypeLike, as_dtype, as_size
from paddle.pir import Value
from paddle.static import _cloning, _elements
from paddle.static._graph import ProgramGraph, Update
from paddle.static.blocks import Block
from paddle.static.scope import Scope, tensor_for
from paddle.tensor._methods.dense import DenseTensor


class Program:
    """The operators that were called under its `program_guard`. `print` shows them."""

    def __init__(self) -> None:
        self._graph = ProgramGraph(self)
        self._started: dict[str, Value] = {}  # the variables that a run initialises first
        self._runs: dict[Any, Any] = {}  # what Executors have prepared
        self._stream: Stream | None = None

    @property
    def random_seed(self) -> int:
        """Unless it is 0, the Program has random numbers of its own, from this seed."""
        return self._stream.position()[0] if self._stream else 0

    @random_seed.setter
    def random_seed(self, seed: int) -> None:
        if not isinstance(seed, int):
            raise ValueError(f"random_seed must be an integer, got {seed!r}")
        self._stream = Stream(seed) if seed else None

    def clone(self, for_test: bool = False) -> Program:
        """A Program that shares these variables, and from which these Values can be fetched.

        `for_test` drops the backward passes and the updates, and puts batch norm and every kind
        of dropout in inference.
        """
        if not isinstance(for_test, bool):
            raise TypeError(f"clone: for_test must be a bool, got {for_test!r}")
        return self._without(self._graph.updates if for_test else (), for_test)

    def _without(self, updates: Collection[Update], for_test: bool = False) -> Program:
        twin = Program()
        twin._started, twin.random_seed = dict(self._started), self.random_seed
        _cloning.clone_into(twin._graph, self._graph, updates, for_test)
        return twin

    def __deepcopy__(self, memo: Any) -> Program:
        return self.clone()

    # Blocks

    def global_block(self) -> Block:
        return Block(self)

    current_block = global_block

    @property
    def blocks(self) -> list[Block]:
        """Only the global block: those of branches and loops belong to their operations."""
        return [self.global_block()]

    @property
    def num_blocks(self) -> int:
        return len(self.blocks)

    def block(self, index: int) -> Block:
        return self.blocks[index]

    def num_ops(self) -> int:
        return self.global_block().num_ops()

    # Variables

    def _variables(self) -> list[Tensor]:
        held = {tensor.name: tensor for tensor, *_ in self._graph.captured.values()}
        return list((self._started | held).values())

    def all_parameters(self) -> list[Tensor]:
        return [tensor for tensor in self._variables() if hasattr(tensor, "optimize_attr")]

    def parameters_num(self) -> int:
        return len(self.all_parameters())

    def get_parameter_value_by_name(self, name: str) -> Tensor:
        return self.global_block().var(name)

    def list_vars(self) -> list[Tensor]:
        """Its variables, its inputs and the result of each operation."""
        results = (value for op in self.global_block().ops for value in op.results())
        return list({id(value): value for value in (*self._variables(), *results)}.values())

    def _persistables(self, mode: str = "all") -> list[Tensor]:
        if mode not in ("all", "param", "opt"):
            error = ValueError if isinstance(mode, str) else TypeError
            raise error(f"state_dict: mode must be 'param', 'opt' or 'all', got {mode!r}")
        kept = [tensor for tensor in self._variables() if tensor.persistable]
        return [x for x in kept if mode != ("opt" if hasattr(x, "optimize_attr") else "param")]

    def state_dict(self, mode: str = "all", scope: Scope | None = None) -> dict[str, DenseTensor]:
        """The persistable variables by name: the parameters ("param"), the others or all."""
        if not isinstance(scope, Scope | None):
            raise TypeError(f"state_dict: scope must be a Scope, got {type(scope).__name__}")
        return {x.name: DenseTensor(tensor_for(x, scope)) for x in self._persistables(mode)}

    def set_state_dict(self, state_dict: Mapping[str, Any], scope: Scope | None = None) -> None:
        """Set the variables by name. It warns of each entry that is unknown or does not fit."""
        if not isinstance(state_dict, Mapping):
            raise TypeError(f"set_state_dict: needs a dict, got {type(state_dict).__name__}")
        variables = {tensor.name: tensor for tensor in self._variables()}
        names = state_dict.get(_elements.NAME_TABLE, {})
        for key, value in state_dict.items():
            if key == _elements.NAME_TABLE:
                continue
            try:
                if (name := names.get(key, key)) not in variables:
                    raise ValueError(f"the Program has no variable named {name!r}")
                _elements.assign([(variables[name], value)], scope)
            except (ValueError, TypeError) as error:
                warnings.warn(f"set_state_dict: skipped {key!r}: {error}", stacklevel=2)

    def to_string(self, throw_on_error: bool = True, with_details: bool = False) -> str:
        return str(self)

    def __str__(self) -> str:
        captured = {var: tensor.name for tensor, _, var in self._graph.captured.values()}
        lines = [f"initialise %{name}" for name in self._started]
        lines += text.describe(self._graph.steps, self._graph.feeds | captured).splitlines()
        return "\n".join(["{", *(f"    {line}" for line in lines), "}"])


_defaults = {"main": Program(), "startup": Program()}


def default_main_program() -> Program:
    return _defaults["main"]


def default_startup_program() -> Program:
    """Running it initialises the variables that were made while it was the default."""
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


def require_static(name: str) -> Graph:
    if state.graph is None or state.graph.aliasing:
        raise _NotStaticError(f"{name}: needs static mode; call paddle.enable_static() first")
    return state.graph


def add_input(
    program: Program, value: Value, name: str, shape: Sequence[int | None], dtype: DTypeLike
) -> None:
    """Make the blank `value` an input of `program`."""
    known = [-1 if size is None else as_size(size) for size in shape]
    if min(known, default=0) < -1:
        raise ValueError(f"data: shape {list(shape)} of {name!r} has a size below -1")
    declared = tuple(sizes.unknown() if size == -1 else size for size in known)
    value._data = program._graph.input(declared, as_dtype(dtype).numpy)._data
    value.name = program._graph.feeds[value._data] = name


def data(
    name: str, shape: Sequence[int | None], dtype: DTypeLike = None, lod_level: int = 0
) -> Tensor:
    """An input that `Executor.run` is fed by name. A size of None or -1 may differ in each run."""
    require_static("data")
    if not isinstance(name, str) or not isinstance(shape, (list, tuple)):
        raise TypeError(f"data: needs a name and a list of sizes, got {name!r} and {shape!r}")
    if lod_level:
        raise NotImplementedError("data: LoD tensors are not supported")
    value: Any = wrap(None, None, Value)
    add_input(default_main_program(), value, name, shape, dtype)
    return value
