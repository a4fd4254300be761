"""What a plan runs on a GPU. Meanwhile its arrays lie there or on the host, as they were made."""

from __future__ import annotations

import functools
import math
import threading
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from oarlock.core import devices, events
from oarlock.core.device_array import DeviceArray
from oarlock.core.state import settings
from oarlock.cuda import copies, libraries, unfused
from oarlock.cuda.calls import FAULT
from oarlock.cuda.gpu import BYTE, Gpu
from oarlock.cuda.homes import Homes
from oarlock.cuda.kernel import job_for
from oarlock.cuda.segment import WORTH_A_GRAPH, Segment, VendorCall
from oarlock.kernels.expr import Buffer
from oarlock.kernels.steps import LibraryCall
from oarlock.runtime import arena, steps
from oarlock.runtime.blueprint import Blueprint, Kernel, Kernels, NumPyCall
from oarlock.runtime.plan import Plan, Spare
from oarlock.runtime.steps import Fault, Resolve

_SLOT = 16  # bytes for each small value from the host


class Target(NamedTuple):
    """A GPU, with the libraries' settings for which plans are made."""

    gpu: Gpu
    options: Any

    @classmethod
    def of(cls, gpu: Gpu) -> Target:
        return cls(gpu, libraries.options())

    def offers(self, name: str) -> bool:
        return name in libraries.ROUTINES

    def routine(self, name: str, operands: tuple[Any, ...], params: tuple[Any, ...]) -> Any:
        described = tuple(libraries.Operand(*operand) for operand in operands)
        self.gpu.activate()
        return libraries.routine(name, described, dict(params), self.gpu.index)

    def plan(self, *arguments: Any) -> Plan:
        return GpuPlan(self, *arguments)


class GpuPlan(Plan):
    """Of its inputs, only those of one element may lie on the host."""

    def __init__(self, target: Target, blueprint: Blueprint, *arguments: Any) -> None:
        self._target = target
        super().__init__(blueprint, *arguments)
        self._constants = {buffer: self._uploaded(buffer) for buffer in self._constants}

    def _uploaded(self, buffer: Buffer) -> Any:
        gpu = self._target.gpu
        if buffer not in gpu.constants and buffer.array is not None:
            array = gpu.upload(buffer.array)
            gpu.stream().synchronize()  # any stream may read it
            gpu.constants[buffer] = array
        return gpu.constants[buffer]

    def _step(self, step: NumPyCall | Kernels, resolve: Resolve) -> Any:
        kind = KernelStep if isinstance(step, Kernels) else UnfusedStep
        return kind(self._target, step, resolve)  # type: ignore[arg-type]

    def shortcut(self) -> None:
        return None

    def run(self, inputs: Sequence[Any], spare: Spare = None) -> list[Any]:
        if spare:
            resident = {id(array) for array in inputs if type(array) is DeviceArray}
            spare = {var: key for var, key in spare.items() if key in resident}
        return [devices.moved(array, self._target.gpu) for array in super().run(inputs, spare)]

    def _diagnose(self, inputs: Sequence[Any]) -> list[Any]:
        """The host's copies are laid out as the plain plan expects."""
        gpu = self._target.gpu
        given = [gpu.mirror(array) if type(array) is DeviceArray else array for array in inputs]
        return devices.call_on(devices.HOST, super()._diagnose, given)


class UnfusedStep(steps.HostStep):
    def __init__(self, target: Target, step: NumPyCall, resolve: Resolve) -> None:
        super().__init__(step, resolve)
        self._gpu = target.gpu

    def _compute(self, operands: list[Any]) -> Any:
        call = self._call
        return tuple(unfused.run(self._gpu, call.primitive, operands, call.params, call.types))

    def _report(self, start: int) -> None:
        if not events.listeners:  # which `unfused` tells
            super()._report(start)


class _VendorJob(NamedTuple):
    calls: list[VendorCall]
    buffers: list[Buffer]
    scratch: list[Buffer]


class _Schedule:
    """A step's launches. A run's addresses are the shared buffers', the arena's and the flag's."""

    def __init__(self, gpu: Gpu, jobs: list[Any], private: Any, shared: Sequence[Buffer]) -> None:
        scratch = {buffer: buffer.shape for job in jobs for buffer in job.scratch}
        offsets, self.arena_size = arena.lay_out(jobs, private | scratch, 256, 0)
        slots = {buffer: slot for slot, buffer in enumerate(shared)} | {FAULT: len(shared) + 1}

        def segment(jobs: list[Any]) -> Segment:
            calls = [call for job in jobs for call in job.calls]
            return Segment(gpu, calls, lambda b: (slots.get(b, len(shared)), offsets.get(b, 0)))

        # The flag is read as soon as it is final: later kernels may write over the inputs.
        cut = max((at + 1 for at, job in enumerate(jobs) if FAULT in job.buffers), default=0)
        parts = (jobs[:cut], True), (jobs[cut:], False)
        self.parts = [(segment(part), checked) for part, checked in parts if part]
        self.single = functools.cache(lambda: [(segment([j]), FAULT in j.buffers) for j in jobs])


class _Stage:
    """Memory for the fault flag and the small values from the host, such as a learning rate.

    They go in one copy, and only when they have changed, to addresses that stay the same.
    """

    def __init__(self, gpu: Gpu, slots: int) -> None:
        self.memory, self.contents = gpu.allocate(_SLOT * slots), b""


