"""Arithmetic on strides, counted in elements. An axis of size 1 has stride 0."""

from __future__ import annotations

from oarlock.core.sizes import Shape

Strides = tuple[int, ...]


def contiguous(shape: Shape) -> Strides:
    strides, step = [], 1
    for size in reversed(shape):
        strides.append(0 if size == 1 else step)
        step *= size
    return tuple(reversed(strides))


def reshaped(shape: Shape, strides: Strides, new_shape: Shape) -> Strides | None:
    """Strides that visit the same elements in the same order in `new_shape`, if there are any."""
    if shape == new_shape:
        return strides
    if 0 in shape:
        return contiguous(new_shape)
    runs: list[tuple[int, int]] = []  # (size, stride) of each stretch of evenly spaced elements
    for size, stride in zip(shape, strides):
        if size != 1:
            if runs and runs[-1][1] == size * stride:
                size *= runs.pop()[0]
            runs.append((size, stride))
    result, left, step = [], 1, 0
    for size in reversed(new_shape):
        if size != 1 and left == 1:
            left, step = runs.pop()
        if left % size:
            return None
        result.append(0 if size == 1 else step)
        left, step = left // size, step * size
    return tuple(reversed(result))
