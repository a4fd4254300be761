"""The dropout layer."""

from __future__ import annotations

from collections.abc import Sequence

from oarlock.core.tensor import Tensor
from paddle.nn import functional
from paddle.nn.layer.layers import Layer

__all__ = ["Dropout"]


class Dropout(Layer):
    """`functional.dropout`, which follows `train` and `eval`."""

    def __init__(
        self,
        p: float = 0.5,
        inplace: bool = False,
        axis: int | Sequence[int] | None = None,
        mode: str = "upscale_in_train",
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.p, self.inplace, self.axis, self.mode, self.name = p, inplace, axis, mode, name

    def forward(self, input: Tensor) -> Tensor:
        return functional.dropout(input, self.p, self.axis, self.training, self.inplace, self.mode)

    def extra_repr(self) -> str:
        name = f", name={self.name}" if self.name else ""
        return f"p={self.p}, axis={self.axis}, mode={self.mode}{name}, inplace={self.inplace}"
