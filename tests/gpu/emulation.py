"""Runs the CPU's plans on CUDA kernels in place of its own, on the shim."""

import functools
from contextlib import contextmanager
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest

from gpu import shim
from oarlock.cpu import gemm
from oarlock.cpu import kernel as cpu_kernel
from oarlock.cuda import kernel, nvrtc
from oarlock.cuda.calls import FAULT
from oarlock.kernels import steps
from oarlock.runtime import eager
from paths import path

needs_shim = pytest.mark.skipif(not shim.available(), reason="needs g++")
needs_nvrtc = pytest.mark.skipif(not nvrtc.available(), reason="needs nvidia-cuda-nvrtc")


def dirty(buffer):
    """Scratch memory that is aligned to 16 bytes, and full of NaNs."""
    size = int(np.prod(buffer.shape)) * buffer.dtype.itemsize
    return np.full(-(-size // 16), -1, "i8,i8").view("u1")[:size]


def _run(calls, kernels, locate, given):
    fault, spans = np.zeros(1, "int32"), list(map(shim.span_of, given))
    starts = [array.ctypes.data for array in given]
    places = {
        buffer: (starts[slot] + offset, spans[slot])
        for each in kernels
        for buffer in each.buffers
        for slot, offset in [locate(buffer)]
    }
    aligned = all(address % 16 == 0 for address, _ in places.values())
    jobs = [kernel.job_for(each.work, each.launch, each.buffers, aligned) for each in kernels]
    shim.prepare([call[:2] for job in jobs for call in job.calls])
    for job in jobs:
        own = {buffer: dirty(buffer) for buffer in job.scratch} | {FAULT: fault}
        places |= {b: (array.ctypes.data, shim.span_of(array)) for b, array in own.items()}
        for call in job.calls:
            assert set(call.buffers) <= set(job.buffers)
            addresses, allowed = zip(*map(places.get, call.buffers))
            shim.launch(*call[:4], [*addresses, *call.arguments], allowed)
            calls.append(call)
    return bool(fault[0])


def _forget_plans():
    eager._primitive_plan.cache_clear()
    eager._traced.cache_clear()


@contextmanager
def emulated():
    """Everything that fuses runs as CUDA kernels. Gives the list of the calls that are made."""
    calls = []

    def job_for(work, launch, buffers):
        return SimpleNamespace(work=work, launch=launch, buffers=buffers)

    def segment(kernels, locate):
        return functools.partial(_run, calls, list(kernels), locate)

    _forget_plans()
    try:
        with (
            mock.patch.multiple(cpu_kernel, job_for=job_for, segment=segment),
            mock.patch.object(gemm, "with_packed_weights", lambda product: product),
            mock.patch.object(steps, "_ENOUGH_ROWS", 0),  # the back end splits reductions itself
            path(compiled=True),
        ):
            yield calls
    finally:
        _forget_plans()


def joined(calls):
    """One translation unit with the kernels of all these calls."""
    return "".join(dict.fromkeys(call.source for call in calls))
