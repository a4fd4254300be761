"""What a plan runs: NumPy calls, and between them native segments of kernels."""

from __future__ import annotations

import dataclasses
import functools
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from oarlock.core import dtypes, errors, events, memory
from oarlock.core.memory import strided
from oarlock.core.primitive import Primitive
from oarlock.core.state import quiet, settings
from oarlock.graph import text
from oarlock.kernels.expr import Access, Buffer
from oarlock.kernels.loops import Launch
from oarlock.kernels.products import Product, Window, extent
from oarlock.kernels.routines import Routine
from oarlock.runtime.arena import lay_out
from oarlock.runtime.blueprint import Kernel, Kernels, NumPyCall

if TYPE_CHECKING:
    pass

Arrays = dict[Buffer, np.ndarray]
Shortcut = Callable[[Sequence[np.ndarray]], np.ndarray | None]
"""From a plan's inputs to its result, or to None after a fault."""
Resolve = Callable[[Any], Any]
"""Gives tracked numbers, in tuples at any depth, their values."""
_FAILURES = (ValueError, IndexError, ArithmeticError)
_BYTE = np.dtype(np.uint8)


class Fault(Exception):
    """A kernel met a bad value. Running the graph on NumPy tells which."""


def report(kind: str, name: str, start: int, end: int) -> None:
    events.report(kind, name, start, end)
    if settings.debug:
        text.report(f"{(end - start) / 1e3:10.1f} us  {kind} {name}")


class HostStep:
    def __init__(self, step: NumPyCall, resolve: Resolve) -> None:
        call, types = step.call, step.call.types
        self._operands = list(zip((value.buffer for value in call.operands), resolve(step.views)))
        self._call = dataclasses.replace(
            call,
            params={name: resolve(value) for name, value in call.params.items()},
            types=list(map(resolve, types)) if type(types) is list else resolve(types),
            operands=[],
        )

    def run(self, arrays: Arrays) -> None:
        call, start = self._call, (settings.debug or events.listeners) and time.perf_counter_ns()
        operands = [strided(arrays[buffer], view) for buffer, view in self._operands]
        try:
            results = self._compute(operands)
        except _FAILURES as error:
            errors.label(error, call.operator or call.primitive.name)
            raise
        for buffer, array in zip(call.writes, results if type(results) is tuple else (results,)):
            fresh = array.flags.c_contiguous and call.primitive.role != "view"
            arrays[buffer] = array if fresh else memory.copy(array)
        if start:
            self._report(start)

    def _report(self, start: int) -> None:
        report("numpy", self._call.primitive.name, start, time.perf_counter_ns())

    def _compute(self, operands: list[Any]) -> Any:
        return self._call.primitive.run(operands, self._call.params, self._call.types)

    def shortcut(self, inputs: Sequence[Buffer], result: Buffer) -> Shortcut | None:
        """`run` with little Python, for a call that is all of a plan, on the inputs as they are."""
        call = self._call
        primitive, params, types, writes = call.primitive, call.params, call.types, call.writes
        plain = self._operands == [(buffer, None) for buffer in inputs] and writes == [result]
        if not plain or primitive.role == "view" or primitive.impure or type(types) is list:
            return None

        widens = primitive.widen and any(dtypes.of(buffer.dtype).is_half for buffer in inputs)
        if widens or type(primitive).run is not Primitive.run:
            return None
        kernel, dtype = functools.partial(primitive.kernel, **params), types[1]

        def compute(arrays: Sequence[np.ndarray]) -> np.ndarray:
            return np.asarray(kernel(*arrays), dtype)

        def run(arrays: Sequence[np.ndarray]) -> np.ndarray | None:
            try:
                return quiet().run(compute, arrays)
            except _FAILURES:
                return None

        return run


def _access(access: Access, resolve: Resolve) -> Access:
    return Access(access.buffer, *resolve((access.offset, access.strides)))