class KernelStep:
    """Kernels and libraries' routines. Buffers that only they use share an arena."""

    def __init__(self, target: Target, step: Kernels, resolve: Resolve) -> None:
        self._target, self._gpu, self._resolve, self._step = target, target.gpu, resolve, step
        self._private = {buffer: resolve(buffer.shape) for buffer in step.private}
        used = [buffer for kernel in step.kernels for buffer in kernel.buffers]
        self._shared = {b: resolve(b.shape) for b in used if b not in self._private}
        calls = [k for k in step.kernels if isinstance(k.work, LibraryCall)]
        self._strict = {buffer for kernel in calls for buffer in kernel.buffers}
        sizes = [math.prod(shape) * b.dtype.itemsize for b, shape in self._shared.items()]
        self._small = {b for b, size in zip(self._shared, sizes) if size <= _SLOT}
        self._schedules: dict[bool, _Schedule] = {}
        self._stages: dict[int, _Stage] = {}
        self._homes: dict[tuple[int, int], Homes] = {}  # by thread and stream
        self._lock = threading.Lock()

    def _job(self, kernel: Kernel, aligned: bool) -> Any:
        call = kernel.work
        if not isinstance(call, LibraryCall):
            work, launch, buffers = steps.resolved(kernel, self._resolve)
            return job_for(work, launch, buffers, aligned)
        question = self._resolve((call.described, tuple(call.params.items())))
        routine = self._target.routine(call.primitive.name, *question)
        offsets = [self._resolve(v.access.offset) * v.buffer.dtype.itemsize for v in call.operands]
        buffers = [*kernel.buffers, Buffer((routine.workspace,), BYTE)]
        offsets += [0] * (len(buffers) - len(offsets))
        return _VendorJob([VendorCall(routine, buffers, offsets)], buffers, buffers[-1:])

    def _schedule(self, aligned: bool) -> _Schedule:
        jobs = [self._job(kernel, aligned) for kernel in self._step.kernels]
        self._schedules[aligned] = _Schedule(self._gpu, jobs, self._private, list(self._shared))
        return self._schedules[aligned]

    def _homes_for(self, stream: Any) -> Homes | None:
        if (count := len(self._step.kernels)) < WORTH_A_GRAPH:
            return None
        if (key := (threading.get_ident(), stream.ptr)) not in self._homes:
            self._homes[key] = Homes(self._gpu, count // 2)
        return self._homes[key]

    def run(self, arrays: dict[Buffer, Any]) -> None:
        gpu, stream = self._gpu, self._gpu.stream()
        homes = self._homes_for(stream)
        moving = homes.moving if homes else ()
        own, addresses, staged, contents, bits = [], [], [], bytes(_SLOT), 0
        twins = []  # they keep their memory alive until the launches are made
        for place, (buffer, shape) in enumerate(self._shared.items()):
            array: Any = arrays.get(buffer)
            if is_new := array is None:
                array = arrays[buffer] = self._empty(homes, buffer, shape, buffer.dtype)
            elif type(array) is not DeviceArray:
                if buffer in self._small and buffer not in self._step.written:
                    staged.append(place)
                    own.append(0)
                    addresses.append(len(contents))
                    contents += array.tobytes().ljust(_SLOT, b"\0")
                    continue
                array = arrays[buffer] = gpu.upload(array)
            own.append(address := array.address)
            if place in moving or (address % 16 and buffer in self._strict):
                twin = copies.twin_of(array, functools.partial(self._empty, homes, place))
                twins.append((buffer, array, twin if is_new else copies.copy_span(twin, array)))
                address = twin.address
            addresses.append(address)
            bits |= address
        schedule = self._schedules.get(not bits % 16) or self._schedule(not bits % 16)
        size = schedule.arena_size
        arena = self._empty(homes, schedule, (size,), BYTE) if size else None
        addresses.append(0 if arena is None else arena.address)
        if staged or schedule.parts[0][1]:
            with self._lock:
                stage = self._stage(stream, contents)
                for place in staged:
                    addresses[place] += stage.memory.ptr
                missed = self._launch(schedule, [*addresses, stage.memory.ptr], stream, stage)
        else:
            missed = self._launch(schedule, [*addresses, 0], stream, None)
        for buffer, array, twin in twins:
            if buffer in self._step.written:
                copies.copy_span(array, twin)
        if homes:
            homes.note(own, replayed=not missed)

    def _empty(self, homes: Homes | None, key: Any, *kind: Any) -> Any:
        return homes.empty(key, *kind) if homes else self._gpu.empty(*kind)

    def _stage(self, stream: Any, contents: bytes) -> _Stage:
        if (stage := self._stages.get(stream.ptr)) is None:
            stage = self._stages[stream.ptr] = _Stage(self._gpu, 1 + len(self._small))
        if stage.contents != contents:
            stage.contents = b""
            self._gpu.send(stage.memory.ptr, np.frombuffer(contents, BYTE))
            stage.contents = contents
        return stage

    def _launch(self, schedule: _Schedule, addresses: list[int], stream: Any, stage: Any) -> bool:
        """Whether a part lacked its CUDA graph."""
        timed, missed = settings.debug or events.listeners, False
        if timed:
            stream.synchronize()
        for at, (segment, checked) in enumerate(schedule.single() if timed else schedule.parts):
            start = timed and time.perf_counter_ns()
            missed |= segment.run(addresses, stream)
            if checked and self._gpu.fetch(addresses[-1], np.empty((), np.int32)):
                stage.contents = b""
                raise Fault
            if start:
                stream.synchronize()
                name = self._name(self._step.kernels[at])
                steps.report("kernel", name, start, time.perf_counter_ns())
        return missed

    def _name(self, kernel: Kernel) -> str:
        if isinstance(kernel.work, LibraryCall):
            return f"{list(self._resolve(kernel.work.writes[0].shape))} {kernel.work.primitive}"
        return steps.name_of(steps.resolved(kernel, self._resolve))
