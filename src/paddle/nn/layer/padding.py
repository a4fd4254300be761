"""Layers that pad."""

from __future__ import annotations

from oarlock.core.tensor import Tensor
from paddle._arguments import ShapeLike
from paddle._operator import export
from paddle.nn import functional
from paddle.nn.layer.layers import Layer

Widths = int | ShapeLike


class _PadnD(Layer):
    _rank: int

    def __init__(
        self, padding: Widths, mode: str, value: float, data_format: str, name: str | None
    ) -> None:
        super().__init__()
        self.padding = [padding] * 2 * self._rank if isinstance(padding, int) else padding
        self._mode, self.value, self._data_format, self._name = mode, value, data_format, name

    def forward(self, x: Tensor) -> Tensor:
        return functional.pad(x, self.padding, self._mode, self.value, self._data_format)

    def extra_repr(self) -> str:
        text = f"padding={self.padding}, mode={self._mode}, value={self.value}"
        text += f", data_format={self._data_format}"
        return text + (f", name={self._name}" if self._name else "")


class Pad1D(_PadnD):
    """`functional.pad` of sequences, by one width or by [left, right]."""

    _rank = 1

    def __init__(
        self,
        padding: Widths,
        mode: str = "constant",
        value: float = 0.0,
        data_format: str = "NCL",
        name: str | None = None,
    ) -> None:
        super().__init__(padding, mode, value, data_format, name)


class Pad2D(_PadnD):
    """`functional.pad` of images, by one width or by [left, right, top, bottom]."""

    _rank = 2

    def __init__(
        self,
        padding: Widths,
        mode: str = "constant",
        value: float = 0.0,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(padding, mode, value, data_format, name)


class Pad3D(_PadnD):
    """`functional.pad` of volumes, by one width or by [left, right, top, bottom, front, back]."""

    _rank = 3

    def __init__(
        self,
        padding: Widths,
        mode: str = "constant",
        value: float = 0.0,
        data_format: str = "NCDHW",
        name: str | None = None,
    ) -> None:
        super().__init__(padding, mode, value, data_format, name)


class ConstantPad1D(Pad1D):
    """`Pad1D` with `value`."""

    def __init__(
        self, padding: Widths, value: float, data_format: str = "NCL", name: str | None = None
    ) -> None:
        super().__init__(padding, "constant", value, data_format, name)


class ConstantPad2D(Pad2D):
    """`Pad2D` with `value`."""

    def __init__(
        self, padding: Widths, value: float, data_format: str = "NCHW", name: str | None = None
    ) -> None:
        super().__init__(padding, "constant", value, data_format, name)


class ConstantPad3D(Pad3D):
    """`Pad3D` with `value`."""

    def __init__(
        self, padding: Widths, value: float, data_format: str = "NCDHW", name: str | None = None
    ) -> None:
        super().__init__(padding, "constant", value, data_format, name)


class ZeroPad1D(Pad1D):
    """`Pad1D` with zeros."""

    def __init__(self, padding: Widths, data_format: str = "NCL", name: str | None = None) -> None:
        super().__init__(padding, "constant", 0.0, data_format, name)


class ZeroPad2D(Pad2D):
    """`Pad2D` with zeros."""

    def __init__(self, padding: Widths, data_format: str = "NCHW", name: str | None = None) -> None:
        super().__init__(padding, "constant", 0.0, data_format, name)


class ZeroPad3D(Pad3D):
    """`Pad3D` with zeros."""

    def __init__(
        self, padding: Widths, data_format: str = "NCDHW", name: str | None = None
    ) -> None:
        super().__init__(padding, "constant", 0.0, data_format, name)


class ReflectionPad1D(Pad1D):
    """`Pad1D` with the mirror image, in which the outermost elements do not repeat."""

    def __init__(self, padding: Widths, data_format: str = "NCL", name: str | None = None) -> None:
        super().__init__(padding, "reflect", 0.0, data_format, name)


class ReflectionPad2D(Pad2D):
    """`Pad2D` with the mirror image, in which the outermost elements do not repeat."""

    def __init__(self, padding: Widths, data_format: str = "NCHW", name: str | None = None) -> None:
        super().__init__(padding, "reflect", 0.0, data_format, name)


class ReflectionPad3D(Pad3D):
    """`Pad3D` with the mirror image, in which the outermost elements do not repeat."""

    def __init__(
        self, padding: Widths, data_format: str = "NCDHW", name: str | None = None
    ) -> None:
        super().__init__(padding, "reflect", 0.0, data_format, name)


class ReplicationPad1D(Pad1D):
    """`Pad1D` with the outermost elements."""

    def __init__(self, padding: Widths, data_format: str = "NCL", name: str | None = None) -> None:
        super().__init__(padding, "replicate", 0.0, data_format, name)


class ReplicationPad2D(Pad2D):
    """`Pad2D` with the outermost elements."""

    def __init__(self, padding: Widths, data_format: str = "NCHW", name: str | None = None) -> None:
        super().__init__(padding, "replicate", 0.0, data_format, name)


class ReplicationPad3D(Pad3D):
    """`Pad3D` with the outermost elements."""

    def __init__(
        self, padding: Widths, data_format: str = "NCDHW", name: str | None = None
    ) -> None:
        super().__init__(padding, "replicate", 0.0, data_format, name)


class CircularPad1D(Pad1D):
    """`Pad1D` with the elements from the other end."""

    def __init__(self, padding: Widths, data_format: str = "NCL", name: str | None = None) -> None:
        super().__init__(padding, "circular", 0.0, data_format, name)


class CircularPad2D(Pad2D):
    """`Pad2D` with the elements from the other end."""

    def __init__(self, padding: Widths, data_format: str = "NCHW", name: str | None = None) -> None:
        super().__init__(padding, "circular", 0.0, data_format, name)


class CircularPad3D(Pad3D):
    """`Pad3D` with the elements from the other end."""

    def __init__(
        self, padding: Widths, data_format: str = "NCDHW", name: str | None = None
    ) -> None:
        super().__init__(padding, "circular", 0.0, data_format, name)


ConstantPad1d, ConstantPad2d, ConstantPad3d = ConstantPad1D, ConstantPad2D, ConstantPad3D
ZeroPad1d, ZeroPad2d, ZeroPad3d = ZeroPad1D, ZeroPad2D, ZeroPad3D
ReflectionPad1d = ReflectionPad1D
ReflectionPad2d = ReflectionPad2D
ReflectionPad3d = ReflectionPad3D
ReplicationPad1d = ReplicationPad1D
ReplicationPad2d = ReplicationPad2D
ReplicationPad3d = ReplicationPad3D
CircularPad1d, CircularPad2d, CircularPad3d = CircularPad1D, CircularPad2D, CircularPad3D

export(globals())