def resolved(kernel: Kernel, resolve: Resolve) -> Any:
    work, launch, buffers = kernel
    if launch:
        extents, arguments = resolve((tuple(launch.extents), tuple(launch.arguments)))
        launch = Launch(launch.program, list(extents), list(arguments), launch.buffers, launch.cost)
    if isinstance(work, Routine):
        operands = [_access(access, resolve) for access in work.operands]
        shape, size = resolve((work.shape, work.size))
        work = dataclasses.replace(work, shape=shape, size=size, operands=operands)
    elif isinstance(work, Product):
        a, b, c = (_access(end, resolve) for end in (work.a, work.b, work.c))
        batch, rows, depth = (
            list(map(resolve, axes)) for axes in (work.batch, work.rows, work.depth)
        )
        columns, parts, part_stride = resolve((work.columns, work.parts, work.part_stride))
        window = work.window and Window(*resolve(tuple(work.window)))
        work = Product(
            work.dtype,
            a,
            b,
            c,
            batch,
            rows,
            columns,
            depth,
            parts,
            part_stride,
            work.packed,
            window,
        )
    return Kernel(work, launch, buffers)


def name_of(kernel: Kernel) -> str:
    work, launch, _ = kernel
    if isinstance(work, Routine):
        return f"{list(work.shape)} {work.kind}"
    steps = " ".join(dict.fromkeys(step.op for step in launch.program.code)) if launch else ""
    if isinstance(work, Product):
        extents = map(extent, (work.batch, work.rows, [work.columns], work.depth))
        return f"{list(extents)} product {steps}".strip()
    return f"{launch and launch.extents} {steps}"


class NativeStep:
    """Kernels that run in one call. Buffers that only they use share an arena of the call's own."""

    def __init__(self, step: Kernels, resolve: Resolve) -> None:
        from oarlock.cpu.kernel import job_for, segment  # loads LLVM

        self._step, self._resolve, jobs = step, resolve, []
        for kernel in self._kernels():
            jobs.append(job_for(*kernel))
            if settings.debug:
                program = f"\n  {kernel.launch.program}" if kernel.launch else ""
                text.report(f"kernel {name_of(kernel)}{program}")
        private = {buffer: resolve(buffer.shape) for buffer in step.private}
        self._offsets, self._arena_size = lay_out(jobs, private)
        self._shared = {
            b: resolve(b.shape) for job in jobs for b in job.buffers if b not in private
        }
        self._slots = {buffer: slot for slot, buffer in enumerate(self._shared)}
        self._make_job, self._make_segment = job_for, segment
        self._segment = segment(jobs, self._locate)

    def _kernels(self) -> list[Any]:
        return [resolved(kernel, self._resolve) for kernel in self._step.kernels]

    def _locate(self, buffer: Buffer) -> tuple[int, int]:
        return self._slots.get(buffer, len(self._slots)), self._offsets.get(buffer, 0)

    def run(self, arrays: Arrays) -> None:
        given = []
        for buffer, shape in self._shared.items():
            array = arrays.get(buffer)
            if array is None:
                array = arrays[buffer] = memory.empty(shape, buffer.dtype)
            given.append(array)
        if self._arena_size:
            given.append(memory.empty((self._arena_size,), _BYTE))
        run = self._run_timed if settings.debug or events.listeners else self._segment
        if run(tuple(given)):
            raise Fault

    def shortcut(self, inputs: Sequence[Buffer], result: Buffer) -> Shortcut | None:
        """`run` with little Python, for a step that is all of a plan with one result."""
        if self._arena_size or not {*inputs, result}.issuperset(self._shared):
            return None
        slots = {buffer: slot for slot, buffer in enumerate([*inputs, result])}
        jobs = [self._make_job(*kernel) for kernel in self._kernels()]
        run = self._make_segment(jobs, lambda buffer: (slots[buffer], 0))
        allocate = memory.allocator(self._shared[result], result.dtype)

        def call(arrays: Sequence[np.ndarray]) -> np.ndarray | None:
            made = allocate()
            return None if run((*arrays, made)) else made

        return call

    def _run_timed(self, given: tuple[np.ndarray, ...]) -> bool:
        for kernel in self._kernels():
            alone = self._make_segment([self._make_job(*kernel)], self._locate)
            start = time.perf_counter_ns()
            if alone(given):
                return True
            end = time.perf_counter_ns()
            report("kernel", name_of(kernel), start, end)
        return False
