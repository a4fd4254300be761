"""Tensors from one rank to another. They arrive in the order in which they were sent."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from oarlock.core.tensor import Tensor
from paddle.distributed._channel import Channel
from paddle.distributed.communication._tasks import (
    Task,
    channel_of,
    checked,
    flat_copy,
    for_members,
    room_for,
)
from paddle.distributed.communication.group import Group, place_of

__all__ = ["P2POp", "batch_isend_irecv", "irecv", "isend", "recv", "send"]


def peer_of(name: str, rank: Any, channel: Channel) -> int:
    if (peer := place_of(name, rank, channel)) == channel.rank:
        raise ValueError(f"{name}: rank {rank} is this rank itself")
    return peer


@for_members
def send(tensor: Tensor, dst: int = 0, group: Group | None = None, sync_op: bool = True) -> Task:
    """Send the present elements of `tensor` to the job's rank `dst`."""
    channel, flat = channel_of("send", group), flat_copy(checked("send", tensor))
    peer = peer_of("send", dst, channel)
    return Task(channel.direct("send", flat, peer, True, sync_op), sync=sync_op)


@for_members
def recv(tensor: Tensor, src: int = 0, group: Group | None = None, sync_op: bool = True) -> Task:
    """Fill `tensor` with what the job's rank `src` sends, which must have its dtype and size."""
    channel, flat = channel_of("recv", group), room_for(checked("recv", tensor))
    operation = channel.direct("recv", flat, peer_of("recv", src, channel), False, sync_op)
    return Task(operation, [tensor], lambda: [flat], sync_op)


def isend(tensor: Tensor, dst: int, group: Group | None = None) -> Task:
    """`send`, without waiting."""
    return send(tensor, dst, group, sync_op=False)


def irecv(tensor: Tensor, src: Any = None, group: Group | None = None) -> Task:
    """`recv`, without waiting. `src` must be given."""
    return recv(tensor, src, group, sync_op=False)


class P2POp:
    """A call of `isend` or `irecv`, for `batch_isend_irecv` to make."""

    def __init__(
        self, op: Callable[..., Task], tensor: Tensor, peer: int, group: Group | None = None
    ) -> None:
        if op not in (isend, irecv):
            raise RuntimeError(f"P2POp: op must be isend or irecv, got {op!r}")
        self.op, self.tensor, self.peer, self.group = op, tensor, peer, group


def batch_isend_irecv(p2p_op_list: Sequence[P2POp]) -> list[Task]:
    """Start them all. Returns a task for each."""
    if not all(isinstance(call, P2POp) for call in p2p_op_list):
        raise RuntimeError(f"batch_isend_irecv: needs a list of P2POps, got {p2p_op_list!r}")
    return [call.op(call.tensor, call.peer, call.group) for call in p2p_op_list]
