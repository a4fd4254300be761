"""A table of a network's layers."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import paddle
from oarlock.core.state import using
from oarlock.core.tensor import Tensor
from paddle.hapi._inspection import print_table, watch
from paddle.hapi._structure import as_list, tensors_in
from paddle.nn import Layer, Sequential
from paddle.static import InputSpec


def _is_shape(value: Any) -> bool:
    return all(isinstance(size, Integral | None) for size in as_list(value))


def _example(size: Any, dtype: Any) -> Any:
    """Zeros of a shape or an InputSpec, or a list of examples."""
    if isinstance(size, InputSpec):
        size, dtype = size.shape, dtype or size.dtype
    if not _is_shape(size):
        if not isinstance(size, (list, tuple)):
            raise TypeError(f"summary: input_size must hold shapes or InputSpecs, got {size!r}")
        return [_example(part, dtype) for part in size]
    shape = as_list(size)
    known = [1 if length in (None, -1) else length for length in shape]
    if min(known, default=1) < 1 or sum(length in (None, -1) for length in shape) > 1:
        raise ValueError(f"summary: sizes must be positive, and one at most unknown, got {shape}")
    return paddle.zeros(known, dtype or "float32")


def _examples(input_size: Any, dtypes: Any) -> list[Any]:
    sizes = [input_size] if _is_shape(input_size) else as_list(input_size)
    if not isinstance(dtypes, (list, tuple)):
        dtypes = [dtypes] * len(sizes)
    if len(dtypes) != len(sizes):
        raise ValueError(f"summary: got {len(dtypes)} dtypes for {len(sizes)} inputs")
    with using(None, grad=False):
        return [*map(_example, sizes, dtypes)]


def _shapes(value: Any) -> Any:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, (list, tuple)):
        return [*map(_shapes, value)]
    return list(value.shape) if isinstance(value, Tensor) else []


def count(tensors: Iterable[Tensor]) -> int:
    return sum(math.prod(tensor._shape) for tensor in tensors)


def _megabytes(value: Any) -> float:
    return sum(tensor._data.nbytes for tensor in tensors_in(value)) / 2**20


def summary(
    net: Layer, input_size: Any = None, dtypes: Any = None, input: Any = None
) -> dict[str, int]:
    """Print each layer's shapes and parameters, and return `total_params` and `trainable_params`.

    The network runs on `input`, or else on zeros: `input_size` is a shape or an InputSpec, or a
    list with one for each argument. A list or a dict as `input` is a single argument.
    """
    if not isinstance(net, Layer):
        raise TypeError(f"summary: net must be a Layer, got {type(net).__name__}")
    if input is None and input_size is None:
        raise ValueError("summary: needs input_size or input")
    arguments = _examples(input_size, dtypes) if input is None else [input]
    rows: dict[Layer, list[Any]] = {}
    kinds: Counter[str] = Counter()
    outputs = 0.0

    def see(layer: Layer, inputs: Any, output: Any) -> None:
        nonlocal outputs
        own = count(layer.parameters(include_sublayers=False))
        is_frame = isinstance(layer, Sequential) or (layer is net and layer.sublayers() and not own)
        if not layer.sublayers():
            outputs += 2 * _megabytes(output)  # and as much for its gradient
        if not is_frame and layer not in rows:
            kinds[kind := type(layer).__name__] += 1
            rows[layer] = [f"{kind}-{kinds[kind]}", _shapes(inputs), _shapes(output), own]

    watch(net, lambda: net(*arguments), see)
    parameters = net.parameters()
    total, trainable = count(parameters), count(p for p in parameters if not p.stop_gradient)
    sizes = {
        "Input size": _megabytes(arguments),
        "Forward/backward pass size": outputs,
        "Params size": _megabytes(parameters),
    }
    sizes["Estimated Total Size"] = sum(sizes.values())
    footer = [f"Total params: {total:,}", f"Trainable params: {trainable:,}"]
    footer += [f"Non-trainable params: {total - trainable:,}"]
    footer += [f"{name} (MB): {size:.2f}" for name, size in sizes.items()]
    print_table(
        ["Layer (type)", "Input Shape", "Output Shape", "Param #"], [*rows.values()], footer
    )
    return {"total_params": total, "trainable_params": trainable}
