"""A Program's blocks and operations, for reading."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from oarlock.core import dtypes, symbolic
from oarlock.core.tensor import Tensor
from oarlock.graph import text
from oarlock.graph.ir import Call, Node, Var, nodes_in, vars_in
from paddle.pir import Value

if TYPE_CHECKING:
    from paddle.static.program import Program


def _table(entries: str) -> dict[str, str]:
    """From words of the form `name` or `name,name:paddle_name`."""
    parts = (word.rpartition(":") for word in entries.split())
    return {name: theirs for names, _, theirs in parts for name in (names or theirs).split(",")}


_OPERATORS = _table(
    """mm:matmul neg:scale mod,floor_mod:remainder ones,zeros:full clone:assign getitem:slice
    ones_like,zeros_like:full_like rand:uniform randn,normal,standard_normal:gaussian t:transpose
    broadcast_to:expand max_pool2d,avg_pool2d,adaptive_avg_pool2d:pool2d sort:argsort chunk:split
    max_pool3d,avg_pool3d,adaptive_avg_pool3d:pool3d log_sigmoid:logsigmoid inv:inverse
    softmax_with_cross_entropy:cross_entropy_with_softmax tanhshrink:tanh_shrink shape:shape64
    batch_norm:batch_norm_ setitem:set_value_"""
)
_PRIMITIVES = _table(
    """add subtract multiply divide remainder floor_divide equal not_equal less_equal greater_equal
    full transpose py_func less:less_than greater:greater_than pow:elementwise_pow switch:if
    loop:while watch:print"""
)


def name_of(step: Node | Call) -> str:
    """`pd_op.` and the name of Paddle's operator, or `prim.` and that of a primitive it lacks."""
    if isinstance(step, Call):
        return f"pd_op.{_OPERATORS.get(step.name, step.name)}"
    name = step.primitive.name
    return f"pd_op.{_PRIMITIVES[name]}" if name in _PRIMITIVES else f"prim.{name}"


class OpOperand:
    """One use of a Value."""

    def __init__(self, owner: Operation, index: int) -> None:
        self._owner, self._index = owner, index

    def owner(self) -> Operation:
        return self._owner

    def index(self) -> int:
        return self._index

    def source(self) -> Value:
        return self._owner.operand_source(self._index)


class Operation:
    """One step of a block, or one of a Program's inputs or variables."""

    def __init__(self, block: Block, step: Node | Call | Var) -> None:
        self._block, self._step = block, step

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Operation) and other._step is self._step

    def __hash__(self) -> int:
        return self.id()

    def id(self) -> int:
        return id(self._step)

    def name(self) -> str:
        if not isinstance(self._step, Var):
            return name_of(self._step)
        return "builtin.parameter" if hasattr(self.result(0), "optimize_attr") else "pd_op.data"

    @property
    def type(self) -> str:
        """`name()` without its dialect."""
        return self.name().partition(".")[2]

    def _nodes(self) -> Any:
        return () if isinstance(self._step, Var) else nodes_in(self._step)

    def _operands(self) -> list[Var]:
        if isinstance(step := self._step, Call):
            return vars_in([*step.arguments, *step.keywords.values()])
        return [] if isinstance(step, Var) else step.inputs

    def _results(self) -> list[Var]:
        if isinstance(step := self._step, Call):
            return vars_in(step.results) or step.body[-1].outputs
        return [step] if isinstance(step, Var) else step.outputs

    def _makes(self, var: Var) -> bool:
        return self._step is var or any(var in node.outputs for node in self._nodes())

    def operands_source(self) -> list[Value]:
        return list(map(self._block.program._graph.value_of, self._operands()))

    def operand_source(self, index: int) -> Value:
        return self.operands_source()[index]

    def operands(self) -> list[OpOperand]:
        return [OpOperand(self, index) for index in range(self.num_operands())]

    def operand(self, index: int) -> OpOperand:
        return self.operands()[index]

    def num_operands(self) -> int:
        return len(self._operands())

    def results(self) -> list[Value]:
        return list(map(self._block.program._graph.value_of, self._results()))

    def result(self, index: int) -> Value:
        return self.results()[index]

    def num_results(self) -> int:
        return len(self._results())

    def attrs(self) -> dict[str, Any]:
        """The arguments that are no tensors, under the names of the function's parameters."""
        step = self._step
        if isinstance(step, Var):
            key = "parameter_name" if self.name() == "builtin.parameter" else "name"
            shape = list(map(symbolic.shown, step.shape))
            return {key: self.result(0).name, "shape": shape, "dtype": dtypes.of(step.dtype)}
        if isinstance(step, Node):
            return {} if self.blocks() else dict(step.params)
        bound = inspect.signature(step.function).bind(*step.arguments, **step.keywords)
        bound.apply_defaults()
        given = bound.arguments.items()
        return {k: v for k, v in given if not vars_in(v) and k not in ("name", "out")}

    def get_attr_names(self) -> list[str]:
        return list(self.attrs())

    def has_attr(self, name: str) -> bool:
        return name in self.attrs()

    def blocks(self) -> list[Block]:
        """A branch's, the true one first, or the body of a loop and then its condition."""
        routines = list(getattr(getattr(self._step, "primitive", None), "routines", ()))
        ordered = routines[::-1] if len(routines) == 2 else routines
        return [Block(self._block.program, routine, self) for routine in ordered]

    def num_regions(self) -> int:
        return len(self.blocks())

    def get_parent_block(self) -> Block:
        return self._block

    @property
    def callstack(self) -> list[str]:
        """The line of the user's that added it."""
        labels = [node.operator for node in self._nodes()[:1] if hasattr(node.operator, "file")]
        return [f'  File "{label.file}", line {label.line}' for label in labels]

    def __repr__(self) -> str:
        step = self._step
        shown = self.name() if isinstance(step, Var) else text.describe([step], {})
        return f"Operation({shown})"


