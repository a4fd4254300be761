"""Descriptions of a function's tensor arguments."""

from __future__ import annotations

from collections.abc import Sequence

from oarlock.core import dtypes
from oarlock.core.tensor import Tensor
from paddle._arguments import DTypeLike


class InputSpec:
    """A shape, in which None or -1 stands for any size, and a dtype."""

    def __init__(
        self,
        shape: Sequence[int | None],
        dtype: DTypeLike = "float32",
        name: str | None = None,
        stop_gradient: bool = False,
    ) -> None:
        if not isinstance(shape, (list, tuple)):
            raise TypeError(f"InputSpec: shape must be a list or tuple, got {shape!r}")
        self.shape = tuple(-1 if size is None else size for size in shape)
        if not all(isinstance(size, int) and size >= -1 for size in self.shape):
            raise ValueError(f"InputSpec: sizes must be None or integers from -1, got {shape!r}")
        self.dtype = dtypes.convert(dtype)
        self.name, self.stop_gradient = name, stop_gradient

    def _admits(self, tensor: Tensor) -> bool:
        alike = tensor.dtype is self.dtype and tensor.ndim == len(self.shape)
        return alike and all(want in (-1, have) for want, have in zip(self.shape, tensor._shape))

    def __repr__(self) -> str:
        facts = f"shape={self.shape}, dtype={self.dtype}, name={self.name}"
        return f"InputSpec({facts}, stop_gradient={self.stop_gradient})"
