"""Operators of Paddle 2 that Paddle 3 lacks, or gives another meaning."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import paddle
import paddle.nn.functional as F
from oarlock.core import dtypes, sizes
from oarlock.core.tensor import Tensor
from oarlock.formats.model import Value
from oarlock.primitives import creation, views
from paddle._exported.arrays import Packed
from paddle._exported.folding import Folded, size_of, sizes_of, tensor_of
from paddle._exported.operators.convolution import layout
from paddle._exported.operators.creation import shape_of
from paddle._exported.registry import Number, Raw, Sizes, find, forward, operation
from paddle.nn.layer.norm import _spectrally_scaled

_MAX_ITERATIONS = 100

forward("gather_tree", F.gather_tree, operands="Tensor Tensor")


def _call(name: str, *operands: Any, **attributes: Any) -> Any:
    if (operator := find(name)) is None:
        raise ValueError(f"there is no operator {name!r:.80}")
    return operator(name, list(operands), attributes)


def _along(x: Tensor, axis: int, rank: int) -> Tensor:
    """With axes of size 1 at the end, so that it broadcasts from `axis` of `rank` on."""
    if not 0 <= axis < max(rank, 1):
        raise ValueError(f"axis {axis} is out of range for {rank} axes")
    shape = x._shape
    while len(shape) > rank - axis and shape[-1] == 1:
        shape = shape[:-1]
    if len(shape) > rank - axis:
        raise ValueError(f"shape {list(x._shape)} does not fit into {rank} axes from axis {axis}")
    return views.reshape(x, (*shape, *[1] * (rank - axis - len(shape))))


@operation("elementwise_at_axis")
def _at_axis(x: Raw, y: Raw, *, operator: str, axis: int, results: Raw) -> Raw:
    """The operand of fewer axes lines up with the other's from `axis` on."""
    left, right = len(shape_of(x)), len(shape_of(y))
    if left > right > 0:
        y = _along(tensor_of(y), axis, left)
    elif right > left > 0:
        x = _along(tensor_of(x), axis, right)
    return _call(operator, x, y, results=results)


@operation("round_half_away", "maps")
def _round_half_away(x: Tensor) -> Tensor:
    whole = paddle.trunc(x)
    return paddle.where((x - whole).abs() * 2 >= 1, whole + paddle.sign(x), whole)


@operation("flatten_to_matrix")
def _matrix(x: Tensor, *, axis: int) -> Tensor:
    if not 0 <= axis <= x.ndim:
        raise ValueError(f"cannot cut shape {list(x._shape)} at axis {axis}")
    return views.reshape(x, (math.prod(x._shape[:axis]), math.prod(x._shape[axis:])))


@operation("mul")
def _mul(x: Tensor, y: Tensor, *, x_num_col_dims: int = 1, y_num_col_dims: int = 1) -> Tensor:
    product = _matrix(x, axis=x_num_col_dims) @ _matrix(y, axis=y_num_col_dims)
    return views.reshape(product, (*x._shape[:x_num_col_dims], *y._shape[y_num_col_dims:]))


@operation("fc")
def _fc(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    *,
    in_num_col_dims: int = 1,
    activation_type: str = "",
) -> Tensor:
    if activation_type not in ("", "relu"):
        raise ValueError(f"activation_type must be '' or 'relu', got {activation_type!r:.80}")
    y = _mul(x, weight, x_num_col_dims=in_num_col_dims)
    y = y if bias is None else y + views.flatten(bias)
    return F.relu(y) if activation_type else y


@operation("scaled_matmul")
def _scaled_matmul(
    x: Tensor, y: Tensor, *, transpose_X: bool, transpose_Y: bool, alpha: float = 1.0
) -> Tensor:
    product = paddle.matmul(x, y, transpose_X, transpose_Y)
    return product if alpha == 1 else product * alpha


def _end(end: int, step: int) -> int:
    """A backward slice that runs to the very start is written with the end -1."""
    return -(2**62) if end == -1 and step < 0 else end


@operation("decreasing_slice", "picks")
def _decreasing_slice(
    x: Tensor,
    starts: Sizes,
    ends: Sizes,
    steps: Sizes,
    *,
    axes: list[int],
    decrease_axis: Sequence[int] = (),
) -> Tensor:
    """A strided slice, in which each axis of `decrease_axis` is indexed by its start."""
    ends = tuple(sizes.deferred(_end, *pair) for pair in zip(ends, steps, strict=True))
    bounds = list(zip(axes, starts, ends, steps, strict=True))
    ranges = [bound for bound in bounds if bound[0] not in decrease_axis]
    places = {axis: start for axis, start, _, _ in bounds if axis in decrease_axis}
    columns: list[Any] = [list(column) for column in zip(*ranges)]
    x = paddle.strided_slice(x, *columns) if ranges else x
    return views.basic_index(x, tuple(places.get(axis, views.WHOLE) for axis in range(x.ndim)))


@operation("array_item")
def _array_item(array: Raw, starts: Sizes, _ends: Raw) -> Tensor:
    (index,) = starts
    return _call("slice_array_dense", array, Folded([index], (1,), dtypes.int64))


