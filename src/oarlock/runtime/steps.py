"""What a plan runs: NumPy calls, and between them native segments of kernels."""

from __future__ import annotations

import bisect
import math
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING

import numpy as np

from oarlock.core import errors, events, memory
from oarlock.core.state import settings
from oarlock.graph import text
from oarlock.kernels import loops, products
from oarlock.kernels.expr import Buffer
from oarlock.kernels.grouping import Group
from oarlock.kernels.routines import Routine
from oarlock.kernels.steps import HostCall
from oarlock.kernels.values import Value, load

if TYPE_CHECKING:
    from oarlock.cpu.kernel import Job

Arrays = dict[Buffer, np.ndarray]
Shortcut = Callable[[Sequence[np.ndarray]], np.ndarray | None]
"""From a plan's inputs to its result, or to None after a fault."""
_FAILURES = (ValueError, IndexError, ArithmeticError)
_BYTE = np.dtype(np.uint8)


class Fault(Exception):
    """A kernel met a bad value. Running the graph on NumPy tells which."""


def view_for(value: Value, given: Value | None = None) -> Value | None:
    """`value` if it needs `strided`; None if its buffer's array, laid out as `given`, is it."""
    given = given or load(value.buffer)
    return None if (value.shape, value.access) == (given.shape, given.access) else value


def strided(array: np.ndarray, value: Value | None) -> np.ndarray:
    """The view of a buffer's array that a load describes."""
    if value is None:
        return array
    _, offset, steps = value.access
    size = array.itemsize
    strides = tuple([step * size for step in steps])
    if array.flags.forc:
        return np.ndarray(value.shape, array.dtype, array, offset * size, strides)
    interface = {
        "version": 3,
        "typestr": f"|V{size}",
        "shape": value.shape,
        "strides": strides,
        "data": (array.ctypes.data + offset * size, True),
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=array)).view(array.dtype)


def _report(kind: str, name: str, start: int) -> None:
    end = time.perf_counter_ns()
    events.report(kind, name, start, end)
    if settings.debug:
        text.report(f"{(end - start) / 1e3:10.1f} us  {kind} {name}")


class HostStep:
    def __init__(self, call: HostCall, inputs: Mapping[Buffer, Value]) -> None:
        self._call = call
        self._operands = [(v.buffer, view_for(v, inputs.get(v.buffer))) for v in call.operands]
        self.touches = [*(buffer for buffer, _ in self._operands), *call.writes]

    def run(self, arrays: Arrays) -> None:
        call, start = self._call, (settings.debug or events.listeners) and time.perf_counter_ns()
        operands = [strided(arrays[buffer], view) for buffer, view in self._operands]
        try:
            results = call.primitive.run(operands, call.params, call.types)
        except _FAILURES as error:
            errors.label(error, call.operator or call.primitive.name)
            raise
        for buffer, array in zip(call.writes, results if type(results) is tuple else (results,)):
            fresh = array.flags.c_contiguous and call.primitive.role != "view"
            arrays[buffer] = array if fresh else memory.copy(array)
        if start:
            _report("numpy", call.primitive.name, start)

    def shortcut(self, inputs: Sequence[Buffer], result: Buffer) -> Shortcut | None:
        """`run` with little Python, for a call that is all of a plan, on the inputs as they are."""
        call = self._call
        primitive, params, types, writes = call.primitive, call.params, call.types, call.writes
        plain = self._operands == [(buffer, None) for buffer in inputs] and writes == [result]
        if not plain or primitive.role == "view" or primitive.impure or type(types) is list:
            return None

        def run(arrays: Sequence[np.ndarray]) -> np.ndarray | None:
            try:
                return primitive.run(arrays, params, types)
            except _FAILURES:
                return None

        return run


