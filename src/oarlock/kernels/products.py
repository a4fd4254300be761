"""Sums of products over any axes: matrix products and convolutions are all of this one kind."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from oarlock.core import tracked
from oarlock.core.dtypes import DType
from oarlock.kernels.expr import Access
from oarlock.kernels.steps import Steps, Store
from oarlock.kernels.values import Value, allocate
from oarlock.primitives.reductions import kept_shape

Axis = tuple[int, int, int, int]
"""An extent, and the strides of A, B and C along it."""

_SMALL_RESULT = 1 << 17  # with fewer elements, threads share out a long sum instead
_SHORTEST_PART = 256
_SHORTEST_RUN = 32


class Window(NamedTuple):
    """The geometry of a depthwise convolution. Strides count elements; channels are consecutive."""

    height: Any  # of the input
    width: Any
    rows: Any  # of the result
    columns: Any
    taps_y: Any
    taps_x: Any
    step_y: Any
    step_x: Any
    gap_y: Any  # the dilation
    gap_x: Any
    pad_y: Any  # before the first row
    pad_x: Any
    in_image: Any
    in_y: Any
    in_x: Any
    weight_y: Any
    weight_x: Any
    out_image: Any
    out_y: Any
    out_x: Any


@dataclass
class Product:
    """C[batch, row, column] = the sum over depth of A[batch, row, depth] * B[batch, depth, column].

    Batch, rows and depth may each be several axes, outermost first. C's columns are consecutive.
    Without rows it is one vector times a matrix, with one axis of depth and no batch.
    With several `parts`, each sums a share of the depth into a C of its own, `part_stride` apart.
    With a `window`, A varies along the columns too, and only the window says how to read A and B.
    """

    dtype: DType
    a: Access
    b: Access
    c: Access
    batch: list[Axis]
    rows: list[Axis]
    columns: Axis
    depth: list[Axis]
    parts: int = 1
    part_stride: int = 0
    packed: bool = False  # whether B lies as the back end packs it
    window: Window | None = None

    def fills_rows_in_order(self) -> bool:
        """Whether C is a whole buffer, in which row r of batch b is row `b * rows + r`."""
        assert self.c.buffer
        axes = _collapsed((n, 0, 0, c) for n, _, _, c in (*self.batch, *self.rows, self.columns))
        return not self.c.buffer.joined and axes == [(math.prod(self.c.buffer.shape), 0, 0, 1)]


def extent(axes: Iterable[Axis]) -> int:
    return math.prod(axis[0] for axis in axes)


def _collapsed(axes: Iterable[Axis]) -> list[Axis]:
    result: list[Axis] = []
    for size, a, b, c in axes:
        if result and result[-1][1:] == (a * size, b * size, c * size):
            size *= result.pop()[0]
        result.append((size, a, b, c))
    return result


def _as_product(a: Value, b: Value, target: Value) -> Product | None:
    """None unless one of the product kernels suits it."""
    steps = (value.access.strides for value in (a, b, target))
    axes: list[Axis] = [axis for axis in zip(a.shape, *steps) if axis[0] > 1]
    kept = sorted((axis for axis in axes if axis[3]), key=lambda axis: -axis[3])
    if not kept or kept[-1][3] != 1 or all(kept[-1][1:3]):
        return None
    if kept[-1][1]:
        return _as_product(b, a, target)
    *kept, columns = _collapsed(kept)
    rows, batch = ([axis for axis in kept if bool(axis[2]) == shared] for shared in (False, True))
    depth = _collapsed(sorted((axis for axis in axes if not axis[3]), key=lambda a: -abs(a[1])))
    if (columns[0] < 4 and batch) or not (rows or (not batch and _streams(columns, depth))):
        return None
    ends = a.access, b.access, target.access
    return Product(a.expr.dtype, *ends, batch, _collapsed(rows), columns, depth)


def _streams(columns: Axis, depth: list[Axis]) -> bool:
    """Whether a vector times a matrix reads long runs of memory, for enough results."""
    if len(depth) != 1 or min(columns[0], depth[0][0]) < _SHORTEST_RUN:
        return False
    return columns[2] == 1 or depth[0][1:3] == (1, 1)


def _count_parts(depth: int, size: int, batch: int) -> int:
    """Into how many parts a sum is split, for a result of `size` elements."""
    parts = min(depth // _SHORTEST_PART, 4 * _SMALL_RESULT // size, 32)
    return 1 if parts < 4 or batch >= 16 else 1 << parts.bit_length() - 1


def contract(
    steps: Steps, a: Value, b: Value, axes: Sequence[int], target: Value | None = None
) -> Value:
    """The sum of `a * b` over `axes`, which stay in at size 1. Both are loads of one shape.

    It goes into the load `target`, if there is one. Otherwise a sum over several axes has the rest
    in this order in memory.
    """
    kept, dtype, given = kept_shape(a.shape, tuple(axes)), a.expr.dtype, target
    target = target or allocate(kept, dtype, range(len(kept)))
    product = _as_product(a, b, target)
    if product is None:
        terms = Value(a.shape, a.expr.call("mul", b.expr))
        if given is None and len(axes) == 1 and axes[0] == terms.order()[-1]:
            return steps.fold(terms, axes, "add")  # the larger operand runs along the sum
        if given is None:
            return steps.fold_in_order(terms, axes, "add")
        combine = "add" if kept != a.shape else None
        steps.items.append(Store(a.shape, target.access, terms.expr, combine))
        return target
    steps.items.append(product)
    if steps.for_gpu:
        return target
    size = math.prod(kept)
    parts = tracked.call(_count_parts, extent(product.depth), size, extent(product.batch))
    if given or parts == 1 or (not product.rows and product.columns[2] != 1 and size >= 1024):
        return target
    product.parts, product.part_stride = parts, size
    partial = allocate((product.parts, *kept), dtype, range(len(kept) + 1))
    product.c = partial.access
    return steps.fold_in_order(partial, [0], "add").sliced((0,))


def matmul(steps: Steps, a: Value, b: Value, shape: Sequence[int]) -> Value:
    lead, (rows, depth), columns = len(shape) - 2, a.shape[-2:], shape[-1]
    space = (*shape[:-2], rows, depth, columns)

    def spread(value: Value, missing: int) -> Value:
        axes: list[int | None] = [*[None] * (len(shape) - len(value.shape))]
        axes += range(len(value.shape))
        axes.insert(missing, None)
        return value.arranged(axes, space)

    return contract(steps, spread(a, lead + 2), spread(b, lead), [lead + 1]).reshaped(shape)
