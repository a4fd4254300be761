"""A tensor's memory as an object of its own, and what is left when it is freed."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from oarlock.core import devices, errors
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives import writes
from paddle.device.places import (
    Place,
)

if TYPE_CHECKING:
    from paddle.framework.dtype import VarType


class Cleared:
    """Stands for the array of a tensor that has given up its memory."""

    def __init__(self, array: Any) -> None:
        self.shape, self.dtype, self.ndim = array.shape, array.dtype, array.ndim
        self.size, self.device = math.prod(array.shape), devices.of(array)

    def misuse(self) -> Exception:
        return errors.PreconditionError("the tensor's memory has been cleared")

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise self.misuse()


def replace(target: Tensor, value: Tensor) -> None:
    """Make `target` into the temporary `value` outside autograd, leaving its aliases be."""
    with using(state.graph, grad=False):
        if type(target._data) is Cleared:
            target._data = np.empty(0, target._data.dtype)
        writes.rebind(target, value)


class DenseTensor:
    """What `Tensor.get_tensor` gives: the elements, without a name or a gradient."""

    def __init__(self, tensor: Tensor | None = None) -> None:
        self._tensor = wrap(np.empty(0, np.float32)) if tensor is None else tensor

    def set(self, array: Any, place: Place | None = None, zero_copy: bool = False) -> None:
        """Replace the elements with those of `array`, in its shape and dtype."""
        with using(None, grad=False):
            old, new = self._tensor, Tensor(np.asarray(array), place=place, zero_copy=zero_copy)
            stays = place is None or old.place == new.place
            if (old._shape, old.dtype) == (new._shape, new.dtype) and stays and not zero_copy:
                old.set_value(new)
            else:
                replace(old, new)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        with using(None, grad=False):
            return self._tensor.__array__(dtype, copy)

    def shape(self) -> list[int]:
        return list(self._tensor._shape)

    _get_dims = shape

    def _dtype(self) -> VarType:
        from paddle.framework.dtype import convert_np_dtype_to_proto_type

        return convert_np_dtype_to_proto_type(self._tensor.dtype)

    def _place(self) -> Place:
        return self._tensor.place

    def _numel(self) -> int:
        return self._tensor._numel()

    def _is_initialized(self) -> bool:
        return self._tensor._is_initialized()

    def _clear(self) -> None:
        self._tensor._clear_data()

    def _share_data_with(self, other: DenseTensor) -> DenseTensor:
        self._tensor.set_tensor(other._tensor)
        return self

    def __repr__(self) -> str:
        return f"DenseTensor({self._tensor})"
