"""Branches and loops in graphs.

Each is one primitive that runs its blocks as compiled graphs. Its gradient is a primitive of the
same kind, which runs them again under autograd; so there are gradients of every order, and a loop
keeps nothing from its steps until the backward pass reaches it.
"""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from oarlock.core import autograd, memory, sizes, tape
from oarlock.core.errors import ArgumentError, CaptureError
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor, wrap
from oarlock.graph import ir
from oarlock.graph.ir import Graph, Var
from oarlock.primitives import creation, random, writes
from oarlock.runtime.capture import Capture, stand_in

Bound = dict[Any, int]
Function = Callable[[list[Tensor], Bound], list[Tensor]]
Steps = list[ir.Node | ir.Call]


class Block(Graph):
    """A part of the graph that is being built, which runs only if and when its owner says.

    The values that it uses from outside become its inputs.
    """

    def __init__(self) -> None:
        self.parent: Graph = state.graph
        super().__init__(self.parent.tensor_class, self.parent.aliasing)
        self.assumptions = self.parent.assumptions
        self._views: dict[int, tuple[Tensor, Tensor]] = {}

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Operators go into this block meanwhile. It may be entered again to add more."""
        with using(self, state.grad):
            yield

    def traced(self, tensor: Tensor) -> Tensor:
        if type(tensor._data) is Var and tensor._data.graph is self:
            return tensor
        outer = self.parent.traced(tensor)
        if not outer._view:
            return self.capture(outer)
        if id(outer) not in self._views:  # taken anew, so that it sees writes to its base
            base, view, params = outer._view
            with using(self, outer._node is not None):
                self._views[id(outer)] = outer, view(self.traced(base), **params)
        return self._views[id(outer)][1]

    def knows(self, size: Any) -> bool:
        symbols = map(sizes.of, sizes.symbols(size))
        return all(self.parent.knows(one) or Graph.knows(self, one) for one in symbols)

    def label(self, name: str) -> str:
        return self.parent.label(name)

    def with_gradient(self, tensor: Tensor) -> Tensor:
        raise CaptureError("a tensor's grad cannot be used in a branch or loop of a graph")

    def written(self) -> list[Tensor]:
        """The tensors from outside that it changes in place."""
        return [outer for outer, now, var in self.captured.values() if now._data is not var]


class Routine:
    """A finished block: from some of its owner's operands, at `slots`, to `outputs`."""

    def __init__(
        self,
        block: Block,
        carried: Sequence[tuple[Var, Any]],
        outputs: Sequence[Tensor],
        outside: dict[int, Tensor],
    ) -> None:
        """`carried` are the owner's first operands. `outside` has the others, and is added to."""
        self.block, inputs, self.slots = block, list(carried), list(range(len(carried)))
        outputs = [block.traced(output) for output in outputs]
        for outer, _, var in block.captured.values():
            outside.setdefault(id(outer), outer)
            inputs.append((var, block.sources[var] if state.grad else None))
            self.slots.append(len(carried) + list(outside).index(id(outer)))
        self.steps = list(block.steps)  # a Capture adds its backward pass to the block
        self.capture = Capture("block", block, inputs, outputs)
        nodes = list(block.nodes())
        self.impure = any(node.primitive.impure for node in nodes)
        used = sizes.symbols(
            tuple((*n.params.values(), *(v.shape for v in n.inputs)) for n in nodes)
        )
        self.symbols = used.difference(*map(ir.symbols_set_by, nodes))
        self.differentiable = [output._node is not None for output in outputs]

    def __call__(self, operands: Sequence[Tensor], bound: Bound) -> list[Tensor]:
        return self.capture([operands[slot] for slot in self.slots], bound=dict(bound))

    def rewritten(self, rewrite: Callable[[Graph, Steps], Steps]) -> Routine:
        """One with other steps for the same values. It has no gradient."""
        twin, block = copy.copy(self), copy.copy(self.block)
        twin.steps = block.steps = rewrite(self.block, self.steps)
        inputs = [(var, None) for var in self.capture.inputs]
        twin.capture = Capture("block", block, inputs, list(map(wrap, self.capture.outputs)))
        return twin