class Block:
    """The steps of a Program, or of a branch or loop in it."""

    def __init__(self, program: Program, routine: Any = None, parent_op: Operation | None = None):
        self.program, self._routine, self.parent_op = program, routine, parent_op

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Block) and other._key() == self._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[Any, ...]:
        return self.program, self._routine

    @property
    def ops(self) -> list[Operation]:
        graph = self.program._graph
        if self._routine:
            return [Operation(self, step) for step in self._routine.steps]
        inputs = [*(var for *_, var in graph.captured.values()), *graph.feeds]
        return [Operation(self, step) for step in (*inputs, *graph.steps)]

    @property
    def parent_block(self) -> Block | None:
        return self.parent_op.get_parent_block() if self.parent_op else None

    def args(self) -> list[Value]:
        """What a branch or loop is given."""
        given = self._routine.capture.inputs if self._routine else ()
        return list(map(self.program._graph.value_of, given))

    def num_ops(self) -> int:
        return len(self.ops)

    __len__ = num_ops

    def __bool__(self) -> bool:
        return True

    def empty(self) -> bool:
        return not self.ops

    def front(self) -> Operation:
        return self.ops[0]

    def back(self) -> Operation:
        return self.ops[-1]

    def all_parameters(self) -> list[Tensor]:
        return self.program.all_parameters()

    def has_var(self, name: str) -> bool:
        return self.program._graph.find(name) is not None

    def var(self, name: str) -> Tensor:
        if (found := self.program._graph.find(name)) is None:
            raise ValueError(f"var: the Program has no Value named {name!r}")
        return found

    def create_var(self, *args: Any, **kwargs: Any) -> Value:
        """`Variable(self, ...)`."""
        return Value(self, *args, **kwargs)

    def _walk(self) -> Iterator[Block]:
        yield self
        for op in self.ops:
            for block in op.blocks():
                yield from block._walk()


def locate(value: Value) -> tuple[Block, Var]:
    """The block of a Value and its Var. A variable counts as one of the default main Program."""
    from paddle.static.program import default_main_program

    var = value._data
    if type(var) is not Var:
        program = default_main_program()
        entry = program._graph.captured.get(id(value))
        return Block(program), entry[2] if entry else Var(var.shape, var.dtype)
    root: Any = var.graph
    while hasattr(root, "parent"):
        root = root.parent
    top = Block(root.program)
    if root is var.graph:
        return top, var
    return next((b for b in top._walk() if b._routine and b._routine.block is var.graph), top), var
