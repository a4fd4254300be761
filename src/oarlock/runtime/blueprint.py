"""From a graph's nodes to the calls that compute them. Its sizes may be tracked numbers."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from oarlock.core import errors, memory, sizes, strides, tracked
from oarlock.core.sizes import Shape
from oarlock.core.state import settings
from oarlock.graph import ir, text
from oarlock.graph.ir import Node, Var
from oarlock.kernels import grouping, loops
from oarlock.kernels.expr import Access, Buffer
from oarlock.kernels.grouping import Group
from oarlock.kernels.lowering import Lowering, Target
from oarlock.kernels.overwriting import overwritable
from oarlock.kernels.products import Product
from oarlock.kernels.routines import Routine
from oarlock.kernels.steps import HostCall, LibraryCall
from oarlock.kernels.values import Value, load

Layout = tuple[tuple[int, ...], tuple[int, ...]]
"""An array's shape, and its strides in bytes."""
View = tuple[Shape, int, tuple[int, ...]] | None
"""A shape, an offset and strides in a buffer's elements; None for its array as it is."""


class NumPyCall(NamedTuple):
    call: HostCall
    views: tuple[View, ...]


class Kernel(NamedTuple):
    """A loop program, a routine, or a product with a loop program or nothing for its epilogue."""

    work: Product | Routine | LibraryCall | None
    launch: loops.Launch | None
    buffers: list[Buffer]


class Kernels(NamedTuple):
    """They run in one call, outside which nothing uses the `private` buffers."""

    kernels: list[Kernel]
    private: set[Buffer]
    written: set[Buffer]


class Blueprint:
    """Fused kernels and NumPy calls; only the latter without `fuse`, or on a CPU if all is small.

    Each output has memory of its own, with the axes in any order unless `contiguous` is set.
    `steps` has each with the buffers that it is the last to use.
    """

    def __init__(
        self,
        nodes: Sequence[Node],
        inputs: Mapping[Var, Layout],
        constants: Mapping[Var, Buffer],
        outputs: Sequence[Var],
        bound: dict[Any, int],
        contiguous: bool = False,
        fuse: bool = True,
        target: Target | None = None,
    ) -> None:
        shapes = {var: var.shape for var in constants} | {
            v: shape for v, (shape, _) in inputs.items()
        }
        typed, shapes = _infer(nodes, shapes, bound)
        counts = tuple([math.prod(shape) for shape in shapes.values() if None not in shape])
        fuse = fuse and (bool(target) or tracked.call(_any_large, counts, settings.compile_graph))
        if settings.debug:
            names = {var: f"in{number}" for number, var in enumerate(inputs)}
            text.report("graph\n  " + text.describe(nodes, names).replace("\n", "\n  "))
        loads = {var: _input_value(var, *layout) for var, layout in inputs.items()}
        known = loads | {var: load(buffer) for var, buffer in constants.items()}
        lowered = Lowering(nodes, known, outputs, fuse, target)
        for node, params, types in typed:
            lowered.add(node, params, types)
        given = {value.buffer: value for value in loads.values()}
        results = [lowered.output(var, contiguous) for var in outputs]
        self.inputs, self.results = list(given), [value.buffer for value in results]
        from_numpy = {b for s in lowered.steps.items if isinstance(s, HostCall) for b in s.writes}
        for value in results:  # a kernel's result can be allocated in its final shape
            in_order = value.access.strides == strides.contiguous(value.shape)
            if in_order and value.buffer not in from_numpy:
                value.buffer.shape = value.shape
        self.views = tuple(map(_view_for, results))
        scheduled = grouping.schedule(lowered.steps.items, self.results)
        if target:
            scheduled = grouping.join_single_numbers(scheduled)
        pairs = overwritable(scheduled, list(loads.values()), results)
        self.overwritable = [(outputs[index], index, number) for index, number in pairs]
        late = {self.results[index] for index, _ in pairs}
        self.steps = _make_steps(scheduled, given, self.results, late, packs=not target)
        used = [
            step.call.operands if isinstance(step, NumPyCall) else step.kernels
            for step, _ in self.steps
        ]
        touched = (b for parts in used for part in parts for b in _buffers_of(part))
        self.constants = {buffer: buffer.array for buffer in touched if buffer.array is not None}


def _buffers_of(part: Value | Kernel) -> list[Buffer]:
    return part.buffers if isinstance(part, Kernel) else [part.buffer]


def _any_large(counts: tuple[int, ...], large: int) -> bool:
    return max(counts, default=0) >= large


