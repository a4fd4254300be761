"""Values, nodes and the graph that records them."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from oarlock.core import autograd, dtypes, errors, sizes, symbolic
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.state import state
from oarlock.core.tape import Leaf
from oarlock.core.tape import Node as TapeNode
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives.creation import full

read_size = Primitive("read_size", lambda x, size: x.copy(), lambda x, size: (x.shape, x.dtype))
"""Sets the unknown `size` to the integer that its operand holds when the graph runs."""


class Var:
    """A value of a graph, assigned once."""

    __slots__ = ("dtype", "graph", "ndim", "node", "shape")
    size = sys.maxsize  # keeps a stray Var off the paths for small arrays

    def __init__(self, shape: Shape, dtype: np.dtype, graph: Graph | None = None) -> None:
        self.shape, self.dtype, self.ndim, self.graph = shape, dtype, len(shape), graph
        self.node: Node | None = None  # what makes it; None for an input

    def misuse(self) -> Exception:
        problem = "has no elements until its graph runs"
        if self.graph is not state.graph:
            problem = "belongs to a graph that is not being built now; use its own program_guard"
        return errors.CaptureError(f"this tensor of shape {list(self.shape)} {problem}")


@dataclass(eq=False, slots=True)
class Node:
    """One use of a primitive."""

    primitive: Primitive
    inputs: list[Var]
    outputs: list[Var]
    params: dict[str, Any]
    operator: str = ""  # the public operator that it is part of


@dataclass(eq=False, slots=True)
class Call:
    """One use of a public operator, with its definition as `body`. It shares the graph's Vars."""

    name: str
    arguments: Any
    keywords: Any
    function: Callable[..., Any]
    results: Any = None
    body: list[Node] = field(default_factory=list)
    afterwards: Any = None  # `arguments` and the values of `keywords`, after its writes to them


