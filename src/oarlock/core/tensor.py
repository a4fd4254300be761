"""The Tensor. Its operators come from `primitives.operators`, its other methods from `paddle`."""

from __future__ import annotations

import operator
import weakref
from typing import TYPE_CHECKING, Any

from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.core.sizes import Shape
from oarlock.core.tape import Leaf, Node

if TYPE_CHECKING:
    from paddle._members import Members  # what `paddle` attaches; see scripts/write_stubs.py
else:
    Members = object


class Storage:
    """What the tensors that alias one piece of memory have in common."""

    version = 0  # the number of in-place writes
    pinned = False  # whether something other than `views` relies on the memory staying put
    page_locked = False  # whether it is in a CUDAPinnedPlace
    doubtful = False  # whether one of its views is a copy for some values of unknown sizes
    views: Any = ()  # weak references, each view after the tensor that it was taken from
    _sweep_at = 16

    def add_view(self, view: Tensor) -> None:
        if not self.views:
            self.views = []
        elif len(self.views) >= self._sweep_at:
            self.views = [ref for ref in self.views if ref() is not None]
            self._sweep_at = 2 * len(self.views) + 16
        self.views.append(weakref.ref(view))

    def live_views(self) -> list[Tensor]:
        return [view for ref in self.views if (view := ref()) is not None]


class Tensor(Members):
    """An array of elements of one dtype, which may carry a gradient."""

    __slots__ = ("__dict__", "__weakref__", "_data", "_node", "_storage", "_view")
    __array_ufunc__ = None  # so that `array * tensor` reaches our operators

    _data: Any  # a NumPy array or a DeviceArray, in any layout, or a graph's Var
    _node: Node | None  # where the gradient goes; None if it stops here
    _storage: Storage | None  # made when first needed
    _view: tuple[Tensor, Any, dict[str, Any]] | None  # parent, primitive and its parameters
    _grad: Tensor | None = None
    _name: str | None = None
    _stopped_node: Node | None = None
    _strides: tuple[Any, Any] = (None, ())  # a `_view`, and the strides that it leads to
    _past_writes = 0  # in-place writes that its Storage has not counted

    @property
    def _shape(self) -> Shape:
        """The shape as a tuple, with Dims for unknown sizes."""
        return self._data.shape

    @property
    def dtype(self) -> DType:
        return dtypes.of(self._data.dtype)

    @property
    def ndim(self) -> int:
        return self._data.ndim

    @property
    def stop_gradient(self) -> bool:
        return self._node is None

    @stop_gradient.setter
    def stop_gradient(self, stop: bool) -> None:
        if stop and self._node is not None:
            self._stopped_node, self._node = self._node, None
        elif not stop and self._node is None:
            self._node, self._stopped_node = self._stopped_node or Leaf(self), None

    @property
    def _version(self) -> int:
        """The number of in-place writes, which goes on when the tensor takes over other memory."""
        count, root = self._past_writes, self
        while root._view:
            root = root._view[0]
            count += root._past_writes
        return count + (self._storage.version if self._storage else 0)

    @_version.setter
    def _version(self, version: int) -> None:
        self._past_writes += version - self._version

    def _shared(self) -> Storage:
        if self._storage is None:
            self._storage = Storage()
        return self._storage

    def __hash__(self) -> int:
        return id(self)

    if TYPE_CHECKING:

        def __getitem__(self, key: Any) -> Tensor: ...
        def __setitem__(self, key: Any, value: Any) -> None: ...
        def __neg__(self) -> Tensor: ...
        def __add__(self, other: Any) -> Tensor: ...
        def __eq__(self, other: Any) -> Tensor: ...  # type: ignore[override]
        def __ne__(self, other: Any) -> Tensor: ...  # type: ignore[override]

        __pos__ = __abs__ = __invert__ = __neg__
        __rand__ = __ror__ = __rxor__ = __rmatmul__ = __add__
        __lshift__ = __rlshift__ = __rshift__ = __rrshift__ = __add__
        __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __add__
        __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = __pow__ = __rpow__ = __add__
        __and__ = __or__ = __xor__ = __matmul__ = __lt__ = __le__ = __gt__ = __ge__ = __add__


_new = object.__new__
data_of = operator.attrgetter("_data")


def wrap(data: Any, node: Node | None = None, cls: type[Tensor] = Tensor) -> Tensor:
    """A Tensor that takes over `data`."""
    tensor = _new(cls)
    tensor._data = data
    tensor._node = node
    tensor._storage = tensor._view = None
    return tensor
