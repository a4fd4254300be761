"""A tensor in another dtype, or on another device."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from oarlock.core import dtypes, errors
from oarlock.core.dtypes import DType
from oarlock.core.state import settings
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps
from paddle import _placement
from paddle._arguments import DTypeLike
from paddle.device.places import Place, as_gpu, names_device
from paddle.tensor.creation import to_tensor


def _cast_to(dtype: DType) -> Callable[[Tensor], Tensor]:
    def method(self: Tensor) -> Tensor:
        return self.astype(dtype)

    method.__doc__ = f"This tensor in {dtype.label}; itself, if it has that dtype."
    return method


class Casts(Tensor):
    def astype(self, dtype: DTypeLike) -> Tensor:
        """Like `cast`, but this very tensor if it has the dtype already."""
        return self if dtypes.convert(dtype) is self.dtype else self.cast(dtype)

    def to(self, *args: Any, **kwargs: Any) -> Tensor:
        """On another device or in another dtype, each given by name, by itself or by a tensor."""
        copy, dtype = kwargs.pop("copy", False), kwargs.pop("dtype", None)
        if unknown := kwargs.keys() - {"device", "other", "blocking", "non_blocking"}:
            raise TypeError(f"to: unknown arguments {sorted(unknown)}")
        place = kwargs.get("device")
        for value in (*args, kwargs.get("other")):
            if isinstance(value, Tensor):
                dtype, place = value.dtype, value.place
            elif names_device(value):
                place = value
            elif value is not None and not isinstance(value, bool):
                dtype = value
        result = self if dtype is None else self.astype(dtype)
        result = result if place is None else _placement.in_place(result, place)
        return maps.copy(result) if copy and result is self else result

    def cpu(self) -> Tensor:
        return _placement.in_place(self, "cpu") if settings.gpus else self

    def cuda(self, device_id: int | None = None, blocking: bool = True) -> Tensor:
        """This tensor on a GPU, by default the current one. Gradients flow back through it."""
        return self._transfer(as_gpu("cuda", device_id))

    def pin_memory(self, blocking: bool = True) -> Tensor:
        return _placement.pinned(self)

    def type_as(self, other: Tensor) -> Tensor:
        """This tensor in the dtype of `other`."""
        if not isinstance(other, Tensor):
            raise errors.ArgumentError(f"type_as: needs a Tensor, got {type(other).__name__}")
        return self.astype(other.dtype)

    def _to(
        self,
        device: Any = None,
        dtype: DTypeLike = None,
        blocking: bool | None = None,
        copy_tensor: bool | None = None,
    ) -> Tensor:
        return self.to(device=device, dtype=dtype, copy=bool(copy_tensor))

    def _copy_to(self, place: Place, blocking: bool = True) -> Tensor:
        return to_tensor(self, place=place)


_NICKNAMES = {
    "byte": dtypes.uint8,
    "char": dtypes.int8,
    "short": dtypes.int16,
    "int": dtypes.int32,
    "long": dtypes.int64,
    "half": dtypes.float16,
    "float": dtypes.float32,
    "double": dtypes.float64,
    "cfloat": dtypes.complex64,
    "cdouble": dtypes.complex128,
}
for _name, _dtype in ({dtype.label: dtype for dtype in dtypes.ALL} | _NICKNAMES).items():
    setattr(Casts, _name, _cast_to(_dtype))
