"""Descriptions of a function's tensor arguments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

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
        self.shape: tuple[int, ...] = tuple(-1 if size is None else size for size in shape)
        if not all(isinstance(size, int) and size >= -1 for size in self.shape):
            raise ValueError(f"InputSpec: sizes must be None or integers from -1, got {shape!r}")
        self.dtype = dtypes.convert(dtype)
        self.name, self.stop_gradient = name, stop_gradient

    @classmethod
    def from_tensor(cls, tensor: Tensor, name: str | None = None) -> InputSpec:
        if not isinstance(tensor, Tensor):
            raise ValueError(f"InputSpec.from_tensor: needs a Tensor, got {type(tensor).__name__}")
        return cls(tensor.shape, tensor.dtype, name or tensor.name)

    @classmethod
    def from_numpy(cls, ndarray: Any, name: str | None = None) -> InputSpec:
        return cls(ndarray.shape, ndarray.dtype, name)

    def batch(self, batch_size: int | Sequence[int]) -> InputSpec:
        """Put an axis of that size in front, in place."""
        sizes: list[Any] = (
            list(batch_size) if isinstance(batch_size, (list, tuple)) else [batch_size]
        )
        if len(sizes) != 1:
            raise ValueError(f"InputSpec.batch: needs one size, got {batch_size}")
        if not isinstance(sizes[0], int):
            raise TypeError(f"InputSpec.batch: the size must be an integer, got {batch_size!r}")
        self.shape = InputSpec([*sizes, *self.shape]).shape
        return self

    def unbatch(self) -> InputSpec:
        """Take the first axis away, in place."""
        if not self.shape:
            raise ValueError("InputSpec.unbatch: the shape has no axis")
        self.shape = self.shape[1:]
        return self

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash((self.shape, self.dtype, self.stop_gradient))

    def _admits(self, tensor: Tensor) -> bool:
        alike = tensor.dtype is self.dtype and tensor.ndim == len(self.shape)
        return alike and all(want in (-1, have) for want, have in zip(self.shape, tensor._shape))

    def __repr__(self) -> str:
        facts = f"shape={self.shape}, dtype={self.dtype}, name={self.name}"
        return f"InputSpec({facts}, stop_gradient={self.stop_gradient})"
