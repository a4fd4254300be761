"""Jacobians and Hessians, computed a row at a time as they are indexed."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import paddle
from oarlock.core.errors import ArgumentError
from oarlock.core.tensor import Tensor
from paddle.autograd.backward_mode import Tensors, grad
from paddle.autograd.grad_mode import enable_grad


@enable_grad()
def gradients(ys: Sequence[Tensor], xs: Sequence[Tensor], weights: Any = None) -> list[Tensor]:
    """`grad`, for differentiating again, with zeros where there is no gradient."""
    found = grad([y.clone() for y in ys], xs, weights, create_graph=True, allow_unused=True)
    return [paddle.zeros_like(x) if g is None else g for g, x in zip(found, xs)]


def joined(tensors: Sequence[Tensor], batched: bool) -> Tensor:
    """All their elements along one axis, after the batch's."""
    batch = tensors[0].shape[:batched]
    return paddle.concat([x.reshape([*batch, math.prod(x.shape[batched:])]) for x in tensors], -1)


class LazyMatrix:
    """The derivatives of `ys` by `xs`, as a tensor that computes only the rows that are indexed.

    Its shape is that of a batch, if there is one, then `rows` and `columns`: each a size, or
    empty for a scalar. The samples of a batch are taken to be independent.
    """

    @enable_grad()
    def __init__(
        self,
        ys: Sequence[Tensor],
        xs: Sequence[Tensor],
        batched: bool,
        rows: Sequence[int],
        columns: Sequence[int],
    ) -> None:
        self._batch = list(xs[0].shape[:batched])
        self._ys, self._xs, self._has_rows = joined(ys, batched), xs, bool(rows)
        self._row_shape = [*self._batch, *columns]
        self._rows: dict[int, Tensor] = {}
        self.shape: Any = [*self._batch, *rows, *columns]

    def _row(self, index: int) -> Tensor:
        if index not in self._rows:
            found = gradients([self._ys[..., index]], self._xs)
            self._rows[index] = joined(found, bool(self._batch)).reshape(self._row_shape)
        return self._rows[index]

    @enable_grad()
    def __getitem__(self, indexes: Any) -> Tensor:
        key = list(indexes) if isinstance(indexes, tuple) else [indexes]
        if not self._has_rows:
            return self._row(0)[indexes].clone()
        axis = len(self._batch)
        chosen = range(self.shape[axis])
        if len(key) > axis and all(type(part) in (int, slice) for part in key[: axis + 1]):
            part = key[axis]
            if isinstance(part, slice):
                chosen, key[axis] = chosen[part], slice(None)
            elif -len(chosen) <= part < len(chosen):
                chosen, key[axis] = chosen[part:][:1], 0
            else:
                raise IndexError(f"Jacobian: there is no row {part} among {len(chosen)}")
        if chosen:
            return paddle.stack([self._row(index) for index in chosen], axis)[tuple(key)]
        empty = [*self._batch, 0, *self.shape[axis + 1 :]]
        return paddle.zeros(empty, self._xs[0].dtype)[tuple(key)]


class Jacobian(LazyMatrix):
    """What `jacobian` returns. Arithmetic and a tensor's attributes work on the whole matrix."""

    def __init__(self, ys: Tensor, xs: Tensor, is_batched: bool = False) -> None:
        for name, x in (("xs", xs), ("ys", ys)):
            if not isinstance(x, Tensor):
                raise ArgumentError(f"jacobian: {name} must hold Tensors, got {type(x).__name__}")
            if x.ndim - is_batched not in (0, 1):
                wanted = "1 or 2 axes with a batch" if is_batched else "0 or 1 axes without a batch"
                raise ValueError(f"jacobian: {name} needs {wanted}, got shape {list(x.shape)}")
        if is_batched and ys.shape[0] != xs.shape[0]:
            raise ValueError(f"jacobian: ys has a batch of {ys.shape[0]}, xs of {xs.shape[0]}")
        super().__init__([ys], [xs], is_batched, ys.shape[is_batched:], xs.shape[is_batched:])

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self[...], name)


def _on_whole(function: Callable[[Any, Any], Any]) -> Callable[[Jacobian, Any], Any]:
    return lambda self, other: function(
        self[...], other[...] if isinstance(other, Jacobian) else other
    )


_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul")
for _name in (*_ARITHMETIC, "eq", "ne", "lt", "le", "gt", "ge"):
    setattr(Jacobian, f"__{_name}__", _on_whole(getattr(operator, _name)))


class Hessian(Jacobian):
    """What `hessian` returns."""


def _each(function: Callable[[Any], Any], values: Any) -> Any:
    return tuple(map(function, values)) if isinstance(values, Sequence) else function(values)


def _is_batched(name: str, batch_axis: int | None) -> bool:
    if batch_axis not in (None, 0):
        raise ValueError(f"{name}: batch_axis must be None or 0, got {batch_axis!r}")
    return batch_axis is not None


def jacobian(ys: Tensors, xs: Tensors, batch_axis: int | None = None) -> Any:
    """The derivatives of vectors or scalars `ys` by the `xs` that they were computed from.

    Indexing the result computes the rows asked for, once. For sequences there are tuples, over
    `ys` and then over `xs`. With `batch_axis=0` there is a matrix for each sample.
    """
    batched = _is_batched("jacobian", batch_axis)
    return _each(lambda y: _each(functools.partial(Jacobian, y, is_batched=batched), xs), ys)


@enable_grad()
def hessian(ys: Tensor, xs: Tensors, batch_axis: int | None = None) -> Any:
    """The second derivatives of one number, or of one for each sample, like `jacobian`."""
    batched = _is_batched("hessian", batch_axis)
    if not isinstance(ys, Tensor):
        raise ArgumentError(f"hessian: ys must be a Tensor, got {type(ys).__name__}")
    if math.prod(ys.shape[batched:]) != 1:
        each = " for each sample" * batched
        raise ValueError(f"hessian: ys must have one element{each}, got shape {list(ys.shape)}")

    def blocks(first: Tensor) -> Any:
        (slope,) = gradients([ys], [first])
        return _each(functools.partial(Hessian, slope, is_batched=batched), xs)

    return _each(blocks, xs)
