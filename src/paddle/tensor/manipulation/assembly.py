"""NumPy's ways to build a tensor from parts, and to take it apart."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

from oarlock.core import errors, sizes
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, indexing, maps, subsets, views, windows
from paddle._arguments import as_ints, as_shape, as_tensors
from paddle._operator import export, operator
from paddle.tensor.creation import to_tensor
from paddle.tensor.manipulation._axes import INTEGERS, axes_key, existing_axis
from paddle.tensor.manipulation.joining import cut


def _at_least(value: Any, ndim: int) -> Tensor:
    x = value if isinstance(value, Tensor) else to_tensor(value)
    if x.ndim >= ndim:
        return x
    shape = (1,) * (min(ndim, 2) - x.ndim) + x._shape
    return views.reshape(x, (*shape, 1) if ndim == 3 else shape)


def _each_at_least(inputs: Any, ndim: int) -> Any:
    listed = len(inputs) == 1 and isinstance(inputs[0], (list, tuple))
    if listed and any(isinstance(item, Tensor) for item in inputs[0]):
        inputs = inputs[0]
    results = [_at_least(value, ndim) for value in inputs]
    return results[0] if len(results) == 1 else results


@operator
def atleast_1d(*inputs: Any, name: str | None = None) -> Any:
    """Each input with at least one axis: itself, or a view. Several inputs give a list."""
    return _each_at_least(inputs, 1)


@operator
def atleast_2d(*inputs: Any, name: str | None = None) -> Any:
    """Like `atleast_1d`, with two axes. A vector becomes a row."""
    return _each_at_least(inputs, 2)


@operator
def atleast_3d(*inputs: Any, name: str | None = None) -> Any:
    """Like `atleast_1d`, with three axes. [n] becomes [1, n, 1], and [m, n] becomes [m, n, 1]."""
    return _each_at_least(inputs, 3)


def _parts(values: Any, ndim: int) -> list[Tensor]:
    if not isinstance(values, (list, tuple, Tensor)):
        raise errors.ArgumentError(f"x must be a list of Tensors, got {type(values).__name__}")
    return as_tensors([_at_least(value, ndim) for value in values])


_stacking = operator(method=False, aliases={"tensors": "x"})


@_stacking
def hstack(x: Sequence[Tensor], name: str | None = None) -> Tensor:
    """Tensors joined along axis 1; scalars and vectors along axis 0."""
    parts = _parts(x, 1)
    return views.concat(parts, min(1, parts[0].ndim - 1))


@_stacking
def vstack(x: Sequence[Tensor], name: str | None = None) -> Tensor:
    """Tensors joined along axis 0, with scalars and vectors as rows."""
    return views.concat(_parts(x, 2), 0)


@_stacking
def row_stack(x: Sequence[Tensor], name: str | None = None) -> Tensor:
    """The same as `vstack`."""
    return vstack(x)


@_stacking
def dstack(x: Sequence[Tensor], name: str | None = None) -> Tensor:
    """Tensors joined along axis 2, after `atleast_3d`."""
    return views.concat(_parts(x, 3), 2)


@_stacking
def column_stack(x: Sequence[Tensor], name: str | None = None) -> Tensor:
    """Tensors joined along axis 1, with scalars and vectors as columns."""
    parts = [p if p.ndim > 1 else views.reshape(p, (*p._shape, 1)) for p in _parts(x, 1)]
    return views.concat(parts, 1)


def _of_one_dtype(values: Any, parameter: str) -> list[Tensor]:
    parts = as_tensors(values, parameter)
    if len(labels := {part.dtype.label for part in parts}) > 1:
        raise errors.ArgumentError(f"the tensors must have one dtype, got {sorted(labels)}")
    return parts


@fused
def _block_diag(*blocks: Tensor) -> Tensor:
    widths = [block._shape[1] for block in blocks]
    before = list(itertools.accumulate(widths, initial=0))
    rows = [
        windows.pad(block, [(start, before[-1] - end)])
        for block, start, end in zip(blocks, before, before[1:])
    ]
    return views.concat(rows, 0)


@operator
def block_diag(inputs: Sequence[Tensor], name: str | None = None) -> Tensor:
    """A matrix of zeros with the inputs along its diagonal. A vector counts as a row."""
    parts = _of_one_dtype(inputs, "inputs")
    if any(part.ndim > 2 for part in parts):
        raise ValueError(f"a block has at most two axes, got {[list(p._shape) for p in parts]}")
    return _block_diag(*_parts(parts, 2))


@operator
def broadcast_tensors(input: Sequence[Tensor], name: str | None = None) -> list[Tensor]:
    """Copies of tensors of one dtype, in the shape that they all broadcast to."""
    parts = _of_one_dtype(input, "input")
    shape = sizes.broadcast(*[part._shape for part in parts])
    return [maps.copy(x) if x._shape == shape else views.broadcast_to(x, shape) for x in parts]


@operator(method=False)
def cartesian_prod(x: Sequence[Tensor], name: str | None = None) -> Tensor:
    """A row for each way to take one element of every vector. One vector gives a view of it."""
    parts = _of_one_dtype(x, "x")
    if any(part.ndim != 1 for part in parts):
        raise ValueError(f"needs vectors, got shapes {[list(part._shape) for part in parts]}")
    return _cartesian_prod(*parts) if len(parts) > 1 else views.flatten(parts[0])


def _cartesian_prod(*vectors: Tensor) -> Tensor:
    lengths = [vector._shape[0] for vector in vectors]
    columns = []
    for at, vector in enumerate(vectors):
        shape = math.prod(lengths[:at]), lengths[at], math.prod(lengths[at + 1 :]), 1
        spread = views.broadcast_to(views.reshape(vector, (lengths[at], 1, 1)), shape)
        columns.append(views.reshape(spread, (math.prod(lengths), 1)))
    return views.concat(columns, 1)


@operator
def combinations(
    x: Tensor, r: int = 2, with_replacement: bool = False, name: str | None = None
) -> Tensor:
    """A row for each way to choose `r` elements of a vector, in the order of `itertools`.

    With `r` = 0 the result is an empty vector.
    """
    if x.ndim != 1:
        raise errors.ArgumentError(f"needs a vector, got shape {list(x._shape)}")
    (count,) = as_ints([r])
    if count < 0:
        raise ValueError(f"r must not be negative, got {count}")
    if count == 0:
        return indexing.take(x, creation.iota(0))
    chosen = subsets.choices(size=x._shape[0], count=count, repeats=bool(with_replacement))
    return indexing.take(x, chosen)


def _share(size: int, count: int, index: int) -> int:
    return size // count + (index < size % count)


_splitting = operator(
    aliases=dict.fromkeys(("indices_or_sections", "indices", "sections"), "num_or_indices")
)


@_splitting
def tensor_split(
    x: Tensor, num_or_indices: int | Sequence[int], axis: int = 0, name: str | None = None
) -> list[Tensor]:
    """Copies of that many nearly equal parts, the longer first; or views between the indices."""
    axis = existing_axis(x, axis)
    if isinstance(num_or_indices, (list, tuple)):
        edges = itertools.pairwise([None, *as_shape(num_or_indices), None])
        return [views.basic_index(x, axes_key(x, {axis: (*edge, None)})) for edge in edges]
    if not isinstance(num_or_indices, INTEGERS) or num_or_indices <= 0:
        raise ValueError(f"needs a positive number of parts or a list, got {num_or_indices!r}")
    count = int(num_or_indices)
    lengths = [sizes.deferred(_share, x._shape[axis], count, index) for index in range(count)]
    return [maps.copy(part) for part in cut(x, axis, lengths)]


@_splitting
def hsplit(x: Tensor, num_or_indices: int | Sequence[int], name: str | None = None) -> list[Tensor]:
    """`tensor_split` along axis 1, or a vector along its only axis."""
    return tensor_split(x, num_or_indices, int(x.ndim > 1))


@_splitting
def vsplit(x: Tensor, num_or_indices: int | Sequence[int], name: str | None = None) -> list[Tensor]:
    """`tensor_split` along the first of two or more axes."""
    if x.ndim < 2:
        raise ValueError(f"needs at least two axes, got shape {list(x._shape)}")
    return tensor_split(x, num_or_indices, 0)


@_splitting
def dsplit(x: Tensor, num_or_indices: int | Sequence[int], name: str | None = None) -> list[Tensor]:
    """`tensor_split` along axis 2."""
    return tensor_split(x, num_or_indices, 2)


export(globals())
