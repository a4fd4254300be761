"""A layer in another dtype, or on another device."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Self

from oarlock.core import devices, dtypes
from oarlock.core.errors import ArgumentError, AssertedError
from oarlock.core.state import using
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, maps
from paddle._arguments import DTypeLike
from paddle.device.places import as_device, as_gpu, place_of, refuse
from paddle.nn.layer._walks import Walks
from paddle.tensor._methods.dense import Cleared, replace


def _convert(tensor: Tensor, dtype: dtypes.DType) -> None:
    """Give this very tensor, and its gradient, another dtype."""
    if tensor.dtype is dtype:
        return
    is_cleared, grad = type(tensor._data) is Cleared, tensor._grad
    with using(None, grad=False):
        if is_cleared:
            replace(tensor, devices.beside(tensor, creation.full, tensor._shape, 0, dtype))
            tensor._data = Cleared(tensor._data)
        else:
            replace(tensor, maps.cast(tensor, dtype))
        tensor._stopped_node = None  # it knows the old dtype
        tensor._grad = None if grad is None else maps.cast(grad, dtype)


def _move(tensor: Tensor, device: Any) -> None:
    """Put this very tensor, and its gradient, on `device`."""
    with using(None, grad=False):
        if type(tensor._data) is Cleared:
            tensor._data.device = device
        elif devices.of(tensor._data) is not device:
            replace(tensor, tensor._transfer(device))
        if tensor._grad is not None:
            tensor._grad = tensor._grad._transfer(device)


def _cast(layers: Iterable[Any], dtype: DTypeLike, floating_only: bool) -> None:
    target = dtypes.convert(dtype)
    for layer in layers:
        layer._dtype = dtype if isinstance(dtype, str) else target
        for tensor in (*layer._parameters.values(), *layer._buffers.values()):
            if tensor is not None and (tensor.dtype.kind == "f" or not floating_only):
                _convert(tensor, target)


class Casts(Walks):
    """The part of Layer that casts. Parameters and buffers stay the same objects."""

    _dtype: DTypeLike

    def to(
        self,
        device: Any = None,
        dtype: DTypeLike = None,
        blocking: bool | None = None,
        non_blocking: bool | None = None,
    ) -> Self:
        """Move and cast every parameter and buffer, integers too."""
        return self._to_impl(device, dtype, blocking, non_blocking)

    def _to_impl(
        self,
        device: Any = None,
        dtype: DTypeLike = None,
        blocking: bool | None = None,
        non_blocking: bool | None = None,
        include_sublayers: bool = True,
        floating_only: bool = False,
    ) -> Self:
        target = None if device is None else as_device(device)
        for flag in (blocking, non_blocking):
            if not (flag is None or isinstance(flag, bool)):
                raise AssertedError(f"to: blocking and non_blocking take a bool, got {flag!r}")
        if dtype is not None:
            _cast(self.sublayers(True) if include_sublayers else [self], dtype, floating_only)
        if target is not None:
            for tensor in self.parameters(include_sublayers) + self.buffers(include_sublayers):
                _move(tensor, target)
        return self

    def _apply(
        self,
        func: Callable[[Tensor, Any, Any, Any], Tensor],
        device: Any,
        dtype: DTypeLike,
        blocking: bool | None,
        include_sublayers: bool = True,
    ) -> None:
        """Call `func(tensor, device, dtype, blocking)`, which works in place, on every tensor."""
        with using(None, grad=False):
            for tensor in self.parameters(include_sublayers) + self.buffers(include_sublayers):
                func(tensor, device, dtype, blocking)

    def astype(self, dtype: DTypeLike = None) -> Self:
        """Cast every parameter and buffer, integers too."""
        try:
            dtype = dtypes.convert("no dtype" if dtype is None else dtype)
        except (TypeError, ValueError):
            raise ArgumentError(f"astype: {dtype!r} is not a dtype") from None
        return self._to_impl(dtype=dtype)

    def _cast_floats(self, dtype: dtypes.DType, excluded: Any) -> Self:
        kinds = tuple(excluded) if isinstance(excluded, (list, tuple)) else (excluded,)
        if not all(isinstance(kind, type) for kind in kinds):
            raise TypeError(f"{dtype.label}: excluded_layers must be classes, got {excluded!r}")
        _cast(
            [layer for layer in self.sublayers(True) if not isinstance(layer, kinds)], dtype, True
        )
        return self

    def _cast_low(self, dtype: dtypes.DType, excluded: Any) -> Self:
        from paddle.nn import BatchNorm

        return self._cast_floats(dtype, BatchNorm if excluded is None else excluded)

    def double(self) -> Self:
        """Cast the floats to float64."""
        return self._cast_floats(dtypes.float64, ())

    def half(self) -> Self:
        """Cast the floats to float16."""
        return self._cast_floats(dtypes.float16, ())

    def float16(self, excluded_layers: Any = None) -> Self:
        """Cast the floats, but not in layers of the given classes, by default `BatchNorm`."""
        return self._cast_low(dtypes.float16, excluded_layers)

    def bfloat16(self, excluded_layers: Any = None) -> Self:
        """Cast the floats, but not in layers of the given classes, by default `BatchNorm`."""
        return self._cast_low(dtypes.bfloat16, excluded_layers)

    def float(self, excluded_layers: Any = None) -> Self:
        """Cast the floats to float32, but not in layers of the given classes."""
        return self._cast_floats(dtypes.float32, excluded_layers or ())

    def type(self, dst_type: DTypeLike) -> Self:
        """The same as `astype`."""
        return self.astype(dst_type)

    def cpu(self) -> Self:
        return self._to_impl("cpu")

    def cuda(self, device: Any = None) -> Self:
        return self._to_impl(place_of(as_gpu("cuda", device)))

    def xpu(self, device: Any = None) -> Self:
        refuse(f"XPU {device or 0}")