def _infer(
    nodes: Sequence[Node], shapes: dict[Var, Any], bound: dict[Any, int]
) -> tuple[list[tuple[Node, dict[str, Any], Any]], dict[Var, Any]]:
    """Each node's parameters and result types for these sizes, which checks them."""
    typed = []
    for node in nodes:
        try:
            params = node.params
            if node.primitive is not ir.read_size:
                params = sizes.resolve_params(params, bound)
            types = node.primitive.infer(*[Var(shapes[v], v.dtype) for v in node.inputs], **params)
            for var, (shape, dtype) in zip(node.outputs, types if type(types) is list else [types]):
                shapes[var] = shape
                if None not in shape:
                    tracked.call(memory.check_allocation, tuple(shape), dtype)
        except (ValueError, IndexError, MemoryError) as error:
            errors.label(error, node.operator or node.primitive.name)
            raise
        typed.append((node, params, types))
    return typed, shapes


def _input_value(var: Var, shape: tuple[int, ...], spacing: tuple[int, ...]) -> Value:
    buffer = Buffer(shape, var.dtype)
    steps = [0 if size == 1 else step // var.dtype.itemsize for size, step in zip(shape, spacing)]
    return load(buffer, Access(buffer, 0, tuple(steps)))


def _view_for(value: Value, given: Value | None = None) -> View:
    """None if the array of the buffer, which is laid out as `given`, is `value`."""
    given = given or load(value.buffer)
    same = (value.shape, value.access) == (given.shape, given.access)
    return None if same else (value.shape, value.access.offset, value.access.strides)


def _make_steps(
    scheduled: Sequence[Any],
    inputs: Mapping[Buffer, Value],
    results: list[Buffer],
    late: set[Buffer],
    packs: bool,
) -> list[tuple[NumPyCall | Kernels, list[Buffer]]]:
    """The scheduled work that is needed.

    late: results that may hold an input's elements until the moment that they are stored.
    packs: whether constant weights are packed for the CPU's product kernel.
    """
    runs = [list(run) for _, run in itertools.groupby(scheduled, key=_run_key)]
    first_written: dict[Buffer, int] = {}
    for number, run in enumerate(runs):
        for item in run:
            for buffer in item.writes:
                first_written.setdefault(buffer, number)
    wanted, steps = set(results), []
    for number, run in reversed(list(enumerate(runs))):
        step: NumPyCall | Kernels
        if type(call := run[0]) is HostCall:
            step = NumPyCall(call, tuple(_view_for(v, inputs.get(v.buffer)) for v in call.operands))
            touched = {*(value.buffer for value in call.operands), *call.writes}
        else:
            kernels, inside = [], set()
            for group in reversed(run):
                if needed := {b for b in group.writes if b in wanted or b in inside}:
                    kernels.append(_kernel(group, needed, late, packs))
                    inside.update(kernels[-1].buffers)
            if not kernels:
                continue
            private = {b for b in inside if first_written.get(b) == number and b not in wanted}
            written = {buffer for group in run for buffer in group.writes}
            step, touched = Kernels(kernels[::-1], private, written), inside - private
        steps.append((step, [b for b in touched if b not in wanted and b not in inputs]))
        wanted.update(touched)
    return steps[::-1]


def _run_key(item: Any) -> int:
    """Kernels that follow each other share a key."""
    return id(item) if type(item) is HostCall else 0


def _kernel(
    group: Group | Routine | LibraryCall,
    wanted: Collection[Buffer],
    late: Collection[Buffer],
    packs: bool,
) -> Kernel:
    """The one that writes what is `wanted` of a group."""
    if isinstance(group, Routine):
        return Kernel(group, None, group.buffers)
    if isinstance(group, LibraryCall):
        return Kernel(group, None, [*(value.buffer for value in group.operands), *group.writes])
    stores = [store for store in group.stores if store.target.buffer in wanted]
    launch = loops.make_launch(group, wanted) if stores else None
    buffers = launch.buffers if launch else []
    if not (product := group.product):
        return Kernel(None, launch, buffers)
    if (
        packs
        and product.rows
        and not product.window
        and product.b.buffer
        and product.b.buffer.array is not None
    ):
        from oarlock.cpu.gemm import with_packed_weights  # loads LLVM

        product = with_packed_weights(product)
    buffers = [end.buffer for end in (product.a, product.b, product.c) if end.buffer] + buffers
    if (made := group.targets[0]).buffer not in wanted:
        # The sums can gather where the epilogue will overwrite them.
        for target in (store.target for store in stores if store.value.dtype is product.dtype):
            free = target.buffer and not (target.buffer.joined or target.buffer in late)
            if target.buffer and free and target[1:] == made[1:]:
                buffers = [target.buffer if b is made.buffer else b for b in buffers]
                break
    return Kernel(product, launch, buffers)
