"""What a plan and a library tell each other, and the switches that libraries obey."""

from __future__ import annotations

import ctypes
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

Ints = tuple[int, ...]


class Operand(NamedTuple):
    """`strides` count elements, and are None for a value that is not yet in memory."""

    shape: Ints
    strides: Ints | None
    dtype: np.dtype
    aligned: bool = True  # whether its first element lies on 16 bytes

    def is_dense(self, order: Sequence[int]) -> bool:
        """Whether it is aligned and without gaps, with its axes in `order`, outermost first."""
        if self.strides is None or not self.aligned:
            return False
        pairs = zip(self.shape, self.strides, dense(self.shape, order))
        return all(own == wanted for size, own, wanted in pairs if size > 1)


class Routine(NamedTuple):
    """An order lists axes, outermost first. Buffers that are made for a routine lie on 256 bytes.

    copies: for each operand, the order of a dense copy to read in its place, or None.
    results: the order of each result's dense buffer.
    workspace: bytes of scratch memory.
    run: takes the operands' and then the results' addresses, the workspace's, and the stream.
    """

    copies: Sequence[Ints | None]
    results: Sequence[Ints]
    workspace: int
    run: Callable[[Sequence[int], int, int], None]


def dense(shape: Sequence[int], order: Sequence[int]) -> Ints:
    """The strides of memory in `order`. Libraries want them on axes of size 1 too."""
    strides, step = [0] * len(shape), 1
    for axis in reversed(order):
        strides[axis], step = step, step * shape[axis]
    return tuple(strides)


def load(name: str) -> Any:
    """A library of the CUDA toolkit, from where CuPy would take it."""
    from cuda import pathfinder

    return ctypes.CDLL(pathfinder.load_nvidia_dynamic_lib(name).abs_path)


def warn(what: str, error: Exception) -> Any:
    warnings.warn(f"{what}, so slower kernels run instead: {error}", RuntimeWarning, stacklevel=3)


class Options(NamedTuple):
    cublas_tf32: bool = False  # whether float32 factors may be rounded to 10 bits of mantissa
    cudnn_tf32: bool = True
    deterministic: bool = False
    convolution_workspace: int = 512 << 20  # the most bytes


_options = Options()


def options() -> Options:
    """A routine keeps those under which it was planned."""
    return _options


def configure(**changes: Any) -> None:
    global _options
    _options = _options._replace(**changes)