class Graph:
    """Operators in the order in which they were called.

    `aliasing`: whether views see each other's writes, as in eager mode but not in a Program.
    """

    def __init__(self, tensor_class: type[Tensor] = Tensor, aliasing: bool = True) -> None:
        self.tensor_class, self.aliasing = tensor_class, aliasing
        self.steps: list[Node | Call] = []
        self.inputs: list[Var] = []
        self.captured: dict[int, tuple[Tensor, Tensor, Var]] = {}  # original, stand-in, its input
        self.sources: dict[Var, TapeNode | None] = {}  # the first tape node of each such input
        self.gradients: dict[int, tuple[Tensor, Tensor, Var | None]] = {}  # the same, for `grad`
        self.effects: list[Var] = []  # to be computed in each run, though nothing uses them
        self.assumptions: symbolic.Assumptions | None = None  # in a trace of a user's function
        self._originals: dict[int, Tensor] = {}  # by stand-in
        self._call: Call | None = None
        self._sizes_read: dict[Var, Any] = {}

    def nodes(self) -> Iterator[Node]:
        """Every primitive, with the operators' definitions inlined."""
        for step in self.steps:
            yield from nodes_in(step)

    def input(self, shape: Shape, dtype: np.dtype) -> Tensor:
        self.inputs.append(Var(shape, dtype, self))
        return wrap(self.inputs[-1], None, self.tensor_class)

    def traced(self, tensor: Tensor) -> Tensor:
        """`tensor` as a value of this graph. One with data becomes an input, read in each run."""
        data = tensor._data
        if type(data) is Var:
            if data.graph is not self:
                raise data.misuse()
            return tensor
        return self.capture(tensor)

    def capture(self, tensor: Tensor, shape: Shape | None = None) -> Tensor:
        """The stand-in for a tensor from outside. `shape` may leave some of its sizes unknown."""
        if id(tensor) not in self.captured:
            data = tensor._data
            stand_in = self.input(data.shape if shape is None else shape, data.dtype)
            if tensor._node is not None:
                is_leaf = type(tensor._node) is Leaf
                stand_in._node = Leaf(stand_in) if is_leaf else TapeNode(stand_in._data)
            self.captured[id(tensor)] = tensor, stand_in, stand_in._data
            self.sources[stand_in._data] = stand_in._node
            self._originals[id(stand_in)] = tensor
        return self.captured[id(tensor)][1]

    def with_gradient(self, tensor: Tensor) -> Tensor:
        """`traced`, with the `grad` that the tensor has when the graph runs."""
        now = self.traced(tensor)
        if (original := self._originals.get(id(now))) is not None and id(now) not in self.gradients:
            gradient, first = original._grad, None
            if gradient is not None and not autograd.is_cleared(gradient):
                gradient = self.input(now._shape, now._data.dtype)
                first = gradient._data
            elif gradient is not None:
                gradient = autograd.cleared(now)
            now._grad, self.gradients[id(now)] = gradient, (original, now, first)
        return now

    def check_closed(self, node: TapeNode) -> None:
        """A backward pass has reached `node`, below which the graph knows of nothing."""
        tensor = node.tensor() if type(node) is Leaf else None
        original = self._originals.get(id(tensor))
        if type(node) is TapeNode or (
            original is not None and original._node and original._node.hooks
        ):
            raise errors.CaptureError("backward reaches a history or a hook outside the function")

    def check_independent(self, targets: Sequence[TapeNode | None]) -> None:
        """A gradient for an input would miss a path that leads through another input's history."""
        outer = set(self.sources.values()) - {None}
        histories = {node for node in outer if type(node) is TapeNode}
        if any(histories - {target} for target in outer.intersection(targets)):
            raise errors.CaptureError("a gradient may pass through a history outside the function")

    def release(self, count: int) -> None:
        """Let go of the first tensors that were captured, which stood for one call's arguments."""
        for key in list(self.captured)[:count]:
            del self.captured[key]
        self.gradients, self._originals = {}, {}

    def knows(self, size: Any) -> bool:
        """Whether `size` can be used in this graph: its inputs or its nodes reveal it."""
        unknown = sizes.symbols(size) - sizes.symbols(tuple(var.shape for var in self.inputs))
        return not (unknown and unknown.difference(*map(symbols_set_by, self.nodes())))

    def size_tensor(self, size: Any) -> Tensor:
        return full((), size, dtypes.int64)

    def record(
        self, primitive: Primitive, operands: Sequence[Tensor], params: dict[str, Any]
    ) -> tuple[list[Tensor], Any]:
        """Append a node. Returns the operands as values of this graph, and the result."""
        operands = [self.traced(operand) for operand in operands]
        inputs = [operand._data for operand in operands]
        if self.assumptions:
            params = {name: symbolic.plain(value) for name, value in params.items()}
        types = primitive.infer(*inputs, **params)
        results = [
            wrap(
                Var(tuple(sizes.unknown() if n is None else n for n in shape), dtype, self),
                None,
                self.tensor_class,
            )
            for shape, dtype in (types if type(types) is list else [types])
        ]
        node = Node(primitive, inputs, [result._data for result in results], params)
        for var in node.outputs:
            var.node = node
        if self._call:
            node.operator = self._call.name
            self._call.body.append(node)
        else:
            node.operator = self.label(primitive.name)
            self.steps.append(node)
        return operands, tuple(results) if type(types) is list else results[0]

    def label(self, name: str) -> str:
        """What errors are to call the operator that is being recorded."""
        return name

    def call(self, name: str, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        """Record what `function` does as one named operator."""
        if self._call:
            return function(*args, **kwargs)
        keywords = {key: self._vars_of(value) for key, value in kwargs.items()}
        call = self._call = Call(self.label(name), self._vars_of(args), keywords, function)
        try:
            result = function(*args, **kwargs)
            call.results = self._vars_of(result)
            if not self.aliasing:
                call.afterwards = self._vars_of([*args, *kwargs.values()])
            return result
        finally:
            self._call = None
            if call.body:
                self.steps.append(call)

    def _vars_of(self, value: Any) -> Any:
        """`value` with each Tensor replaced by the Var that it stands for now."""
        if isinstance(value, (list, tuple)):
            items = [self._vars_of(item) for item in value]
            return value if hasattr(value, "_fields") and not vars_in(items) else items
        if isinstance(value, slice):
            return slice(*self._vars_of((value.start, value.stop, value.step)))
        return self.traced(value)._data if isinstance(value, Tensor) else symbolic.plain(value)

    def read_size(self, tensor: Tensor) -> Any:
        """The integer in a one-element tensor, as a size."""
        var = self.traced(tensor)._data
        if (folded := _fold(var)) is not None:
            return folded.item()
        if var not in self._sizes_read:
            self._sizes_read[var] = sizes.unknown()
            self.record(read_size, [tensor], {"size": self._sizes_read[var]})
        return self._sizes_read[var]


_FOLDED = {"add", "subtract", "multiply", "concat", "copy", "literal", "reshape", "slice"}


def _fold(var: Var, depth: int = 16) -> np.ndarray | None:
    """A short integer vector as an array of ints and Dims, if no input's values go into it."""
    node = var.node
    if not (node and depth and var.dtype.kind == "i" and var.ndim < 2):
        return None
    if not sizes.is_known(var.shape) or sum(var.shape) > 64:
        return None
    name = node.primitive.name
    if name == "full":
        value = node.params["value"]
        return np.full(var.shape, value if type(value) is sizes.Dim else int(value), object)
    if name != "cast" and not (name in _FOLDED and sizes.is_known(tuple(node.params.values()))):
        return None
    operands = [_fold(operand, depth - 1) for operand in node.inputs]
    if any(operand is None for operand in operands):
        return None
    if name == "cast":
        return operands[0]
    return np.asarray(node.primitive.kernel(*operands, **node.params)).astype(object)


def prune(nodes: Iterable[Node], outputs: Iterable[Var], known: Iterable[Var] = ()) -> list[Node]:
    """The nodes that `outputs` depend on, for values or for sizes, when `known` are given."""
    needed, given, kept = set(outputs), set(known), []
    needed_sizes = set().union(*(sizes.symbols(var.shape) for var in needed))
    for node in reversed(list(nodes)):
        if any(var in needed and var not in given for var in node.outputs) or (
            needed_sizes and not needed_sizes.isdisjoint(symbols_set_by(node))
        ):
            kept.append(node)
            needed.update(node.inputs)
            needed_sizes |= sizes.symbols(tuple(node.params.values()))
    return kept[::-1]


def vars_in(value: Any) -> list[Var]:
    """Those among the arguments or results of a Call."""
    if isinstance(value, slice):
        value = [value.start, value.stop, value.step]
    if isinstance(value, list):
        return [var for item in value for var in vars_in(item)]
    return [value] if isinstance(value, Var) else []


def nodes_in(step: Node | Call) -> Sequence[Node]:
    return step.body if isinstance(step, Call) else (step,)


def symbols_set_by(node: Node) -> set[sizes.Symbol]:
    """The unknown sizes that only running `node` reveals."""
    if node.primitive is read_size:
        return {node.params["size"].symbol}
    made = sizes.symbols(tuple(var.shape for var in node.outputs))
    if not made:
        return made
    return made - sizes.symbols((*(var.shape for var in node.inputs), *node.params.values()))
