"""Holds the emitted CUDA kernels against NumPy, on a GPU or on the shim, and compiles them."""

from contextlib import contextmanager
from unittest import mock

import numpy as np
import pytest

import paddle
from gpu import devices
from oarlock.cuda import nvrtc
from oarlock.cuda.calls import Source
from oarlock.runtime import eager
from oarlock.runtime.gpu_steps import Target
from paths import path, values

ARCHITECTURES = "sm_80", "sm_90"
_compiled = set()


def _forget_plans():
    eager._primitive_plan.cache_clear()
    eager._traced.cache_clear()


@contextmanager
def own_kernels():
    """On a GPU whose libraries decline everything. Gives the list of the calls that are planned."""
    if not devices.is_usable():
        pytest.skip("needs a GPU, or g++ on Linux for the shim")
    calls, make = [], Source.call

    def noted(*arguments):
        calls.append(make(*arguments))
        return calls[-1]

    _forget_plans()
    try:
        with (
            devices.default_gpu(),
            mock.patch.object(Source, "call", noted),
            mock.patch.object(Target, "offers", lambda *_: False),
        ):
            yield calls
    finally:
        _forget_plans()


@contextmanager
def on_numpy():
    with paddle.device.device_guard("cpu"), path(compiled=False):
        yield


def compile_calls(calls, architectures=ARCHITECTURES):
    """NVRTC must take their sources. Those that it has not seen go into one unit."""
    if not nvrtc.available():
        pytest.skip("the values are right, but compiling needs nvidia-cuda-nvrtc")
    for architecture in architectures:
        new = {c.entry: c.source for c in calls if (c.entry, architecture) not in _compiled}
        if new:
            binary = nvrtc.cubin("".join(new.values()), architecture)
            assert all(f".text.{entry}".encode() in binary for entry in new)
            _compiled.update((entry, architecture) for entry in new)


def _results(function, arrays):
    found = function(*map(paddle.to_tensor, arrays))
    return [values(x) for x in (found if isinstance(found, (list, tuple)) else [found])]


def compare(function, *arrays, rtol=0, atol=0):
    """`function` as one graph, against NumPy. Compiles the calls that it took, and returns them."""
    with on_numpy():
        wanted = _results(function, arrays)
    with own_kernels() as calls:
        found = _results(paddle.jit.to_static(function), arrays)
    for number, (got, want) in enumerate(zip(found, wanted, strict=True)):
        where = f"result {number}"
        if want.dtype.kind == "f":
            np.testing.assert_allclose(got, want, rtol, atol, err_msg=where, strict=True)
        else:
            np.testing.assert_array_equal(got, want, where, strict=True)
    compile_calls(calls, ARCHITECTURES[-1:])
    return calls


def kinds(calls):
    return [call.entry.partition("_")[0] for call in calls]


def body(call):
    """Its source after the headers."""
    return call.source.partition(call.entry)[2]


def sample(shape, dtype="float32", seed=0):
    """Normal numbers, or integers with many ties. NumPy holds bfloat16 as its bits."""
    numbers = np.random.default_rng(seed).standard_normal(shape)
    numbers = numbers if "float" in dtype else (numbers * 30).astype("int64")
    with on_numpy():
        return paddle.to_tensor(numbers).cast(dtype).numpy()


def slow(*parameters):
    return pytest.param(*parameters, marks=pytest.mark.slow)
