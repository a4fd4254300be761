"""Collectives that copy tensors among ranks. `src` and `dst` are the job's ranks."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

from oarlock.core import devices
from oarlock.core.tensor import Tensor
from oarlock.primitives.creation import zeros_like
from paddle.distributed._channel import Channel, Operation
from paddle.distributed.communication._tasks import (
    Task,
    channel_of,
    check_list,
    checked,
    flat_copy,
    for_members,
    kind_of,
    room_for,
)
from paddle.distributed.communication.group import Group, place_of

__all__ = ["all_gather", "alltoall", "alltoall_single", "barrier", "broadcast", "gather", "scatter"]


def _outputs(name: str, given: Any, models: list[Tensor]) -> list[Tensor]:
    """The tensors of the list `given`, which if it is empty gets new ones like `models`."""
    if isinstance(given, list) and not given:
        given += [devices.beside(model, zeros_like, model) for model in models]
    return check_list(name, given, len(models))


def _exchange(
    exchange: Callable[..., Operation],
    place: Any,
    call: str,
    sends: dict[int, Any],
    targets: dict[int, Tensor],
    sync: bool,
) -> Task:
    receives = {rank: room_for(target, place) for rank, target in targets.items()}
    operation = exchange(call, sends, receives, sync)
    return Task(operation, list(targets.values()), lambda: list(receives.values()), sync)


def _gathered(name: str, given: Any, tensor: Tensor, count: int) -> dict[int, Tensor]:
    return dict(enumerate(check_list(name, _outputs(name, given, [tensor] * count), count, tensor)))


@for_members
def barrier(group: Group | None = None) -> None:
    """Wait until every rank has come here."""
    channel_of("barrier", group, idle_alone=True).exchange("barrier()", {}, {})


@for_members
def broadcast(tensor: Tensor, src: int, group: Group | None = None, sync_op: bool = True) -> Task:
    """Give `tensor` on every rank the elements that it has on `src`."""
    channel = channel_of("broadcast", group, idle_alone=True)
    root = place_of("broadcast", src, channel)
    call = f"broadcast({kind_of(checked('broadcast', tensor))}, {src})"
    if channel.size == 1:
        return Task(sync=sync_op)
    make, targets = (flat_copy, []) if root == channel.rank else (room_for, [tensor])
    flat = make(tensor, channel.place_for(tensor))
    return Task(channel.broadcast(call, flat, root, sync_op), targets, lambda: [flat], sync_op)


@for_members
def all_gather(
    tensor_list: list[Tensor], tensor: Tensor, group: Group | None = None, sync_op: bool = True
) -> Task:
    """Put each rank's `tensor` in `tensor_list`, which is empty or has a tensor for each rank."""
    channel = channel_of("all_gather", group)
    targets = _gathered("all_gather", tensor_list, checked("all_gather", tensor), channel.size)
    place, call = channel.place_for(tensor), f"all_gather({kind_of(tensor)})"
    sends = dict.fromkeys(targets, flat_copy(tensor, place))
    return _exchange(channel.exchange, place, call, sends, targets, sync_op)


@for_members
def gather(
    tensor: Tensor,
    gather_list: list[Tensor] | None = None,
    dst: int = 0,
    group: Group | None = None,
    sync_op: bool = True,
) -> Task:
    """`all_gather`, which fills only the list of `dst`."""
    channel = channel_of("gather", group)
    root = place_of("gather", dst, channel)
    call = f"gather({kind_of(checked('gather', tensor))}, {dst})"
    targets = _gathered("gather", gather_list, tensor, channel.size) if root == channel.rank else {}
    sends = {root: flat_copy(tensor, place := channel.place_for(tensor))}
    return _exchange(channel.exchange, place, call, sends, targets, sync_op)


@for_members
def scatter(
    tensor: Tensor,
    tensor_list: Sequence[Tensor] | None = None,
    src: int = 0,
    group: Group | None = None,
    sync_op: bool = True,
) -> Task:
    """Give `tensor` on the i-th rank the elements of `tensor_list[i]` on `src`."""
    channel = channel_of("scatter", group)
    root = place_of("scatter", src, channel)
    call = f"scatter({kind_of(checked('scatter', tensor))}, {src})"
    parts = check_list("scatter", tensor_list, channel.size, tensor) if root == channel.rank else []
    place = channel.place_for(tensor)
    sends = {rank: flat_copy(part, place) for rank, part in enumerate(parts)}
    return _exchange(channel.exchange, place, call, sends, {root: tensor}, sync_op)


def _check_exchange(name: str, channel: Channel, tensors: list[Tensor], own: Sequence[int]) -> str:
    """The call, given the elements that this rank sends to itself and expects from itself."""
    if len(labels := sorted({tensor.dtype.label for tensor in tensors})) > 1:
        raise ValueError(f"{name}: the tensors must have one dtype, got {labels}")
    if own[0] != own[1]:
        rank = channel.ranks[channel.rank]
        raise ValueError(f"{name}: rank {rank} keeps {own[0]} elements, and has room for {own[1]}")
    return f"{name}({labels[0]})"


@for_members
def alltoall(
    out_tensor_list: list[Tensor],
    in_tensor_list: Sequence[Tensor],
    group: Group | None = None,
    sync_op: bool = True,
) -> Task:
    """Send `in_tensor_list[j]` of the i-th rank to `out_tensor_list[i]` of the j-th.

    An empty `out_tensor_list` gets tensors shaped like the inputs.
    """
    channel = channel_of("alltoall", group)
    inputs = check_list("alltoall", in_tensor_list, channel.size)
    outputs = _outputs("alltoall", out_tensor_list, inputs)
    own = [math.prod(side[channel.rank]._shape) for side in (inputs, outputs)]
    call = _check_exchange("alltoall", channel, inputs + outputs, own)
    place = channel.place_for(inputs[0])
    sends = {rank: flat_copy(part, place) for rank, part in enumerate(inputs)}
    return _exchange(
        channel.exchange_unequal, place, call, sends, dict(enumerate(outputs)), sync_op
    )


def _split(flat: Any, tensor: Tensor, sizes: Any, count: int) -> dict[int, Any]:
    rows = tensor._shape[0] if tensor.ndim else 1
    sizes = list(sizes or [rows // count] * count)
    if len(sizes) != count or sum(sizes) != rows or min(sizes) < 0:
        raise ValueError(f"alltoall_single: cannot split {rows} rows as {sizes} for {count} ranks")
    edges = itertools.accumulate([n * math.prod(tensor._shape[1:]) for n in sizes], initial=0)
    return {rank: flat[low:high] for rank, (low, high) in enumerate(itertools.pairwise(edges))}


@for_members
def alltoall_single(
    out_tensor: Tensor,
    in_tensor: Tensor,
    in_split_sizes: Sequence[int] | None = None,
    out_split_sizes: Sequence[int] | None = None,
    group: Group | None = None,
    sync_op: bool = True,
) -> Task:
    """`alltoall` of runs of rows, which are equal unless their sizes are given."""
    name = "alltoall_single"
    channel = channel_of(name, group)
    place = channel.place_for(checked(name, in_tensor))
    flat = room_for(checked(name, out_tensor), place)
    sends = _split(flat_copy(in_tensor, place), in_tensor, in_split_sizes, channel.size)
    receives = _split(flat, out_tensor, out_split_sizes, channel.size)
    own = [len(side[channel.rank]) for side in (sends, receives)]
    call = _check_exchange(name, channel, [in_tensor, out_tensor], own)
    operation = channel.exchange_unequal(call, sends, receives, sync_op)
    return Task(operation, [out_tensor], lambda: [flat], sync_op)
