"""Max pooling over windows at pseudo-random places (Graham, "Fractional Max-Pooling")."""

from __future__ import annotations

from typing import Any

from oarlock.core import dtypes, sizes
from oarlock.core.fusion import fused
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, indexing, maps, random
from oarlock.primitives.arithmetic import minimum
from paddle._operator import operator
from paddle.nn.functional._operands import as_floats
from paddle.nn.functional._pools import Adaptive, OutputSize, greatest_of, window_counts
from paddle.nn.functional.conv import FORMATS, Size, image_shape, per_axis


def _longest(size: int, count: int, length: int | None) -> int:
    if count < 1 or count + (length or 1) - 1 > size:
        raise ValueError(f"{count} windows of {length or 1} do not fit an axis of size {size}")
    return length or size // count + 2  # one for the remainder, and one for rounding


def _bounds(u: Tensor, size: Any, count: Any, length: int | None) -> tuple[Tensor, Tensor, Any]:
    """Windows of one `length`, or with None windows that tile the axis. It is all in float32."""

    def real(value: Any) -> Tensor:
        return creation.constant(value, dtypes.float32)

    def edge(number: Tensor) -> Tensor:
        place = (maps.cast(number, dtypes.float32) + u) * step
        return maps.cast(place, dtypes.int64) - maps.cast(u * step, dtypes.int64)

    longest, numbers = (
        sizes.deferred(_longest, size, count, length),
        indexing.positions((count, 1), 0),
    )
    if length:
        step = real(size - length) / real(sizes.deferred(max, count - 1, 1))
        starts = minimum(edge(numbers), size - length)
        return starts, starts + length, longest
    step, base = real(size) / real(count), size // count
    u = u * minimum(real(base + 2) / step - 1, real(size + 1 - base) / step - real(count - 1))
    return minimum(edge(numbers), size - 1), minimum(edge(numbers + 1), size), longest


@fused
def _maximum(x: Tensor, u: Tensor, counts: Shape, lengths: Shape, return_mask: bool) -> Any:
    how = Adaptive(counts, lambda axis, size: _bounds(u, size, counts[axis], lengths[axis]))
    return greatest_of(x, how, False, return_mask)


def _fractional(
    x: Tensor, rank: int, output_size: Any, kernel_size: Any, random_u: Any, return_mask: bool
) -> Any:
    counts = window_counts(image_shape(x, rank, FORMATS[rank][0])[0][2:], output_size)
    lengths = (None,) * rank if kernel_size is None else per_axis(kernel_size, rank, "kernel_size")
    if random_u is None:
        u = random.uniform((), dtypes.float32)
    elif 0 < random_u < 1:
        u = creation.constant(float(random_u), dtypes.float32)
    else:
        raise ValueError(f"random_u must lie between 0 and 1, got {random_u}")
    return _maximum(as_floats(x), u, counts, lengths, bool(return_mask))


@operator(method=False, aliases={"return_indices": "return_mask"})
def fractional_max_pool2d(
    x: Tensor,
    output_size: OutputSize,
    kernel_size: Size | None = None,
    random_u: float | None = None,
    return_mask: bool = False,
    name: str | None = None,
) -> Any:
    """`max_pool2d` over `output_size` windows, whose places follow from one random number.

    They tile the image, or with a `kernel_size` they may overlap. `random_u` fixes the number.
    """
    return _fractional(x, 2, output_size, kernel_size, random_u, return_mask)


@operator(method=False, aliases={"return_indices": "return_mask"})
def fractional_max_pool3d(
    x: Tensor,
    output_size: OutputSize,
    kernel_size: Size | None = None,
    random_u: float | None = None,
    return_mask: bool = False,
    name: str | None = None,
) -> Any:
    """`fractional_max_pool2d` over depth, height and width."""
    return _fractional(x, 3, output_size, kernel_size, random_u, return_mask)
