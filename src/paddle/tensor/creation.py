"""Making tensors."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oarlock.core import dtypes, memory, promotion, sizes
from oarlock.core.dtypes import DType
from oarlock.core.errors import ArgumentError
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, indexing, maps, operators, views, writes
from paddle._arguments import (
    DTypeLike,
    IntLike,
    ShapeLike,
    as_dtype,
    as_operand,
    as_shape,
    as_size,
    as_tensors,
)
from paddle._operator import export, inplace, operator
from paddle.device import as_place

# In a list, NumPy's numbers of these types count as Python's.
_AS_PYTHON_NUMBERS = set(map(np.dtype, ("i4", "f2", "f4", "f8", "c8", "c16")))


def _holds_tensor(data: Any) -> bool:
    """Whether the first or last number of a nested list is a Tensor."""
    if isinstance(data, (list, tuple)):
        return bool(data) and (_holds_tensor(data[0]) or _holds_tensor(data[-1]))
    return isinstance(data, Tensor)


def _stacked(data: Any) -> Tensor:
    if not _holds_tensor(data) or isinstance(data, Tensor):
        return data if isinstance(data, Tensor) else to_tensor(data)
    parts = [_stacked(item) for item in data]
    dtype = parts[0].dtype
    for part in parts:
        dtype = promotion.join(dtype, part.dtype)
    return views.concat([views.basic_index(maps.cast(part, dtype), (None,)) for part in parts], 0)


def _to_array(data: Any, dtype: DType | None) -> np.ndarray:
    from_numpy = isinstance(data, (np.ndarray, np.generic))
    if not (from_numpy or isinstance(data, (*maps.SCALARS, list, tuple, range))):
        if not hasattr(data, "__array__"):
            raise TypeError(f"to_tensor: cannot make a tensor from {type(data).__name__}")
        from_numpy = True
    array = np.asarray(data)
    if array.dtype.kind in "OSUMm":
        raise ValueError(
            f"to_tensor: the data must be numbers of 64 bits at most, got {array.dtype}"
        )
    if dtype in (None, dtypes.bfloat16):
        array = operators.import_array(array)
    if dtype is None and not from_numpy and array.dtype in _AS_PYTHON_NUMBERS:
        dtype = promotion.of_scalar(array.dtype.type(0))
    if dtype is not None and dtype.numpy != array.dtype:
        memory.check_allocation(array.shape, dtype.numpy)
        return creation.convert_array(array, dtype)
    try:
        dtypes.of(array.dtype)
    except TypeError as error:
        raise ArgumentError(f"to_tensor: {error}; give a dtype") from None
    return memory.copy(array)


def to_tensor(
    data: Any, dtype: DTypeLike = None, place: Any = None, stop_gradient: bool = True
) -> Tensor:
    """A new tensor with a copy of `data`, and no link to its gradient.

    Python floats get the default dtype; NumPy data keeps its own, and uint16 is read as bfloat16.
    """
    as_place(place)
    wanted = None if dtype is None else dtypes.convert(dtype)
    if _holds_tensor(data):
        with using(state.graph, grad=False):
            stacked = _stacked(data)
            result = maps.copy(maps.cast(stacked, wanted or stacked.dtype))
    else:
        result = creation.from_array(_to_array(data, wanted))
    result.stop_gradient = stop_gradient
    return result


def _filled(shape: ShapeLike, value: Any, dtype: DType) -> Tensor:
    if isinstance(value, str):
        value = float(value)
    if isinstance(value, np.ndarray):
        value = to_tensor(value)
    if isinstance(value, Tensor):
        number = views.reshape(maps.cast(views.stop_gradient(value), dtype), ())
        return views.broadcast_to(number, as_shape(shape))
    if not isinstance(value, maps.SCALARS):
        raise TypeError(f"the fill value must be a number or a Tensor, got {type(value).__name__}")
    return creation.full(as_shape(shape), value, dtype)


@operator(method=False)
def full(
    shape: ShapeLike | int,
    fill_value: Any,
    dtype: DTypeLike = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: Any = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A tensor of one value. Without `dtype`, even an integer value gives the default float."""
    natural = {"b": dtypes.bool_, "c": dtypes.complex128}.get(promotion.of_scalar(fill_value).kind)
    shape = [shape] if isinstance(shape, int) else shape
    return _filled(shape, fill_value, as_dtype(dtype, natural))


