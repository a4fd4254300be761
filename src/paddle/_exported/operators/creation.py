"""Constants, ranges, sizes and random numbers."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import paddle
import paddle.nn.functional as F
from oarlock.core import dtypes, sizes
from oarlock.core.dtypes import DType
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, maps, views
from paddle._exported.folding import Folded, constant, filled, number_of, size_of, tensor_of
from paddle._exported.registry import Number, Raw, Size, Sizes, forward, operation
from paddle.tensor.random.continuous import gaussian

forward("tril_indices", paddle.tril_indices, "rows cols offset dtype", "")
forward("triu_indices", paddle.triu_indices, "row col offset dtype", "")
forward("randperm", paddle.randperm, "n dtype", "")
forward("eye", paddle.eye, "dtype", "Size Size")
forward("linspace", paddle.linspace, "dtype", "Number Number Size")
forward("logspace", paddle.logspace, "dtype", "Number Number Size Number")
forward("gaussian", gaussian, "mean std seed dtype", "Sizes")
forward("bernoulli", paddle.bernoulli)
forward("binomial", paddle.binomial, operands="Tensor Tensor")
forward("standard_gamma", paddle.standard_gamma)
forward("poisson", paddle.poisson)
forward("multinomial", paddle.multinomial, "replacement", "Tensor Size")
forward("one_hot", F.one_hot, operands="Tensor Size")
forward("shard_index", paddle.shard_index, "index_num nshards shard_id ignore_value")


def shape_of(x: Raw) -> Sizes:
    return x.shape if type(x) is Folded else tensor_of(x)._shape


def literal(values: list[Any], shape: Any, dtype: DType) -> np.ndarray:
    return creation.convert_array(np.array(values), dtype).reshape(shape)


@operation("shape64")
def _shape64(x: Raw) -> Folded:
    return Folded(shape_of(x), (len(shape_of(x)),), dtypes.int64)


@operation("shape")
def _shape(x: Raw) -> Folded:
    return Folded(shape_of(x), (len(shape_of(x)),), dtypes.int32)


@operation("numel")
def _numel(x: Raw) -> Folded:
    return Folded([math.prod(shape_of(x))], (), dtypes.int64)


@operation("is_empty")
def _is_empty(x: Raw) -> Folded:
    return Folded([sizes.deferred((0).__eq__, math.prod(shape_of(x)))], (), dtypes.bool_)


@operation("full")
def _full(*, shape: list[int], value: Any, dtype: DType) -> Raw:
    return filled(tuple(shape), value, dtype)


@operation("full_")
def _fill(x: Raw, *, shape: list[int], value: Any, dtype: DType) -> Raw:
    return filled(tuple(shape), value, dtype)


@operation("full_int_array")
def _full_int_array(*, value: list[int], dtype: DType) -> Folded:
    return Folded.of(literal(value, len(value), dtype))


@operation("assign_value assign_value_")
def _assign_value(_target: Raw = None, *, shape: list[int], dtype: DType, values: Any) -> Raw:
    return constant(literal(values, shape, dtype))


@operation("full_with_tensor")
def _full_with_tensor(value: Raw, shape: Sizes, *, dtype: DType) -> Raw:
    number = number_of(value)
    if not isinstance(number, Tensor):
        return filled(shape, number, dtype)
    if type(value) is Folded and shape in ((), (1,)) and value.dtype.kind == dtype.kind == "i":
        return Folded(value.elements, shape, dtype)
    return views.broadcast_to(maps.cast(number, dtype), shape)


@operation("full_like fill")
def _full_like(x: Raw, value: Raw, *, dtype: DType | None = None) -> Raw:
    return _full_with_tensor(value, shape_of(x), dtype=dtype or x.dtype)


@operation("full_batch_size_like")
def _full_batch_size_like(
    x: Raw, *, shape: list[Any], dtype: DType, value: Any, input_dim_idx: int, output_dim_idx: int
) -> Raw:
    shape = list(shape)
    shape[output_dim_idx] = shape_of(x)[input_dim_idx]
    return filled(tuple(shape), value, dtype)


@operation("empty")
def _empty(shape: Sizes, *, dtype: DType) -> Raw:
    return filled(shape, 0, dtype)


@operation("empty_like")
def _empty_like(x: Raw, *, dtype: DType | None) -> Raw:
    return filled(shape_of(x), 0, dtype or x.dtype)


def _range_length(start: float, end: float, step: float) -> int:
    if not step:
        raise ValueError("the step must not be 0")
    return max(
        0, int(-((start - end) // step)) if type(step) is int else math.ceil((end - start) / step)
    )


@operation("arange")
def _arange(start: Raw, end: Raw, step: Raw, *, dtype: DType) -> Tensor:
    bounds = start, end, step
    if any(isinstance(bound, Tensor) for bound in bounds):
        return paddle.arange(number_of(start), number_of(end), number_of(step), dtype)
    numbers = [bound.elements[0] if type(bound) is Folded else bound for bound in bounds]
    wide = dtypes.float64 if dtype.kind == "f" else dtypes.int64
    steps = maps.cast(creation.iota(sizes.deferred(_range_length, *numbers)), wide)
    first, stride = (creation.constant(number, wide) for number in numbers[::2])
    return maps.cast(first + steps * stride, dtype)


@operation("range_v2")
def _range(start: Number, end: Number, step: Number, *, dtype: DType) -> Tensor:
    return paddle.range(start, end, step, dtype)


@operation("uniform")
def _uniform(shape: Sizes, low: Number, high: Number, *, dtype: DType, seed: int) -> Tensor:
    return paddle.uniform(shape, dtype, low, high, seed)


@operation("randint")
def _randint(shape: Sizes, *, low: int, high: int, dtype: DType) -> Tensor:
    return paddle.randint(low, high, shape, dtype)


@operation("sequence_mask")
def _sequence_mask(lengths: Tensor, longest: Size, *, out_dtype: DType) -> Tensor:
    if type(longest) is int and longest < 0:
        longest = size_of(lengths.max())
    places = maps.cast(creation.iota(longest), lengths.dtype)
    return maps.cast(places < lengths[..., None], out_dtype)
