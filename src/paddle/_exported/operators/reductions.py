"""Reductions, scans and searches."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import paddle
from oarlock.core.dtypes import DType
from oarlock.core.tensor import Tensor
from paddle._exported.registry import Size, Sizes, forward, operation

for _name in ("max", "min", "mean"):
    forward(_name, getattr(paddle, _name), "keepdim", "Tensor Sizes", "maps")
for _name in ("all", "any", "amax", "amin"):
    forward(_name, getattr(paddle, _name), "axis keepdim", fold="maps")

forward("sum", paddle.sum, "dtype keepdim", "Tensor Sizes", "maps")
forward("reduce_as", paddle.reduce_as, operands="Tensor Tensor")
forward("clip_by_norm", lambda x, most: x * (most / x.norm().clip(most)), "max_norm")
forward("mean_all", paddle.mean)
forward("cummax", paddle.cummax, "axis dtype")
forward("cummin", paddle.cummin, "axis dtype")
forward("kthvalue", paddle.kthvalue, "k axis keepdim")
forward("mode", paddle.mode, "axis keepdim")
forward("topk", paddle.topk, "axis largest sorted", "Tensor Size")
forward("bincount", paddle.bincount, operands="Tensor Tensor Size")
forward("dist", paddle.dist, "p", "Tensor Tensor")
forward("renorm", paddle.renorm, "p axis max_norm")
forward("trace", paddle.trace, "offset axis1 axis2")
forward("squared_l2_norm", lambda x: (x * x).sum().reshape([1]))


@operation("prod", "maps")
def _prod(x: Tensor, axes: Sizes, *, keepdim: bool, reduce_all: bool = False) -> Tensor:
    return paddle.prod(x, None if reduce_all else axes, keepdim).astype(x.dtype)


@operation("logsumexp")
def _logsumexp(x: Tensor, *, axis: list[int], keepdim: bool, reduce_all: bool = False) -> Tensor:
    return paddle.logsumexp(x, None if reduce_all else axis, keepdim)


@operation("frobenius_norm")
def _frobenius_norm(x: Tensor, axes: Sizes, *, keep_dim: bool, reduce_all: bool = False) -> Tensor:
    return paddle.linalg.vector_norm(x, 2, None if reduce_all else list(axes), keep_dim)


@operation("p_norm")
def _p_norm(x: Tensor, *, porder: float, axis: int, keepdim: bool, asvector: bool) -> Tensor:
    return paddle.linalg.vector_norm(x, porder, None if asvector else axis, keepdim)


def _position(
    function: Any, x: Tensor, axis: Size, *, keepdims: bool, flatten: bool, dtype: DType
) -> Tensor:
    return function(x, None if flatten else axis, keepdims, dtype)


def _middle(function: Any, x: Tensor, *, axis: list[int], keepdim: bool, mode: str = "avg") -> Any:
    return function(x, axis[0] if len(axis) == 1 else axis or None, keepdim, mode)


operation("argmax")(functools.partial(_position, paddle.argmax))
operation("argmin")(functools.partial(_position, paddle.argmin))
operation("median")(functools.partial(_middle, paddle.median))
operation("nanmedian")(functools.partial(_middle, paddle.nanmedian))


def _scan(
    scan: Callable[..., Tensor], x: Tensor, axis: int, start: float, exclusive: bool, reverse: bool
) -> Tensor:
    result = scan(x.flip(axis) if reverse else x, axis)
    if exclusive:
        first = paddle.full_like(paddle.slice(result, [axis], [0], [1]), start)
        result = paddle.slice(paddle.concat([first, result], axis), [axis], [0], [-1])
    return (result.flip(axis) if reverse else result).astype(x.dtype)


@operation("cumsum")
def _cumsum(x: Tensor, axis: Size, *, flatten: bool, exclusive: bool, reverse: bool) -> Tensor:
    return _scan(paddle.cumsum, x.flatten() if flatten else x, axis, 0, exclusive, reverse)


@operation("logcumsumexp")
def _logcumsumexp(x: Tensor, *, axis: int, flatten: bool, exclusive: bool, reverse: bool) -> Tensor:
    x = x.flatten() if flatten else x
    return _scan(paddle.logcumsumexp, x, axis, -float("inf"), exclusive, reverse)


@operation("cumprod")
def _cumprod(x: Tensor, *, dim: int, exclusive: bool = False, reverse: bool = False) -> Tensor:
    return _scan(paddle.cumprod, x, dim, 1, exclusive, reverse)


@operation("argsort")
def _argsort(x: Tensor, *, axis: int, descending: bool) -> tuple[Tensor, Tensor]:
    order = paddle.argsort(x, axis, descending, stable=True)
    return paddle.take_along_axis(x, order, axis, broadcast=False) if x.ndim else x, order


@operation("unique")
def _unique(x: Tensor, *, axis: list[int], dtype: DType) -> tuple[Tensor, ...]:
    return tuple(paddle.unique(x, True, True, True, axis[0] if axis else None, dtype))


@operation("unique_consecutive")
def _unique_consecutive(x: Tensor, *, axis: list[int], dtype: DType) -> tuple[Tensor, ...]:
    return tuple(paddle.unique_consecutive(x, True, True, axis[0] if axis else None, dtype))


@operation("histogram")
def _histogram(
    x: Tensor, weight: Tensor | None, *, bins: int, min: float, max: float, density: bool = False
) -> Tensor:
    return paddle.histogram(x, bins, min, max, weight, density)