@operator(method=False)
def fill_constant(
    shape: ShapeLike,
    dtype: DTypeLike,
    value: Any,
    force_cpu: bool = False,
    out: Tensor | None = None,
    place: Any = None,
    name: str | None = None,
) -> Tensor:
    """`full`, with the older order of arguments."""
    as_place(place)
    return _filled(shape, value, as_dtype(dtype))


@operator(method=False)
def full_like(
    x: Tensor,
    fill_value: Any,
    dtype: DTypeLike = None,
    name: str | None = None,
    *,
    device: Any = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A tensor of one value, with the shape of `x` and by default its dtype."""
    return _filled(x._shape, fill_value, as_dtype(dtype, x.dtype))


def _constant_operators(label: str, value: int, what: str) -> tuple[Any, Any]:
    def make(
        shape: ShapeLike,
        dtype: DTypeLike = None,
        name: str | None = None,
        *,
        out: Tensor | None = None,
        device: Any = None,
        requires_grad: bool = False,
        pin_memory: bool = False,
    ) -> Tensor:
        return creation.full(as_shape(shape), value, as_dtype(dtype))

    def make_like(
        x: Tensor,
        dtype: DTypeLike = None,
        name: str | None = None,
        *,
        device: Any = None,
        requires_grad: bool = False,
        pin_memory: bool = False,
    ) -> Tensor:
        return creation.full(x._shape, value, as_dtype(dtype, x.dtype))

    make.__name__ = make.__qualname__ = label
    make_like.__name__ = make_like.__qualname__ = f"{label}_like"
    make.__doc__ = f"A tensor of {what}."
    make_like.__doc__ = f"A tensor of {what}, with the shape of `x` and by default its dtype."
    return operator(method=False, varargs="shape")(make), operator(method=False)(make_like)


zeros, zeros_like = _constant_operators("zeros", 0, "zeros")
ones, ones_like = _constant_operators("ones", 1, "ones")
empty, empty_like = _constant_operators("empty", 0, "unspecified values")


def _range_length(start: Any, end: Any, step: Any) -> int:
    if step == 0 or not all(map(math.isfinite, (start, end, step))):
        raise ValueError(f"cannot count from {start} to {end} in steps of {step}")
    if all(isinstance(value, int) for value in (start, end, step)):
        return len(range(start, end, step))
    return max(0, math.ceil((end - start) / step))


def _as_number(value: Any) -> Any:
    if not isinstance(value, Tensor):
        return value.item() if isinstance(value, np.generic) else value
    return as_size(value) if value.dtype.kind in "iu" else value.item()


@operator(method=False)
def arange(
    start: Any = 0,
    end: Any = None,
    step: Any = 1,
    dtype: DTypeLike = None,
    *,
    out: Tensor | None = None,
    device: Any = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
    name: str | None = None,
) -> Tensor:
    """From `start` up to but without `end`. By default int64 if all three are integers."""
    numbers = [
        _as_number(value) for value in ((0, start, step) if end is None else (start, end, step))
    ]
    whole = not any(isinstance(number, float) for number in numbers)
    exact = dtypes.int64 if whole else dtypes.float64
    steps = maps.cast(creation.iota(sizes.deferred(_range_length, *numbers)), exact)
    values = steps * creation.constant(numbers[2], exact) + creation.constant(numbers[0], exact)
    return maps.cast(values, as_dtype(dtype, dtypes.int64 if whole else None))


@operator(method=False, aliases={"end": "stop", "steps": "num"})
def linspace(
    start: Any,
    stop: Any,
    num: IntLike,
    dtype: DTypeLike = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """`num` evenly spaced values, both ends included."""
    count = as_size(num)
    first, last = (views.reshape(as_operand(end, dtypes.float64), ()) for end in (start, stop))
    steps = maps.cast(creation.iota(count), dtypes.float64)
    gaps = arithmetic.maximum(creation.constant(count, dtypes.float64) - 1, 1)
    values = arithmetic.where(steps == gaps, last, first + steps * ((last - first) / gaps))
    return maps.cast(values, as_dtype(dtype))


@operator(method=False, aliases={"n": "num_rows", "m": "num_columns"})
def eye(
    num_rows: IntLike,
    num_columns: IntLike | None = None,
    dtype: DTypeLike = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: Any = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A matrix with ones on its diagonal and zeros elsewhere."""
    shape = as_shape([num_rows, num_rows if num_columns is None else num_columns])
    if any(type(size) is int and size < 0 for size in shape):
        raise ArgumentError(f"the numbers of rows and columns must not be negative, got {shape}")
    return maps.cast(indexing.positions(shape, 0) == indexing.positions(shape, 1), as_dtype(dtype))


def _triangle(x: Tensor, keep: Any, diagonal: IntLike) -> Tensor:
    if x.ndim < 2:
        raise ValueError(f"needs at least two axes, got shape {list(x._shape)}")
    rows, columns = (indexing.positions(x._shape[-2:], axis) for axis in (0, 1))
    return arithmetic.where(keep(columns, rows + as_size(diagonal)), x, False)


@operator
def tril(
    x: Tensor, diagonal: int = 0, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """`x` with zeros above the given diagonal of its last two axes."""
    return _triangle(x, arithmetic.less_equal, diagonal)


@operator
def triu(
    x: Tensor, diagonal: int = 0, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """`x` with zeros below the given diagonal of its last two axes."""
    return _triangle(x, arithmetic.greater_equal, diagonal)


tril_ = inplace(tril)
triu_ = inplace(triu)


def _diagonal_matrix(vector: Tensor, offset: int, padding: Any) -> Tensor:
    length, row, column = vector._shape[0], max(-offset, 0), max(offset, 0)
    side = length + abs(offset)
    key = (row * side + column, (row + length - 1) * side + column + length, side + 1)
    flat = creation.full((side * side,), padding, vector.dtype)
    if length != 0:
        flat = views.put_slice(flat, (key,), vector)
    return views.reshape(flat, (side, side))


@operator(aliases={"diagonal": "offset"})
def diag(x: Tensor, offset: int = 0, padding_value: float = 0, name: str | None = None) -> Tensor:
    """A matrix with the vector `x` on a diagonal, or a copy of a diagonal of the matrix `x`."""
    if x.ndim == 2:
        return maps.copy(x.diagonal(offset))
    if x.ndim > 2:
        raise ValueError(f"needs a vector or a matrix, got shape {list(x._shape)}")
    return _diagonal_matrix(views.flatten(x), as_size(offset), padding_value)


@operator
def diagflat(x: Tensor, offset: int = 0, name: str | None = None) -> Tensor:
    """A square matrix with all the elements of `x` on a diagonal."""
    return _diagonal_matrix(views.flatten(x), as_size(offset), 0)


@operator(method=False)
def meshgrid(*args: Any, **kwargs: Any) -> list[Tensor]:
    """A grid of coordinates for each vector. `indexing="xy"` swaps the first two axes."""
    order = kwargs.pop("indexing", None) or "ij"
    if unknown := kwargs.keys() - {"name"}:
        raise TypeError(f"unknown arguments {sorted(unknown)}")
    if order not in ("ij", "xy"):
        raise ValueError(f"indexing must be 'ij' or 'xy', got {order!r}")
    vectors = as_tensors(args[0] if len(args) == 1 and not isinstance(args[0], Tensor) else args)
    if any(vector.ndim > 1 or vector.dtype is not vectors[0].dtype for vector in vectors):
        given = ", ".join(f"{vector.dtype.label}{list(vector._shape)}" for vector in vectors)
        raise ValueError(f"needs vectors or scalars of one dtype, got {given}")
    axes = list(range(len(vectors)))
    if order == "xy":
        axes[:2] = reversed(axes[:2])
    shape = [math.prod(vectors[axis]._shape) for axis in axes]
    grids = []
    for vector, axis in zip(vectors, axes):
        if later := len(axes) - axis - 1:
            vector = views.reshape(vector, (shape[axis], *[1] * later))
        grids.append(views.broadcast_to(vector, shape))
    return grids


@operator(method=False)
def assign(x: Any, output: Tensor | None = None) -> Tensor:
    """A copy of `x`, in `output` if that is given.

    Unlike in `to_tensor`, a number becomes a vector, and Python's floats stay float64.
    """
    if isinstance(x, (int, float, np.generic, list, tuple)) and not _holds_tensor(x):
        x = np.atleast_1d(x)
    result = maps.copy(x) if isinstance(x, Tensor) else to_tensor(x)
    if output is None:
        return result
    with using(state.graph, state.grad and (result._node is not None or not output.is_leaf)):
        writes.store(output, result)
    return output


@operator
def clone(x: Tensor, name: str | None = None) -> Tensor:
    """A copy through which gradients flow."""
    return maps.copy(x)


@operator(method=False)
def complex(
    real: Tensor, imag: Tensor, name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """`real + imag * 1j`."""
    return arithmetic.make_complex(real, imag)


export(globals())
