"""Tensors on their way into and out of an operation among ranks."""

from __future__ import annotations

import functools
import inspect
import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from oarlock.core import devices, memory
from oarlock.core.devices import HOST
from oarlock.core.errors import ArgumentError
from oarlock.core.state import using
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives import maps, writes
from paddle.distributed._channel import Channel, Operation, refuse_in_graph
from paddle.distributed.communication.group import Group, resolved

F = TypeVar("F", bound=Callable[..., Any])

_unfinished: dict[Task, None] = {}


class Task:
    """An operation that may still be under way. Its results are written when it is waited for."""

    def __init__(
        self,
        operation: Operation | None = None,
        targets: Sequence[Tensor] = (),
        results: Callable[[], Sequence[Any]] = tuple,
        sync: bool = True,
    ) -> None:
        self._operation, self._targets, self._results = operation, targets, results
        self._sync = sync
        if sync:
            self.wait()
        elif targets:
            _unfinished[self] = None

    def wait(self, timeout: Any = None) -> bool:
        """Block until it is done. The group's timeout is the only one."""
        if timeout:
            raise NotImplementedError("wait: give the timeout to new_group")
        if self._operation is not None:
            refuse_in_graph("wait")
            _unfinished.pop(self, None)
            self._operation.wait()
            for target, flat in zip(self._targets, self._results()):
                fill(target, flat)
            self._operation, self._targets, self._results = None, (), tuple
        return True

    synchronize = wait

    def is_completed(self) -> bool:
        """Whether it is done, in which case its results are in place."""
        return self._operation is None or (self._operation.is_done() and self.wait())

    def is_sync(self) -> bool:
        return self._sync


def wait(tensor: Tensor, group: Group | None = None, use_calc_stream: bool = True) -> None:
    """Block until every asynchronous operation that writes to `tensor` is done."""
    if resolved("wait", group).nranks > 1:
        refuse_in_graph("wait")
    _settle(tensor)


def _settle(tensor: Tensor) -> None:
    for task in list(_unfinished):
        if any(target is tensor for target in task._targets):
            task.wait()


def for_members(function: F) -> F:
    """A rank outside the function's `group` gets a warning and None, as in Paddle."""
    index = list(inspect.signature(function).parameters).index("group")

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        group = args[index] if index < len(args) else kwargs.get("group")
        if isinstance(group, Group) and not group.is_member():
            message = f"{function.__name__}: this rank is not in the group {group.ranks}"
            warnings.warn(message, stacklevel=2)
            return None
        return function(*args, **kwargs)

    return cast(F, call)


def channel_of(name: str, group: Group | None, idle_alone: bool = False) -> Channel:
    """idle_alone: it does nothing in a group of one, and so may then be traced."""
    channel = resolved(name, group)._channel
    if channel is None:
        raise ValueError(f"{name}: this rank is not in the group {group}")
    if channel.size > 1 or not idle_alone:
        refuse_in_graph(name)
    return channel


def checked(name: str, tensor: Any) -> Tensor:
    if not isinstance(tensor, Tensor):
        raise ArgumentError(f"{name}: needs a Tensor, got {type(tensor).__name__}")
    _settle(tensor)
    return tensor


def kind_of(tensor: Tensor) -> str:
    """What the two ends of a transfer must have in common."""
    return f"{math.prod(tensor._shape)} x {tensor.dtype.label}"


def check_list(name: str, tensors: Any, count: int, like: Tensor | None = None) -> list[Tensor]:
    """One tensor for each rank, each of the kind of `like`."""
    if not isinstance(tensors, (list, tuple)) or len(tensors) != count:
        got = len(tensors) if isinstance(tensors, (list, tuple)) else type(tensors).__name__
        raise ValueError(f"{name}: needs a list of {count} tensors, one for each rank, got {got}")
    for tensor in tensors:
        checked(name, tensor)
        if like is not None and kind_of(tensor) != kind_of(like):
            raise ValueError(f"{name}: needs tensors of {kind_of(like)}, got {kind_of(tensor)}")
    return list(tensors)


def flat_copy(tensor: Tensor, place: Any = HOST) -> Any:
    """Its elements in row-major order, in memory of their own on the device `place`."""
    array = devices.moved(writes.memory_of(tensor), place)
    copy = memory.copy(array) if array.flags.c_contiguous else maps.copy.evaluate([array], {})
    return copy.reshape((math.prod(copy.shape),))


def room_for(tensor: Tensor, place: Any = HOST) -> Any:
    array, empty = writes.memory_of(tensor), memory.empty if place is HOST else place.empty
    return empty((math.prod(array.shape),), array.dtype)


def fill(target: Tensor, flat: Any) -> None:
    with using(None, grad=False):
        writes.write(target, wrap(flat.reshape(target._shape)), consume=True)
