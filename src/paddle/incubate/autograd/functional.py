"""Products with the Jacobian of a function, and its whole Jacobian and Hessian."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import paddle
from oarlock.core import sizes
from oarlock.core.errors import PreconditionError
from oarlock.core.tensor import Tensor
from paddle.autograd import enable_grad
from paddle.autograd.autograd import LazyMatrix, gradients, joined
from paddle.autograd.backward_mode import Tensors, listed


def _evaluated(name: str, func: Callable[..., Any], xs: Tensors) -> tuple[list[Tensor], Any]:
    """A copy of each input, at which a derivative is a partial one, and the function of those."""
    if not callable(func):
        raise TypeError(f"{name}: func must be callable, got {type(func).__name__}")
    inputs = [x.clone() for x in listed(name, xs)]
    for x in inputs:
        x.stop_gradient = False
    return inputs, func(*inputs)


def _vectors(name: str, v: Tensors | None, like: list[Tensor]) -> list[Tensor]:
    if v is None:
        return [paddle.ones_like(x) for x in like]
    vectors = listed(name, v)
    if len(vectors) != len(like) or any(
        sizes.shapes_differ(a._shape, b._shape) for a, b in zip(vectors, like)
    ):
        got, wanted = ([list(x.shape) for x in tensors] for tensors in (vectors, like))
        raise PreconditionError(f"{name}: v must have the shapes {wanted}, got {got}")
    return vectors


def _shaped_as(model: Any, tensors: list[Tensor]) -> Any:
    return tuple(tensors) if isinstance(model, Sequence) else tensors[0]


@enable_grad()
def vjp(func: Callable[..., Any], xs: Tensors, v: Tensors | None = None) -> tuple[Any, Any]:
    """`func(*xs)`, and the gradient for `xs` of its results weighted by `v`, by default ones."""
    inputs, results = _evaluated("vjp", func, xs)
    ys = listed("vjp", results)
    return results, _shaped_as(xs, gradients(ys, inputs, _vectors("vjp", v, ys)))


@enable_grad()
def jvp(func: Callable[..., Any], xs: Tensors, v: Tensors | None = None) -> tuple[Any, Any]:
    """`func(*xs)`, and its derivative in the direction `v`, by default ones."""
    inputs, results = _evaluated("jvp", func, xs)
    ys = listed("jvp", results)
    # The gradient is linear in the weights, and its own gradient for them is the Jacobian.
    weights = [paddle.zeros_like(y) for y in ys]
    for weight in weights:
        weight.stop_gradient = False
    found = gradients(gradients(ys, inputs, weights), weights, _vectors("jvp", v, inputs))
    return results, _shaped_as(results, found)


class Jacobian(LazyMatrix):
    """The derivatives of all the elements of `func(*xs)` by all those of `xs`, as one matrix.

    Indexing computes the rows asked for, once. With `is_batched` each sample has its own matrix.
    """

    @enable_grad()
    def __init__(self, func: Callable[..., Any], xs: Tensors, is_batched: bool = False) -> None:
        name, batched = type(self).__name__, bool(is_batched)
        inputs, results = _evaluated(name, func, xs)
        ys = listed(name, results)
        batches = {tuple(x.shape[:batched]) for x in (*inputs, *ys)}
        if batched and (len(batches) > 1 or () in batches):
            shapes = [list(x.shape) for x in (*inputs, *ys)]
            raise ValueError(f"{name}: inputs and results must share a batch, got shapes {shapes}")
        ys = self._differentiated(ys, inputs, batched)
        rows, columns = (sum(math.prod(x.shape[batched:]) for x in part) for part in (ys, inputs))
        super().__init__(ys, inputs, batched, [rows], [columns])
        self.shape = tuple(self.shape)

    def _differentiated(self, ys: list[Tensor], xs: list[Tensor], batched: bool) -> list[Tensor]:
        return ys


class Hessian(Jacobian):
    """The second derivatives of a function that gives one number, or one for each sample."""

    def _differentiated(self, ys: list[Tensor], xs: list[Tensor], batched: bool) -> list[Tensor]:
        if joined(ys, batched).shape[-1] != 1:
            shapes = [list(y.shape) for y in ys]
            each = " for each sample" * batched
            raise PreconditionError(f"Hessian: func must give one number{each}, got {shapes}")
        return gradients(ys, xs)