class Control(Primitive):
    """Runs `function` on its operands, which is pure and made of what autograd can follow.

    Its parameters are the results' `types`, and the `values` of the unknown sizes in `symbols`.
    """

    portable = True
    routines: Sequence[Routine] = ()
    with_routines: Callable[[Sequence[Routine]], Control]  # the same, but for its blocks

    def __init__(self, name: str, function: Function, symbols: Sequence[Any], arity: int) -> None:
        def rule(g: Any, types: Any, values: Any, *operands: Tensor) -> list[Tensor | None]:
            return self._gradients(g, values, operands)

        super().__init__(name, self._kernel, self._infer, vjp=rule, arity=arity)
        self.function, self.symbols = function, symbols

    def _infer(self, *_: Any, types: Any, values: Any) -> list[tuple[Shape, np.dtype]]:
        return list(types)

    def _kernel(self, *arrays: np.ndarray, types: Any, values: Any) -> list[np.ndarray]:
        with using(None, grad=False):
            results = self.function(list(map(wrap, arrays)), dict(zip(self.symbols, values)))
        made, taken = [], set(map(id, arrays))
        for result, (shape, _) in zip(results, types, strict=True):
            array = result._data
            if any(want not in (None, have) for want, have in zip(shape, array.shape, strict=True)):
                raise ValueError(f"a result has shape {list(array.shape)}, not {list(shape)}")
            made.append(memory.copy(array) if id(array) in taken else array)
            taken.add(id(array))
        return made

    def _gradients(self, g: Any, values: Any, operands: Sequence[Tensor]) -> list[Tensor | None]:
        wanted = [i for i, x in enumerate(operands) if x._node and x.dtype.kind in "fc"]
        seeded = [index for index, seed in enumerate(g) if seed is not None]
        function = functools.partial(_pull_back, self.function, wanted, seeded)
        backward = Control(f"{self.name}_grad", function, self.symbols, len(operands) + len(seeded))
        types = tuple((operands[index]._shape, operands[index]._data.dtype) for index in wanted)
        given = (*operands, *(g[index] for index in seeded))
        found = dict(zip(wanted, backward(*given, types=types, values=values))) if wanted else {}
        return list(map(found.get, range(len(operands))))


def _pull_back(
    function: Function, wanted: list[int], seeded: list[int], tensors: list[Tensor], bound: Bound
) -> list[Tensor]:
    operands, seeds = tensors[: -len(seeded)], tensors[-len(seeded) :]
    for index in wanted:
        data, node = operands[index]._data, operands[index]._node
        operands[index] = wrap(data, tape.Alias(data, (node,)) if node else tape.Node(data))
    targets = [operands[index]._node for index in wanted]
    with using(None, grad=True):
        results = function(list(operands), bound)
    ends = [(end, seed) for index, seed in zip(seeded, seeds) if (end := results[index]._node)]
    found = autograd.gradients(ends, targets, retain=state.grad, create_graph=state.grad)
    return [creation.zeros_like(operands[i]) if g is None else g for i, g in zip(wanted, found)]


def _drawing(function: Function, tensors: list[Tensor], bound: Bound) -> list[Tensor]:
    """`function` made pure: the random stream's position is its last operand and last result."""
    with random.drawing_from(tensors[-1]._data) as position:
        return [*function(tensors[:-1], bound), wrap(position())]


def _record(
    name: str,
    run: Callable[[Sequence[Routine], list[Tensor], Bound], list[Tensor]],
    routines: Sequence[Routine],
    operands: list[Tensor],
    types: list[tuple[Shape, np.dtype]],
    inner_symbols: set[Any],
) -> list[Tensor]:
    symbols = list(set().union(*(routine.symbols for routine in routines)) - inner_symbols)
    if impure := any(routine.impure for routine in routines):
        operands = [*operands, random.position()]
        types = [*types, (operands[-1]._shape, operands[-1]._data.dtype)]
    arity = len(operands)

    def with_routines(routines: Sequence[Routine]) -> Control:
        function = functools.partial(run, routines)
        if impure:
            function = functools.partial(_drawing, function)
        control = Control(name, function, symbols, arity)
        control.routines, control.with_routines = routines, with_routines
        return control

    control = with_routines(routines)
    operands = [wrap(x._data, x._node) for x in operands]  # safe from the writes that follow
    results = list(control(*operands, types=tuple(types), values=tuple(map(sizes.of, symbols))))
    if impure:
        moved = random.move_to(results.pop())
        if any(routine.block.effects for routine in routines):
            state.graph.effects.append(moved._data)
    return results


def _describe(tensor: Tensor) -> str:
    return f"{tensor.dtype.label}{list(tensor._shape)}"


def _check_alike(tensors: Sequence[Tensor], what: str) -> None:
    if len({(tensor.dtype, tensor.ndim) for tensor in tensors}) > 1:
        listed = " and ".join(dict.fromkeys(map(_describe, tensors)))
        raise ArgumentError(f"{what} must agree in dtype and number of axes, got {listed}")


def _single(tensor: Tensor, kinds: str, what: str) -> Tensor:
    if tensor.dtype.kind not in kinds or any(sizes.differ(size, 1) for size in tensor._shape):
        raise ArgumentError(f"{what}, got {_describe(tensor)}")
    return tensor


def _write_back(targets: Sequence[Tensor], values: Sequence[Tensor]) -> None:
    for target, value in zip(targets, values, strict=True):
        if value._shape != target._shape or value.dtype is not target.dtype:
            writes.rebind(target, value)
        else:  # a leaf can have been written only without recording
            with using(state.graph, state.grad and type(target._node) is not tape.Leaf):
                writes.write(target, value, consume=True)


