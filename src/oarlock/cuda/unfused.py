"""Primitives for which no kernel is generated: on CuPy if possible, or else through the host."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from oarlock.core import devices, dtypes, events
from oarlock.core.device_array import DeviceArray
from oarlock.core.primitive import Primitive
from oarlock.core.state import quiet
from oarlock.cuda import complexes, libraries
from oarlock.cuda.gpu import Gpu
from oarlock.primitives import maps


def run(
    gpu: Gpu, primitive: Primitive, arrays: Sequence[Any], params: Any, types: Any
) -> list[Any]:
    """The results: on the host, or on `gpu`, each in contiguous memory of its own."""
    if not events.listeners or primitive.portable:
        return _run(gpu, primitive, arrays, params, types)
    start = time.perf_counter_ns()
    results = _run(gpu, primitive, arrays, params, types)
    gpu.stream().synchronize()
    kind = "kernel" if DeviceArray in map(type, results) else "numpy"
    events.report(kind, primitive.name, start, time.perf_counter_ns())
    return results


def _run(
    gpu: Gpu, primitive: Primitive, arrays: Sequence[Any], params: Any, types: Any
) -> list[Any]:
    listed = types if type(types) is list else [types]
    found: Any = NotImplemented
    on_gpu = DeviceArray in map(type, arrays)
    if primitive.portable or (on_gpu and (primitive.role == "view" or primitive is maps.copy)):
        arrays = [devices.moved(array, gpu) for array in arrays]
        found = devices.call_on(gpu, primitive.kernel, *arrays, **params)
        found = found if type(types) is list else [found]
    elif on_gpu:
        kinds = [*(array.dtype for array in arrays), listed[0][1]]
        name = primitive.name
        if kernel := libraries.kernel(name) or complexes.kernel(gpu.cupy, name, kinds):
            found = gpu.retrying(_on_cupy, gpu, kernel, primitive, arrays, params, types)
    if found is NotImplemented:
        return _on_host(primitive, arrays, params, types)
    taken, results = [array.base for array in arrays if type(array) is DeviceArray], []
    for array, (_, dtype) in zip(found, listed, strict=True):
        array = _converted(array, dtype)
        if not array.flags.carray or any(array.base is base for base in taken):
            array = array.copy()
        taken.append(array.base)
        results.append(array)
    return results


def _on_host(primitive: Primitive, arrays: Sequence[Any], params: Any, types: Any) -> list[Any]:
    arrays = list(map(devices.to_host, arrays))
    found = devices.call_on(devices.HOST, primitive.run, arrays, params, types)
    return list(found) if type(found) is tuple else [found]


def _converted(array: Any, dtype: np.dtype) -> Any:
    if array.dtype == dtype:
        return array
    return maps._cast.evaluate([array], {"dtype": dtypes.of(dtype)})


def _on_cupy(
    gpu: Gpu, kernel: Any, primitive: Primitive, arrays: Sequence[Any], params: Any, types: Any
) -> Any:
    kinds = [dtypes.of(array.dtype) for array in arrays]
    if any(kind.is_rare or (kind is dtypes.bfloat16 and not primitive.widen) for kind in kinds):
        return NotImplemented
    if any(0 in array.shape for array in arrays):
        return NotImplemented
    given = [devices.moved(array, gpu) for array in arrays]
    if primitive.widen:
        given = [_converted(a, dtypes.computed_in(kind).numpy) for a, kind in zip(given, kinds)]
    lent = list(map(gpu.lend, given))
    found = quiet().run(kernel, *lent, **params)
    if found is NotImplemented:
        return found
    results, taken = [], [array.data.mem for array in lent]
    for part in found if type(types) is list else [found]:
        array = gpu.adopt(part)
        results.append(array.copy() if any(part.data.mem is mem for mem in taken) else array)
        taken.append(part.data.mem)
    return results
