"""Collectives that combine the ranks' tensors. No gradient flows through them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from oarlock.core.devices import HOST
from oarlock.core.state import quiet, using
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives import maps
from paddle.distributed._channel import Channel
from paddle.distributed.communication._tasks import (
    Task,
    channel_of,
    check_list,
    checked,
    flat_copy,
    for_members,
    kind_of,
)
from paddle.distributed.communication.group import Group, place_of

__all__ = ["ReduceOp", "all_reduce", "reduce", "reduce_scatter"]

_NAMES = "SUM", "MAX", "MIN", "PROD", "AVG"


class ReduceOp:
    """How tensors are combined. The average of integers is rounded towards zero."""

    SUM, MAX, MIN, PROD, AVG = range(5)


def _flipped(bits: np.ndarray) -> np.ndarray:
    """A float's bits as an integer in the float's order, or back."""
    return bits ^ ((bits >> (8 * bits.itemsize - 1)) & np.iinfo(bits.dtype).max)


class _Reduction:
    """A ReduceOp on one dtype, in terms of what MPI has.

    MPI lacks half types, and leaves the maximum with a NaN open; so floats compare as integers.
    """

    def __init__(self, name: str, op: int, tensor: Tensor) -> None:
        if op not in range(len(_NAMES)):
            raise ValueError(f"{name}: op must be a ReduceOp, got {op!r}")
        self.op, self._dtype, kind = _NAMES[op], tensor._data.dtype, tensor.dtype.kind
        if (kind == "c" and self.op in ("MAX", "MIN")) or (kind, self.op) == ("b", "AVG"):
            raise TypeError(f"{name}: {self.op} is not defined for {tensor.dtype.label}")
        self._compares = kind == "f" and self.op in ("MAX", "MIN")
        self._averages_integers = kind != "f" and kind != "c" and self.op == "AVG"
        self._wide, self.native_op = self._dtype, self.op.replace("AVG", "SUM")
        if kind == "b":
            self._wide = np.dtype(np.uint8)
            self.native_op = "MAX" if self.op in ("SUM", "MAX") else "MIN"
        elif kind == "f" and self._dtype.itemsize < 4:
            self._wide = np.dtype(np.float32)
        elif self._dtype.itemsize < 4 or (self._averages_integers and self._dtype.itemsize < 8):
            self._wide = np.dtype(np.int32 if self._dtype.itemsize < 4 else np.int64)

    def encode(self, tensor: Tensor) -> np.ndarray:
        flat = flat_copy(tensor).astype(self._wide, copy=False)
        if not self._compares:
            return flat
        keys = _flipped(flat.view(f"i{flat.itemsize}"))
        keys[np.isnan(flat)] = getattr(np.iinfo(keys.dtype), self.op.lower())
        return keys

    def decode(self, flat: np.ndarray, count: int) -> np.ndarray:
        if self._compares:
            flat = _flipped(flat).view(self._wide)
        elif self._averages_integers:
            flat = (flat - np.fmod(flat, count)) // count
        elif self.op == "AVG":
            flat /= count
        return flat.astype(self._dtype, copy=False)


class _OnGpus:
    """A ReduceOp that NCCL has. It too leaves the maximum with a NaN open."""

    def __init__(self, op: str, tensor: Tensor, place: Any) -> None:
        self.native_op, self._dtype, self._place = op, tensor.dtype, place

    @staticmethod
    def has(op: str, tensor: Tensor) -> bool:
        dtype = tensor.dtype
        if dtype.label in ("int32", "int64"):
            return op != "AVG"
        if dtype.kind == "f" and not dtype.numpy_only:
            return op not in ("MAX", "MIN")
        return dtype.kind == "c" and op != "PROD"

    def encode(self, tensor: Tensor) -> Any:
        with using(None, grad=False):
            return flat_copy(maps.widened(tensor), self._place)

    def decode(self, flat: Any, count: int) -> Any:
        return maps.cast(wrap(flat), self._dtype)._data


def _reduce(
    name: str,
    channel: Channel,
    tensor: Tensor,
    parts: dict[int | None, Tensor],
    op: int,
    sync: bool,
) -> Task:
    """Each of `parts` is combined on the rank that is its key, or on all, and lands in `tensor`."""
    how: Any = _Reduction(name, op, checked(name, tensor))
    if channel.size == 1 and all(part is tensor for part in parts.values()):
        return Task(sync=sync)
    op_name = how.op
    if _OnGpus.has(op_name, tensor) and (place := channel.place_for(tensor)) is not HOST:
        how = _OnGpus(op_name, tensor, place)
    flats = {root: quiet().run(how.encode, part) for root, part in parts.items()}
    roots = [channel.ranks[root] for root in parts if root is not None and len(parts) == 1]
    call = f"{name}({', '.join([kind_of(tensor), op_name, *map(str, roots)])})"
    operation = channel.reduce(call, flats, how.native_op, sync)
    own = [flats[root] for root in (None, channel.rank) if root in flats]

    def results() -> list[Any]:
        return [quiet().run(how.decode, flat, channel.size) for flat in own]

    return Task(operation, [tensor] * len(own), results, sync)


@for_members
def all_reduce(
    tensor: Tensor, op: int = ReduceOp.SUM, group: Group | None = None, sync_op: bool = True
) -> Task:
    """Replace `tensor` on every rank by the combination of all. Half types round once."""
    channel = channel_of("all_reduce", group, idle_alone=True)
    return _reduce("all_reduce", channel, tensor, {None: tensor}, op, sync_op)


@for_members
def reduce(
    tensor: Tensor,
    dst: int,
    op: int = ReduceOp.SUM,
    group: Group | None = None,
    sync_op: bool = True,
) -> Task:
    """`all_reduce`, which changes only the tensor of the job's rank `dst`."""
    channel = channel_of("reduce", group, idle_alone=True)
    root = place_of("reduce", dst, channel)
    return _reduce("reduce", channel, tensor, {root: tensor}, op, sync_op)


@for_members
def reduce_scatter(
    tensor: Tensor,
    tensor_list: Sequence[Tensor],
    op: int = ReduceOp.SUM,
    group: Group | None = None,
    sync_op: bool = True,
) -> Task:
    """Give `tensor` on the i-th rank the combination of every rank's `tensor_list[i]`."""
    name = "reduce_scatter"
    channel = channel_of(name, group)
    parts = check_list(name, tensor_list, channel.size, checked(name, tensor))
    return _reduce(name, channel, tensor, dict(enumerate(parts)), op, sync_op)
