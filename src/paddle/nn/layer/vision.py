"""Layers that resize and rearrange images."""

from __future__ import annotations

from oarlock.core.tensor import Tensor
from paddle._arguments import ShapeLike
from paddle._operator import export
from paddle.nn import functional
from paddle.nn.functional.conv import FORMATS, Size, as_factor
from paddle.nn.functional.resizing import Scale
from paddle.nn.layer._keywords import alias_of, aliased, shown
from paddle.nn.layer.layers import Layer


class _Resizing(Layer):
    def __init__(
        self,
        size: ShapeLike | None,
        scale_factor: Scale | None,
        data_format: str | None,
        name: str | None,
    ) -> None:
        super().__init__()
        self.size, self.scale_factor = size, scale_factor
        self.data_format, self.name = data_format, name

    def _describe(self, *settings: str) -> str:
        target = "size" if self.scale_factor is None else "scale_factor"
        return shown(self, target, *settings, "data_format", name=None)


class Upsample(_Resizing):
    """`functional.interpolate`."""

    def __init__(
        self,
        size: ShapeLike | None = None,
        scale_factor: Scale | None = None,
        mode: str = "nearest",
        align_corners: bool = False,
        align_mode: int = 0,
        data_format: str | None = None,
        recompute_scale_factor: bool | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(size, scale_factor, data_format, name)
        self.mode, self.align_corners, self.align_mode = mode, align_corners, align_mode
        self.recompute_scale_factor = recompute_scale_factor

    def forward(self, x: Tensor) -> Tensor:
        how = self.mode, self.align_corners, self.align_mode
        return functional.interpolate(
            x, self.size, self.scale_factor, *how, self.data_format, self.recompute_scale_factor
        )

    def extra_repr(self) -> str:
        return self._describe("mode", "align_corners", "align_mode")


class _Upsampling2D(_Resizing):
    _how: tuple[str, bool]

    def __init__(
        self,
        size: int | ShapeLike | None = None,
        scale_factor: Scale | None = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        sizes = [size, size] if isinstance(size, int) else size
        super().__init__(sizes, scale_factor, data_format, name)

    def forward(self, x: Tensor) -> Tensor:
        return functional.interpolate(
            x, self.size, self.scale_factor, *self._how, data_format=self.data_format
        )

    def extra_repr(self) -> str:
        return self._describe()


class UpsamplingNearest2D(_Upsampling2D):
    """`functional.interpolate` of images, in mode "nearest"."""

    _how = "nearest", False


class UpsamplingBilinear2D(_Upsampling2D):
    """`functional.interpolate` of images, in mode "bilinear" with `align_corners`."""

    _how = "bilinear", True


class _Shuffle(Layer):
    def __init__(self, data_format: str, name: str | None) -> None:
        super().__init__()
        if data_format not in FORMATS[2]:
            raise ValueError(
                f"{type(self).__name__}: data_format must be one of {FORMATS[2]}, "
                f"got {data_format!r}"
            )
        self._data_format, self._name = data_format, name


class PixelShuffle(_Shuffle):
    """`functional.pixel_shuffle`."""

    def __init__(
        self, upscale_factor: int, data_format: str = "NCHW", name: str | None = None
    ) -> None:
        super().__init__(data_format, name)
        self._upscale_factor = as_factor(upscale_factor, "PixelShuffle: upscale_factor")

    def forward(self, x: Tensor) -> Tensor:
        return functional.pixel_shuffle(x, self._upscale_factor, self._data_format)

    def extra_repr(self) -> str:
        return shown(self, "_upscale_factor", _data_format="NCHW", _name=None)


class PixelUnshuffle(_Shuffle):
    """`functional.pixel_unshuffle`."""

    def __init__(
        self, downscale_factor: int, data_format: str = "NCHW", name: str | None = None
    ) -> None:
        super().__init__(data_format, name)
        self._downscale_factor = as_factor(downscale_factor, "PixelUnshuffle: downscale_factor")

    def forward(self, x: Tensor) -> Tensor:
        return functional.pixel_unshuffle(x, self._downscale_factor, self._data_format)

    def extra_repr(self) -> str:
        return shown(self, "_downscale_factor", _data_format="NCHW", _name=None)


class ChannelShuffle(_Shuffle):
    """`functional.channel_shuffle`."""

    def __init__(self, groups: int, data_format: str = "NCHW", name: str | None = None) -> None:
        super().__init__(data_format, name)
        self._groups = as_factor(groups, "ChannelShuffle: groups")

    def forward(self, x: Tensor) -> Tensor:
        return functional.channel_shuffle(x, self._groups, self._data_format)

    def extra_repr(self) -> str:
        return shown(self, "_groups", _data_format="NCHW", _name=None)


class _Patches(Layer):
    def __init__(
        self,
        kernel_sizes: Size,
        dilations: Size = 1,
        paddings: Size = 0,
        strides: Size = 1,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.kernel_sizes, self.dilations = kernel_sizes, dilations
        self.paddings, self.strides, self.name = paddings, strides, name

    def _geometry(self) -> tuple[Size, Size, Size, Size]:
        return self.kernel_sizes, self.strides, self.paddings, self.dilations

    def extra_repr(self) -> str:
        text = f"kernel_size={self.kernel_sizes}, dilation={self.dilations}"
        text += f", padding={self.paddings}, stride={self.strides}"
        return text + (f", name={self.name}" if self.name else "")


class Unfold(_Patches):
    """`functional.unfold`, whose arguments it takes in another order."""

    def forward(self, input: Tensor) -> Tensor:
        return functional.unfold(input, *self._geometry())


class Fold(_Patches):
    """`functional.fold`, whose arguments it takes in another order."""

    output_size, kernel_size = alias_of("output_sizes"), alias_of("kernel_sizes")
    dilation, padding, stride = alias_of("dilations"), alias_of("paddings"), alias_of("strides")

    @aliased(
        output_size="output_sizes",
        kernel_size="kernel_sizes",
        dilation="dilations",
        padding="paddings",
        stride="strides",
    )
    def __init__(
        self,
        output_sizes: Size,
        kernel_sizes: Size,
        dilations: Size = 1,
        paddings: Size = 0,
        strides: Size = 1,
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_sizes, dilations, paddings, strides, name)
        self.output_sizes = output_sizes

    def forward(self, input: Tensor) -> Tensor:
        return functional.fold(input, self.output_sizes, *self._geometry())


UpsamplingBilinear2d, UpsamplingNearest2d = UpsamplingBilinear2D, UpsamplingNearest2D

export(globals())