def _bound(count: int, start: int, end: int, which: int) -> int:
    first, last, _ = slice(start, end).indices(count)
    return (first, max(first, last))[which]


@operation("array_part slice_array")
def _array_part(array: Raw, starts: Sizes, ends: Sizes) -> tuple[Raw]:
    (start,), (end,) = starts, ends
    if type(array) is tuple and sizes.is_known((start, end)):
        return (array[start:end],)
    if type(array) is tuple:
        array = Packed.of(array, Value())
    first, last = (sizes.deferred(_bound, array.count, start, end, which) for which in (0, 1))
    elements = array.elements[array._start(first) : array._start(last)]
    return (Packed(elements, array.shapes[first:last]),)


@operation("pad2d")
def _pad2d(
    x: Tensor, widths: Sizes, *, mode: str, pad_value: float = 0.0, data_format: str = "NCHW"
) -> Tensor:
    top, bottom, left, right = widths
    mode = "replicate" if mode == "edge" else mode
    return F.pad(x, [left, right, top, bottom], mode, pad_value, data_format)


def _scaled(size: int, scale: float) -> int:
    return int(np.float32(size) * np.float32(scale))


@operation("interp_v1")
def _interpolate(
    x: Tensor,
    out_size: Raw = None,
    size_list: Raw = None,
    factor: Number = None,
    *,
    interp_method: str,
    align_corners: bool = True,
    align_mode: int = 1,
    scale: float = 0.0,
    out_d: int = -1,
    out_h: int = -1,
    out_w: int = -1,
    data_format: str = "NCHW",
) -> Tensor:
    """Its one scale only sets the size, from which the steps between samples follow."""
    size = sizes_of(size_list or out_size)
    old = x._shape[2:] if layout(x, data_format)[1] == "C" else x._shape[1:-1]
    if not size and isinstance(factor, Tensor):
        size = tuple(size_of(creation.constant(n, factor.dtype) * factor) for n in old)
    elif not size and (factor or scale) > 0:
        size = tuple(sizes.deferred(_scaled, n, factor or scale) for n in old)
    size = size or (out_d, out_h, out_w)[5 - x.ndim :]
    how = {"align_corners": align_corners, "align_mode": align_mode, "data_format": data_format}
    wanted = Folded(size, (len(size),), dtypes.int64)
    return _call("bilinear_interp", x, wanted, interp_method=interp_method, **how)


@operation("lookup_table")
def _lookup_table(ids: Tensor, weight: Tensor, *, padding_idx: int = -1) -> Tensor:
    """Its indices end in an axis of size 1."""
    return _call("embedding", views.reshape(ids, ids._shape[:-1]), weight, padding_idx=padding_idx)


@operation("affine_channel")
def _affine_channel(x: Tensor, scale: Tensor, bias: Tensor, *, data_layout: str = "NCHW") -> Tensor:
    axis = x.ndim - 1 if data_layout == "NHWC" else 1
    return x * _along(scale, axis, x.ndim) + _along(bias, axis, x.ndim)


@operation("lrn")
def _lrn(
    x: Tensor, *, n: int, k: float, alpha: float, beta: float, data_format: str = "NCHW"
) -> Tensor:
    """`alpha` weighs the sum of the squares, not their mean."""
    return F.local_response_norm(x, n, alpha * n, beta, k, layout(x, data_format))


@operation("l2_normalize")
def _l2_normalize(x: Tensor, *, axis: int, epsilon: float = 1e-10) -> Tensor:
    return x * paddle.rsqrt(x.square().sum(axis, keepdim=True) + epsilon)


@operation("causal_softmax fused_softmax_mask_upper_triangle")
def _causal_softmax(x: Tensor) -> Tensor:
    allowed = paddle.tril(creation.full(x._shape[-2:], True, dtypes.bool_))
    return F.softmax(paddle.where(allowed, x, creation.constant(-math.inf, x.dtype)))


@operation("spectral_norm")
def _spectral_norm(
    weight: Tensor, u: Tensor, v: Tensor, *, dim: int, power_iters: int, eps: float
) -> Tensor:
    if not 0 <= power_iters <= _MAX_ITERATIONS:
        raise ValueError(f"power_iters must be from 0 to {_MAX_ITERATIONS}, got {power_iters}")
    axis = sizes.normalize_axis(dim, weight.ndim)
    return _spectrally_scaled(weight, views.flatten(u), views.flatten(v), axis, power_iters, eps)


@operation("matrix_rank_v2")
def _matrix_rank(
    x: Tensor, given: Tensor | None, *, hermitian: bool, use_default_tol: bool, tol: float = 0.0
) -> Tensor:
    limit = tol if given is None and not use_default_tol else given
    return paddle.linalg.matrix_rank(x, limit, hermitian).astype(dtypes.int32)


@operation("lu_v2")
def _lu(x: Tensor, *, pivot: bool) -> tuple[Tensor, Tensor, Tensor]:
    factors, pivots, status = paddle.linalg.lu(x, pivot, True)
    return factors, pivots, status if status.ndim else views.flatten(status)
