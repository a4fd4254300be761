"""What a tensor tells of itself: its name, shape, place and kind."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from oarlock.core import devices, symbolic
from oarlock.core.state import settings
from oarlock.core.tensor import Tensor
from paddle import _placement
from paddle.device.places import (
    CPUPlace,
    CUDAPinnedPlace,
    Device,
    Place,
    place_of,
)

if TYPE_CHECKING:
    from paddle.framework.dtype import VarType
    from paddle.static.program import Block

_serials = itertools.count()


class Size(list[int]):
    """A shape: a list that also equals the tuple of its sizes."""

    def __eq__(self, other: object) -> bool:
        return list.__eq__(self, list(other) if isinstance(other, tuple) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __getitem__(self, key: Any) -> Any:
        item = list.__getitem__(self, key)
        return Size(item) if type(key) is slice else item

    def __add__(self, other: Any) -> Any:
        return Size([*self, *other])

    def __repr__(self) -> str:
        return f"paddle.Size({list(self)})"

    def numel(self) -> int:
        return math.prod(self)


class _NoLengthError(TypeError, AssertionError):
    """NumPy expects TypeError from `len` of a scalar; Paddle raises AssertionError."""


def _only_for(kind: str, name: str) -> Callable[..., NoReturn]:
    def refused(self: Tensor, *args: Any) -> NoReturn:
        """For a kind of tensor that does not exist here."""
        raise _WrongKindError(f"{name}: only for {kind}, which Oarlock does not have")

    return refused


class _WrongKindError(NotImplementedError, SystemError):
    """Paddle raises SystemError for a dense tensor."""


class Facts(Tensor):
    persistable = False
    layout = "NCHW"
    num_shard = placements = process_mesh = _local_shape = None  # of distributed tensors

    @property
    def name(self) -> str:
        if not self.__dict__.get("_name"):
            self._name = f"generated_tensor_{next(_serials)}"
        return str(self._name)

    @name.setter
    def name(self, name: str) -> None:
        self._name = name

    @property
    def shape(self) -> Size:
        data = self._data
        return Size(data.shape if type(data) is np.ndarray else map(symbolic.shown, data.shape))

    @property
    def size(self) -> Any:
        """The number of elements; a tensor, if a graph does not know it yet."""
        count = symbolic.shown(math.prod(self._shape))
        return self.numel() if type(count) is int and count < 0 else count

    @property
    def place(self) -> Place:
        if not settings.gpus:
            return CPUPlace()
        if _placement.is_pinned(self):
            return CUDAPinnedPlace()
        return place_of(devices.of(self._carrier()._data))

    @property
    def _place_str(self) -> str:
        return repr(self.place)

    @property
    def is_cuda(self) -> bool:
        return devices.is_on_gpu(self._carrier())

    def dim(self) -> int:
        return self.ndim

    ndimension = dim

    def element_size(self) -> int:
        return self.dtype.itemsize

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    def _numel(self) -> int:
        return self.size

    def __len__(self) -> int:
        if not self.ndim or (type(length := symbolic.shown(self._shape[0])) is int and length < 0):
            raise _NoLengthError(f"a tensor of shape {list(self._shape)} has no length")
        return operator.index(length)

    @property
    def device(self) -> Device:
        return Device(self.place)

    def get_device(self) -> int:
        """The device's number, which is -1 for the CPU."""
        return devices.of(self._carrier()._data).index if self.is_cuda else -1

    @property
    def type(self) -> VarType:
        """The kind of variable."""
        from paddle.framework.dtype import VarType

        return VarType.DENSE_TENSOR

    @property
    def block(self) -> Block:
        """That of the default main Program."""
        from paddle.static.program import default_main_program

        return default_main_program().global_block()

    def is_dist(self) -> bool:
        return False

    def is_selected_rows(self) -> bool:
        return False

    def get_selected_rows(self) -> None:
        return None

    rows = _only_for("SelectedRows", "rows")
    get_map_tensor = _only_for("vocabularies", "get_map_tensor")
    set_vocab = _only_for("vocabularies", "set_vocab")
    set_string_list = _only_for("tensors of strings", "set_string_list")