def switch(index: Tensor, blocks: Sequence[Block], results: Sequence[list[Tensor]]) -> list[Tensor]:
    """The results of the block at `index`, where False is 0; of the last, if there is none there.

    What a block changes in place is changed only if it runs.
    """
    _single(index, "biu", "a branch is chosen by one boolean or integer")
    written = list({id(x): x for block in blocks for x in block.written()}.values())
    outputs = [[b.traced(x) for x in (*own, *written)] for b, own in zip(blocks, results)]
    outside: dict[int, Tensor] = {}
    routines = [Routine(block, (), own, outside) for block, own in zip(blocks, outputs)]
    types = []
    for alternatives in zip(*outputs, strict=True):
        _check_alike(alternatives, "the branches' results")
        axes = zip(*(tensor._shape for tensor in alternatives))
        shape = tuple(options[0] if len(set(options)) == 1 else None for options in axes)
        types.append((shape, alternatives[0]._data.dtype))

    def run(routines: Sequence[Routine], operands: list[Tensor], bound: Bound) -> list[Tensor]:
        chosen = int(operands[-1]._data.item())
        return routines[chosen if 0 <= chosen < len(routines) else -1](operands, bound)

    made = _record("switch", run, routines, [*outside.values(), index], types, set())
    for result, flows in zip(made, zip(*(routine.differentiable for routine in routines))):
        result._node = result._node if any(flows) else None
    _write_back(written, made[len(results[0]) :])
    return made[: len(results[0])]


def _record_block(
    function: Callable[[list[Tensor]], list[Tensor]], start: list[Tensor], shapes: list[Shape]
) -> tuple[Block, list[tuple[Var, Any]], list[Tensor]]:
    block = Block()
    given = [
        stand_in(block, shape, x._data.dtype, state.grad and x.dtype.kind in "fc")
        for x, shape in zip(start, shapes)
    ]
    carried = [(x._data, x._node) for x in given]
    with block.recording():
        return block, carried, [block.traced(result) for result in function(given)]


def loop(
    goes_on: Callable[[list[Tensor]], Tensor],
    step: Callable[[list[Tensor]], list[Tensor]],
    start: Sequence[Tensor],
) -> list[Tensor]:
    """`values = step(values)` for as long as `goes_on(values)`. Both may write to outer tensors.

    A step may change sizes; it is then recorded again with those sizes unknown.
    """
    start = [state.graph.traced(x) for x in start]
    shapes: list[Shape] = [x._shape for x in start]
    varying: set[Any] = set()
    while True:
        body, carried, stepped = _record_block(step, start, shapes)
        if len(stepped) != len(start):
            raise ValueError(f"a loop of {len(start)} values got {len(stepped)} from its body")
        before = len(varying)
        for number, (old, new) in enumerate(zip(start, stepped)):
            _check_alike([old, new], "a loop's value before and after a step")
            merged = list(shapes[number])
            for axis, size in enumerate(merged):
                if size != new._shape[axis] and not sizes.symbols(size) & varying:
                    merged[axis] = sizes.unknown()
                    varying.add(merged[axis].symbol)
            shapes[number] = tuple(merged)
        if len(varying) == before:
            break
    test, tested, (verdict,) = _record_block(lambda values: [goes_on(values)], start, shapes)
    _single(verdict, "b", "a loop's condition must be one boolean")
    outside: dict[int, Tensor] = {}
    parts = []
    for block, inputs, outputs in ((test, tested, [verdict]), (body, carried, stepped)):
        changed = block.written()
        for outer in changed:
            if sizes.shapes_differ((now := block.traced(outer))._shape, outer._shape):
                raise ValueError(f"a loop changes {_describe(outer)} in place to {_describe(now)}")
            _check_alike([outer, now], "a tensor before and after a loop's step")
        routine = Routine(block, inputs, [*outputs, *changed], outside)
        parts.append((routine, [len(start) + list(outside).index(id(x)) for x in changed]))
    (condition, test_writes), (routine, body_writes) = parts
    renewed = [*range(len(start)), *body_writes]
    final = list(dict.fromkeys([*renewed, *test_writes]))

    def run(routines: Sequence[Routine], operands: list[Tensor], bound: Bound) -> list[Tensor]:
        condition, routine = routines
        while True:
            more, *changes = condition(operands, bound)
            _renew(operands, test_writes, changes)
            if not more._data.item():
                return [operands[slot] for slot in final]
            _renew(operands, renewed, routine(operands, bound))

    operands = [*start, *outside.values()]
    shapes += [x._shape for x in outside.values()]
    types = [
        (tuple(None if sizes.symbols(n) & varying else n for n in shapes[slot]), x._data.dtype)
        for slot in final
        for x in [operands[slot]]
    ]
    made = _record("loop", run, [condition, routine], operands, types, varying)
    for result, old, flows in zip(made, start, routine.differentiable):
        result._node = result._node if flows or old._node else None
    _write_back([operands[slot] for slot in final[len(start) :]], made[len(start) :])
    return made[: len(start)]


def _renew(operands: list[Tensor], slots: list[int], values: list[Tensor]) -> None:
    for slot, value in zip(slots, values):
        operands[slot] = value
