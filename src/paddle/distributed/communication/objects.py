"""Python objects among ranks. They travel as pickles, so the ranks must trust each other."""

from __future__ import annotations

import pickle
from typing import Any

import numpy as np

from paddle.distributed._channel import Channel, pickled
from paddle.distributed.communication._tasks import channel_of, for_members
from paddle.distributed.communication.group import Group, place_of
from paddle.distributed.communication.pairs import peer_of

__all__ = [
    "all_gather_object",
    "broadcast_object_list",
    "recv_object_list",
    "scatter_object_list",
    "send_object_list",
]


def _channel(name: str, group: Group | None, objects: Any) -> Channel:
    if not isinstance(objects, list):
        raise TypeError(f"{name}: needs a list, got {type(objects).__name__}")
    return channel_of(name, group)


@for_members
def all_gather_object(object_list: list[Any], obj: Any, group: Group | None = None) -> None:
    """Make `object_list` the list of every rank's `obj`."""
    name = "all_gather_object"
    object_list[:] = _channel(name, group, object_list).all_gather_objects(name, obj)


@for_members
def broadcast_object_list(object_list: list[Any], src: int, group: Group | None = None) -> None:
    """Give `object_list` on every rank the items that it has on `src`."""
    channel = _channel(name := "broadcast_object_list", group, object_list)
    root = place_of(name, src, channel)
    if root == channel.rank:
        others = set(range(channel.size)) - {root}
        channel.exchange_objects(f"{name}({src})", dict.fromkeys(others, object_list), [])
    else:
        (object_list[:],) = channel.exchange_objects(f"{name}({src})", {}, [root])


@for_members
def scatter_object_list(
    out_object_list: list[Any],
    in_object_list: list[Any] | None = None,
    src: int = 0,
    group: Group | None = None,
) -> None:
    """Make `in_object_list[i]` of `src` the only item of the i-th rank's `out_object_list`."""
    channel = _channel(name := "scatter_object_list", group, out_object_list)
    root = place_of(name, src, channel)
    objects = dict(enumerate(in_object_list or ())) if root == channel.rank else {}
    if root == channel.rank and len(objects) != channel.size:
        raise ValueError(f"{name}: needs {channel.size} objects, got {len(objects)}")
    out_object_list[:] = channel.exchange_objects(f"{name}({src})", objects, [root])


def _peer(name: str, channel: Channel, rank: int | None, place: int | None) -> int:
    if rank is not None and place is not None:
        raise ValueError(f"{name}: give the rank in the job or that in the group, not both")
    if place is not None and place not in range(channel.size):
        raise ValueError(f"{name}: there is no rank {place} in a group of {channel.size}")
    return peer_of(name, (rank or 0) if place is None else channel.ranks[place], channel)


@for_members
def send_object_list(
    object_list: list[Any],
    dst: int | None = None,
    group: Group | None = None,
    dst_in_group: int | None = None,
) -> None:
    """Send the items to one other rank."""
    channel = _channel(name := "send_object_list", group, object_list)
    peer, flat = _peer(name, channel, dst, dst_in_group), pickled(object_list)
    for message in np.array([flat.size], np.int64), flat:
        channel.direct(name, message, peer, True, True)


@for_members
def recv_object_list(
    object_list: list[Any],
    src: int | None = None,
    group: Group | None = None,
    src_in_group: int | None = None,
) -> None:
    """Give `object_list` the items that one other rank sends."""
    channel = _channel(name := "recv_object_list", group, object_list)
    peer, size = _peer(name, channel, src, src_in_group), np.zeros(1, np.int64)
    channel.direct(name, size, peer, False, True)
    channel.direct(name, flat := np.empty(size[0], np.uint8), peer, False, True)
    object_list[:] = pickle.loads(flat.data)
