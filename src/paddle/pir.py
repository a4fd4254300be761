"""The values of a static Program."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from oarlock.core.state import state
from oarlock.core.tensor import Tensor
from oarlock.graph.ir import Var
from paddle._lazy import load_on_use

if TYPE_CHECKING:
    from paddle.static.blocks import Block, Operation
    from paddle.static.scope import Scope

__all__ = ["Value"]

_serials = itertools.count()


class Value(Tensor):
    """A Tensor that has no elements until an Executor runs its Program.

    A variable, such as a parameter that was made in static mode, is a Value too. A Scope holds its
    elements under its name.
    """

    __slots__ = ()
    _initializers: list[Callable[..., Any]] | None = None  # what starts a variable, in order
    _declared: tuple[Any, np.dtype]  # the shape and dtype of a variable
    _persistable = False

    def __init__(
        self,
        block: Block,
        type: Any = None,
        name: str | None = None,
        shape: Sequence[int | None] | None = None,
        dtype: Any = None,
        lod_level: int | None = None,
        capacity: int | None = None,
        persistable: bool | None = None,
        error_clip: None = None,
        stop_gradient: bool = False,
        is_data: bool = False,
        need_check_feed: bool = False,
        belong_to_optimizer: bool = False,
        **kwargs: Any,
    ) -> None:
        """An input of the block's Program, or a variable of zeros if it is `persistable`."""
        from paddle.static.parameters import make_placeholder

        is_dense = type is None or type.name == "DENSE_TENSOR"
        if lod_level or capacity or error_clip or kwargs or not is_dense:
            raise NotImplementedError("Variable: only a dense tensor with a shape and a dtype")
        make_placeholder(self, block.program, name, shape or (), dtype, bool(persistable))
        self.stop_gradient = stop_gradient or self.dtype.kind not in "fc"

    @property
    def name(self) -> str:
        """By which `Executor.run` can fetch it."""
        if not self._name:
            self.name = f"tmp_{next(_serials)}"
        return str(self._name)

    @name.setter
    def name(self, name: str) -> None:
        self._name = name
        if type(self._data) is Var and hasattr(self._data.graph, "give_name"):
            self._data.graph.give_name(self)  # type: ignore[union-attr]

    @property
    def has_name(self) -> bool:
        return bool(self._name)

    @property
    def persistable(self) -> bool:
        """Whether the Scope holds it after a run."""
        return self._persistable

    @persistable.setter
    def persistable(self, persistable: bool) -> None:
        self._persistable, self.name = persistable, self.name

    @property
    def is_parameter(self) -> bool:
        return hasattr(self, "optimize_attr")

    @property
    def id(self) -> int:
        return id(self._data if type(self._data) is Var else self)

    def hash(self) -> int:
        return self.id

    def is_same(self, other: object) -> bool:
        """Whether both stand for the same result of the same operation."""
        return isinstance(other, Value) and self.id == other.id

    def initialized(self) -> bool:
        return True

    def is_dense_tensor_type(self) -> bool:
        return True

    def is_dense_tensor_array_type(self) -> bool:
        return False

    is_selected_row_type = is_dist_dense_tensor_type = is_dense_tensor_array_type

    # Its place in a Program

    def _place_in_graph(self) -> tuple[Block, Var]:
        from paddle.static.blocks import locate

        return locate(self)

    @property
    def block(self) -> Block:
        return self._place_in_graph()[0]

    def get_defining_op(self) -> Operation | None:
        """None for an argument of a branch or a loop."""
        block, var = self._place_in_graph()
        return next((op for op in block.ops if op._makes(var)), None)

    def all_used_ops(self) -> list[Operation]:
        block, var = self._place_in_graph()
        return [op for op in block.ops if var in op._operands()]

    def use_empty(self) -> bool:
        return not self.all_used_ops()

    def has_one_use(self) -> bool:
        return (
            sum(op._operands().count(self._place_in_graph()[1]) for op in self.all_used_ops()) == 1
        )

    def index(self) -> int:
        """Its position among the results of its operation."""
        op = self.get_defining_op()
        if op is None:
            raise ValueError("index: an argument of a block is no operation's result")
        return op._results().index(self._place_in_graph()[1])

    # Its elements

    def _held(self, scope: Scope | None = None) -> Tensor:
        """The tensor that has its elements."""
        from paddle.static.scope import global_scope

        scope = global_scope() if scope is None else scope
        if self._initializers is not None:
            return scope._tensor_for(self)
        kept = scope._find(self.name) if self._persistable else None
        return self if kept is None else kept

    def get_value(self, scope: Scope | None = None) -> Any:
        """The DenseTensor that the scope holds for it."""
        from paddle.tensor._methods.dense import DenseTensor

        if type((held := self._held(scope))._data) is Var:
            raise ValueError(f"get_value: the scope holds nothing for {self.name!r}")
        return DenseTensor(held)

    def set_value(self, value: Any, scope: Scope | None = None) -> None:
        """Overwrite the elements that the scope holds for it."""
        value = value._present() if isinstance(value, Value) else value
        is_dense = not isinstance(value, Tensor) and hasattr(value, "_tensor")
        Tensor.set_value(self._present(scope), np.array(value) if is_dense else value)

    def _present(self, scope: Scope | None = None) -> Tensor:
        """Outside static mode a variable is an ordinary tensor, which has its own elements."""
        is_static = state.graph is not None and not state.graph.aliasing
        return self._held(scope) if is_static or scope is not None else self

    def numpy(self) -> np.ndarray:
        return Tensor.numpy(self._present())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return Tensor.__array__(self._present(), dtype, copy)


__getattr__ = load_on_use(
    globals(),
    {"Program": "static.program"}
    | dict.fromkeys(["Block", "OpOperand", "Operation"], "static.blocks"),
)
