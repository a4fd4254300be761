"""Convolution in any number of dimensions, and its two gradients.

Images are [batch, channels, *sizes] and weights [out, in / groups, *lengths], whatever their layout
in memory. The three primitives are each other's derivatives.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from oarlock.core import errors, sizes
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import windows
from oarlock.primitives.maps import conj
from oarlock.primitives.windows import Ints, Widths


class Geometry(NamedTuple):
    """`padding` has a pair for each spatial axis, which may hold unknown sizes."""

    strides: Ints
    padding: Widths
    dilations: Ints
    groups: int


def output_shape(image: Shape, weight: Shape, geometry: Any) -> Shape:
    strides, padding, dilations, groups = geometry
    if not len(image) == len(weight) == len(strides) + 2:
        raise ValueError(
            f"needs an input and a weight of {len(strides) + 2} axes, "
            f"got shapes {list(image)} and {list(weight)}"
        )
    if groups < 1 or sizes.differ(image[1], weight[1] * groups):
        raise ValueError(
            f"an input of {image[1]} channels does not fit weight {list(weight)} in {groups} groups"
        )
    if sizes.is_known(weight[0]) and weight[0] % groups:
        raise ValueError(f"{weight[0]} filters do not divide into {groups} groups")
    widths = ((0, 0), (0, 0), *padding)
    padded, _ = windows.padded.infer(_Typed(image, np.dtype(bool)), widths, 0)
    counts = windows.windows_shape(padded, weight[2:], strides, dilations)[2 : len(image)]
    return (image[0], weight[0], *counts)


class _Typed(NamedTuple):
    shape: Shape
    dtype: np.dtype


def _typed(shape: Shape, a: Any, b: Any) -> tuple[Shape, np.dtype]:
    if a.dtype != b.dtype or a.dtype.kind in "biu":
        raise errors.ArgumentError(f"needs floats of one dtype, got {a.dtype} and {b.dtype}")
    return shape, a.dtype


def _check_gradient(g: Any, image: Shape, weight: Shape, geometry: Any) -> None:
    expected = output_shape(image, weight, geometry)
    if sizes.shapes_differ(g.shape, expected):
        raise ValueError(f"weight {list(weight)} needs shape {list(expected)}, got {list(g.shape)}")


def _input_type(g: Any, w: Any, shape: Shape, geometry: Any) -> tuple[Shape, np.dtype]:
    _check_gradient(g, shape, w.shape, geometry)
    return _typed(shape, g, w)


def _weight_type(x: Any, g: Any, shape: Shape, geometry: Any) -> tuple[Shape, np.dtype]:
    _check_gradient(g, x.shape, shape, geometry)
    return _typed(shape, x, g)


def _grouped(array: np.ndarray, axis: int, groups: int) -> np.ndarray:
    shape = array.shape
    return array.reshape(*shape[:axis], groups, shape[axis] // groups, *shape[axis + 1 :])


def _patches(x: np.ndarray, lengths: Ints, geometry: Geometry) -> np.ndarray:
    padded = _grouped(np.pad(x, ((0, 0), (0, 0), *geometry.padding)), 1, geometry.groups)
    return windows.window_view(padded, lengths, geometry.strides, geometry.dilations)


def _einsum(pattern: str, rank: int, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """In `pattern`, P stands for the output's spatial axes and T for the window's."""
    return np.einsum(
        pattern.replace("P", "pqrs"[:rank]).replace("T", "tuvw"[:rank]), a, b, optimize=True
    )


def _convolve(x: np.ndarray, w: np.ndarray, geometry: Any) -> np.ndarray:
    how = Geometry(*geometry)
    result = _einsum(
        "ngcPT,gkcT->ngkP", x.ndim - 2, _patches(x, w.shape[2:], how), _grouped(w, 0, how.groups)
    )
    return result.reshape(output_shape(x.shape, w.shape, how))


def _input_gradient(g: np.ndarray, w: np.ndarray, shape: Shape, geometry: Any) -> np.ndarray:
    strides, padding, dilations, groups = geometry
    parts = _einsum("ngkP,gkcT->ngcPT", g.ndim - 2, _grouped(g, 1, groups), _grouped(w, 0, groups))
    widths = ((0, 0), (0, 0), *padding)
    padded = tuple(size + sum(pair) for size, pair in zip(shape, widths))
    total = windows.fold_array(
        parts.reshape(*shape[:2], *parts.shape[3:]), padded, strides, dilations
    )
    return total[*[slice(*entry) for entry in windows.interior(shape, widths)]].copy()


def _weight_gradient(x: np.ndarray, g: np.ndarray, shape: Shape, geometry: Any) -> np.ndarray:
    how = Geometry(*geometry)
    patches = _patches(x, shape[2:], how)
    return _einsum("ngcPT,ngkP->gkcT", x.ndim - 2, patches, _grouped(g, 1, how.groups)).reshape(
        shape
    )


_forward = Primitive(
    "convolve",
    _convolve,
    lambda x, w, geometry: _typed(output_shape(x.shape, w.shape, geometry), x, w),
    grads=[
        lambda g, y, like, geometry: input_gradient(g, conj(y), like, geometry),
        lambda g, x, like, geometry: weight_gradient(conj(x), g, like, geometry),
    ],
    role="product",
    widen=True,
)
_to_input = Primitive(
    "convolve_input_gradient",
    _input_gradient,
    _input_type,
    grads=[
        lambda g, y, geometry: convolve(g, conj(y), geometry),
        lambda g, x, like, geometry: weight_gradient(g, conj(x), like, geometry),
    ],
    role="product",
    widen=True,
)
_to_weight = Primitive(
    "convolve_weight_gradient",
    _weight_gradient,
    _weight_type,
    grads=[
        lambda g, y, like, geometry: input_gradient(conj(y), g, like, geometry),
        lambda g, x, geometry: convolve(conj(x), g, geometry),
    ],
    role="product",
    widen=True,
)


def convolve(x: Tensor, weight: Tensor, geometry: Geometry) -> Tensor:
    """The cross-correlation of `x`, padded with zeros, with each filter."""
    return _forward(x, weight, geometry=tuple(geometry))


def input_gradient(g: Tensor, weight: Tensor, shape: Shape, geometry: Geometry) -> Tensor:
    """The transposed convolution: what flows from `g` back to an input of `shape`."""
    return _to_input(g, weight, shape=tuple(shape), geometry=tuple(geometry))


def weight_gradient(x: Tensor, g: Tensor, shape: Shape, geometry: Geometry) -> Tensor:
    return _to_weight(x, g, shape=tuple(shape), geometry=tuple(geometry))
