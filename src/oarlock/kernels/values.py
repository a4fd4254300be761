"""Tensors during lowering: an expression, and the loop nest that it ranges over."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from oarlock.core import dtypes, memory, strides
from oarlock.core.dtypes import DType
from oarlock.core.sizes import Shape
from oarlock.kernels.expr import Access, Buffer, Expr, NotFusable, reshaper
from oarlock.primitives import views, windows


class Value(NamedTuple):
    """Its methods rearrange it by changing the strides in the expression's leaves."""

    shape: Shape
    expr: Expr

    @property
    def access(self) -> Access:
        """Of a plain load."""
        assert self.expr.op == "load" and self.expr.access
        return self.expr.access

    @property
    def buffer(self) -> Buffer:
        assert self.access.buffer
        return self.access.buffer

    def is_dense(self) -> bool:
        """Whether this load reads each element of its buffer once, in some order of axes."""
        flat = self.permuted(self.order())
        in_order = flat.access == Access(self.buffer, 0, strides.contiguous(flat.shape))
        return in_order and math.prod(self.shape) == math.prod(self.buffer.shape)

    def streams(self) -> list[Access]:
        """The reads of memory that vary along every axis."""
        found = dict.fromkeys(expr.access for expr in self.expr.walk() if expr.op == "load")
        return [a for a in found if a and a.strides.count(0) == self.shape.count(1)]

    def _layouts(self) -> Iterator[strides.Strides]:
        """The strides of its streams and gathers. A gather's step stands for its index's axes."""
        yield from (access.strides for access in self.streams())
        for expr in self.expr.walk():
            if expr.op == "gather" and expr.access:
                index, step = expr.args
                leaves = [leaf.access.strides for leaf in index.walk() if leaf.access]
                steps = tuple(
                    own or (step.attr if any(leaf[axis] for leaf in leaves) else 0)
                    for axis, own in enumerate(expr.access.strides)
                )
                if steps.count(0) == self.shape.count(1):
                    yield steps

    def order(self) -> list[int]:
        """The axes, outermost first, as the memory that it reads has them.

        An unusual order wins over the usual one, so channels-last lasts from layer to layer.
        """
        axes = [axis for axis, size in enumerate(self.shape) if size > 1]
        for steps in self._layouts() if len(axes) > 1 else ():
            ordered = sorted(axes, key=lambda axis: -abs(steps[axis]))
            if ordered != axes:
                return [axis for axis in range(len(self.shape)) if axis not in axes] + ordered
        return list(range(len(self.shape)))

    def restrided(self, shape: Shape, layout: Callable[..., Any], /, **params: Any) -> Value:
        """Through the `layout` rule of a view."""

        def move(access: Access) -> Access:
            moved = layout(self.shape, access.strides, **params)
            if moved is None:
                raise NotFusable
            steps = tuple([0 if size == 1 else step for size, step in zip(shape, moved[1])])
            return Access(access.buffer, access.offset + moved[0], steps)

        return Value(shape, self.expr.moved(move))

    def arranged(self, axes: Sequence[int | None], shape: Shape | None = None) -> Value:
        """Axis i is the old axis `axes[i]`, or with None a new one along which nothing changes."""
        shape = shape or tuple([1 if axis is None else self.shape[axis] for axis in axes])
        return self.restrided(
            shape, lambda _, steps: (0, [0 if axis is None else steps[axis] for axis in axes])
        )

    def permuted(self, order: Sequence[int]) -> Value:
        return self if list(order) == sorted(order) else self.arranged(order)

    def unpermuted(self, order: Sequence[int]) -> Value:
        return self.permuted(sorted(range(len(order)), key=order.__getitem__))

    def reshaped(self, shape: Sequence[int]) -> Value:
        """Raises NotFusable if strides cannot do it. Splitting axes always works."""
        return Value(tuple(shape), self.expr.moved(reshaper(self.shape, tuple(shape))))

    def split(self, axis: int, outer: int) -> Value:
        shape = self.shape
        return self.reshaped((*shape[:axis], outer, shape[axis] // outer, *shape[axis + 1 :]))

    def sliced(self, key: views.Key) -> Value:
        return self.restrided(views.slice_shape(self.shape, key), views.slice_layout, key=key)

    def narrowed(self, axis: int, start: int, stop: int | None, step: int = 1) -> Value:
        return self.sliced((*[views.WHOLE] * axis, (start, stop, step)))

    def windows(self, lengths: Sequence[int], steps: Sequence[int], gaps: Sequence[int]) -> Value:
        geometry = {"lengths": tuple(lengths), "strides": tuple(steps), "dilations": tuple(gaps)}
        shape = windows.windows_shape(self.shape, **geometry)
        return self.restrided(shape, windows.windows_layout, **geometry)

    def cast(self, dtype: DType) -> Value:
        return Value(self.shape, self.expr.cast(dtype))


def load(buffer: Buffer, access: Access | None = None) -> Value:
    expr = Expr("load", dtypes.of(buffer.dtype), access=access or buffer.whole())
    return Value(buffer.shape, expr)


def allocate(shape: Shape, dtype: DType, order: Sequence[int], joined: bool = False) -> Value:
    """A load of a new buffer, whose memory has the axes in `order`."""
    buffer = Buffer(tuple([shape[axis] for axis in order]), dtype.numpy, joined)
    return load(buffer).unpermuted(order)


def constant(array: np.ndarray) -> Buffer:
    whole = array if array.flags.c_contiguous else memory.copy(array)
    return Buffer(whole.shape, whole.dtype, array=whole, forms={})


def is_constant(value: Value) -> bool:
    return value.expr.op == "load" and value.buffer.array is not None


def derived(
    access: Access, shape: Sequence[int], function: Callable[..., np.ndarray], *arguments: Any
) -> Buffer:
    """The constant `function(elements, *arguments)`, made once for all plans."""
    source, offset, steps = access
    assert source and source.array is not None and source.forms is not None
    layout = int(offset), tuple(map(int, shape)), tuple(map(int, steps))
    if (key := (layout, function, arguments)) not in source.forms:
        elements = memory.strided(source.array, (layout[1], layout[0], layout[2]))
        source.forms[key] = constant(function(elements, *arguments))
    return source.forms[key]