def make_job(
    group: Group | Routine, wanted: Collection[Buffer], late: Collection[Buffer]
) -> tuple[str, Job]:
    """A name for the kernel that writes what is `wanted` of a group, and a call of it."""
    from oarlock.cpu import kernel  # loads LLVM

    if isinstance(group, Routine):
        return f"{list(group.shape)} {group.kind}", kernel.routine_job(group)
    product = group.product
    stores = [store for store in group.stores if store.target.buffer in wanted]
    launch = loops.make_launch(group, wanted) if stores else None
    name = " ".join(dict.fromkeys(step.op for step in launch.program.code)) if launch else ""
    if product:
        sizes = map(
            products.extent, (product.batch, product.rows, [product.columns], product.depth)
        )
        name = f"{list(sizes)} product {name}".strip()
    elif launch:
        name = f"{launch.extents} {name}"
    if settings.debug:
        text.report(f"kernel {name}" + (f"\n  {launch.program}" if launch else ""))
    if not product:
        assert launch
        return name, kernel.loop_job(launch)
    job, made = kernel.product_job(product, launch), group.targets[0]
    if made.buffer not in wanted:  # the sums can gather where the epilogue will overwrite them
        for target in (store.target for store in stores if store.value.dtype is product.dtype):
            if (
                target.buffer
                and not (target.buffer.joined or target.buffer in late)
                and target[1:] == made[1:]
            ):
                buffers = [target.buffer if b is made.buffer else b for b in job.buffers]
                return name, job._replace(buffers=buffers)
    return name, job


def _lay_out(jobs: Sequence[Job], buffers: Collection[Buffer]) -> tuple[dict[Buffer, int], int]:
    """Offsets for `buffers` in an arena, where those that are not live together may overlap."""
    last = {buffer: number for number, job in enumerate(jobs) for buffer in job.buffers}
    offsets: dict[Buffer, int] = {}
    live: list[tuple[int, int, int]] = []  # start, end and last job, by start
    size = 0
    for number, job in enumerate(jobs):
        live = [entry for entry in live if entry[2] >= number]
        for buffer in job.buffers:
            if buffer in buffers and buffer not in offsets:
                length = (math.prod(buffer.shape) * buffer.dtype.itemsize + 63 & -64) + 576
                gaps = zip([0, *(end for _, end, _ in live)], [*(s for s, _, _ in live), math.inf])
                start = offsets[buffer] = next(low for low, high in gaps if high - low >= length)
                bisect.insort(live, (start, start + length, last[buffer]))
                size = max(size, start + length)
    return offsets, size


class NativeStep:
    """Kernels that run in one call. Buffers that only they use share an arena of the call's own."""

    def __init__(self, named_jobs: Sequence[tuple[str, Job]], private: Collection[Buffer]) -> None:
        from oarlock.cpu.kernel import segment

        self._named_jobs, jobs = named_jobs, [job for _, job in named_jobs]
        self._offsets, self._arena_size = _lay_out(jobs, private)
        shared = dict.fromkeys(b for job in jobs for b in job.buffers if b not in private)
        self.touches = list(shared)
        self._slots = {buffer: slot for slot, buffer in enumerate(shared)}
        self._make_segment, self._segment = segment, segment(jobs, self._locate)

    def _locate(self, buffer: Buffer) -> tuple[int, int]:
        return self._slots.get(buffer, len(self._slots)), self._offsets.get(buffer, 0)

    def run(self, arrays: Arrays) -> None:
        given = []
        for buffer in self.touches:
            array = arrays.get(buffer)
            if array is None:
                array = arrays[buffer] = memory.empty(buffer.shape, buffer.dtype)
            given.append(array)
        if self._arena_size:
            given.append(memory.empty((self._arena_size,), _BYTE))
        run = self._run_timed if settings.debug or events.listeners else self._segment
        if run(tuple(given)):
            raise Fault

    def shortcut(self, inputs: Sequence[Buffer], result: Buffer) -> Shortcut | None:
        """`run` with little Python, for a step that is all of a plan with one result."""
        if self._arena_size or not {*inputs, result}.issuperset(self.touches):
            return None
        slots = {buffer: slot for slot, buffer in enumerate([*inputs, result])}
        jobs = [job for _, job in self._named_jobs]
        run = self._make_segment(jobs, lambda buffer: (slots[buffer], 0))
        allocate = memory.allocator(result.shape, result.dtype)

        def call(arrays: Sequence[np.ndarray]) -> np.ndarray | None:
            made = allocate()
            return None if run((*arrays, made)) else made

        return call

    def _run_timed(self, given: tuple[np.ndarray, ...]) -> bool:
        for name, job in self._named_jobs:
            alone, start = self._make_segment([job], self._locate), time.perf_counter_ns()
            if alone(given):
                return True
            _report("kernel", name, start)
        return False
