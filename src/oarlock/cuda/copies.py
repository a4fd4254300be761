"""Copies between strided arrays on a GPU. They move bits, and so serve every dtype."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from oarlock.core import devices, memory
from oarlock.core.device_array import DeviceArray, reach
from oarlock.cuda.gpu import BYTE, Gpu
from oarlock.cuda.kernel import job_for
from oarlock.cuda.segment import Segment
from oarlock.kernels import loops
from oarlock.kernels.expr import Access, Buffer
from oarlock.kernels.grouping import Group
from oarlock.kernels.steps import Steps
from oarlock.kernels.values import load

Ints = tuple[int, ...]
_WORDS: dict[int, np.dtype] = {1: BYTE} | {size: np.dtype(f"i{size}") for size in (2, 4, 8)}


@functools.lru_cache(1024)
def _kernel(gpu: Gpu, shape: Ints, layouts: tuple[Ints, Ints], size: int, aligned: bool) -> Segment:
    """Its addresses are those of the target and the source."""
    word, ends = min(size, 8), []
    for strides in layouts:
        buffer = Buffer((*shape, size // word), _WORDS[word])
        spacing = (*(step // word for step in strides), int(size > word))
        ends.append(load(buffer, Access(buffer, 0, spacing)))
    steps, buffers = Steps(for_gpu=True), [end.buffer for end in ends]
    steps.assign(*ends)
    launch = loops.make_launch(Group.of(steps.items[0]), buffers[:1])
    job = job_for(None, launch, launch.buffers, aligned)
    return Segment(gpu, job.calls, lambda buffer: (buffers.index(buffer), 0))


def _may_repeat(array: DeviceArray) -> bool:
    """Whether two of its indices may lead to one element."""
    covered = array.itemsize
    for step, size in sorted(zip(map(abs, array.strides), array.shape)):
        if size > 1 and step < covered:
            return True
        covered += (size - 1) * step
    return False


def _overlap(a: DeviceArray, b: DeviceArray) -> bool:
    (a_low, a_high), (b_low, b_high) = reach(a), reach(b)
    return a.address + a_low < b.address + b_high and b.address + b_low < a.address + a_high


def _move(gpu: Gpu, target: int, source: int, size: int) -> None:
    kind = gpu.runtime.memcpyDeviceToDevice
    gpu.runtime.memcpyAsync(target, source, size, kind, gpu.stream().ptr)


def assign(gpu: Gpu, target: DeviceArray, source: Any) -> None:
    if source.dtype != target.dtype:
        raise TypeError(f"cannot copy {source.dtype} into {target.dtype}")
    if not target.count:
        return
    if _may_repeat(target):  # the last write must win
        low, high = reach(target)
        span = gpu.fetch(target.address + low, memory.empty((high - low,), BYTE))
        seen = np.ndarray(target.shape, target.dtype, span, -low, target.strides)
        seen[...] = devices.to_host(source)
        return gpu.send(target.address + low, span)
    source = devices.moved(source, gpu)
    source = (source.copy() if _overlap(target, source) else source).broadcast_to(target.shape)
    if target.flags.c_contiguous and source.flags.c_contiguous:
        return _move(gpu, target.address, source.address, target.nbytes)
    addresses, layouts = (target.address, source.address), (target.strides, source.strides)
    aligned = not (addresses[0] | addresses[1]) % 16
    _kernel(gpu, target.shape, layouts, target.itemsize, aligned).run(addresses, gpu.stream())


def twin_of(array: DeviceArray, empty: Callable[..., DeviceArray]) -> DeviceArray:
    """With the same strides, in memory from `empty`, where it starts on a multiple of 256 bytes."""
    low, high = reach(array)
    before = -low + 255 & -256
    block = empty((before + high,), BYTE)
    first = block.address + before
    return DeviceArray(array.device, block.base, first, array.shape, array.strides, array.dtype)


def copy_span(target: DeviceArray, source: DeviceArray) -> DeviceArray:
    """Between twins: the elements, and all that lies between them. Returns `target`."""
    low, high = reach(source)
    _move(source.device, target.address + low, source.address + low, high - low)
    return target
