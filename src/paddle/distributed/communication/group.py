"""The job's ranks, and groups of them."""

from __future__ import annotations

import datetime
import functools
import itertools
from collections.abc import Iterable
from numbers import Integral
from typing import Any

from oarlock.core.errors import AssertedError
from paddle.distributed._channel import Channel, refuse_in_graph
from paddle.distributed._environment import backends, position, select_gpu

_TIMEOUT = datetime.timedelta(seconds=1800)
_groups: dict[int, Group] = {}
_ids = itertools.count(1)


class Group:
    """Some of the job's ranks. In a process that is not among them, `rank` and `nranks` are -1."""

    backend = "MPI"

    def __init__(self, id: int, ranks: list[int], timeout: datetime.timedelta = _TIMEOUT) -> None:
        self.id, self.ranks, self.name = id, ranks, f"_default_pg{id or ''}"
        own = position().rank
        self.rank = ranks.index(own) if own in ranks else -1
        self.nranks = self.world_size = len(ranks) if own in ranks else -1
        self._place = ranks, own, timeout.total_seconds()
        self._channel = Channel(id, *self._place) if own in ranks else None

    @functools.cached_property
    def _gradients(self) -> Channel:
        """A channel of their own, as they leave in no fixed order with other collectives."""
        return Channel((self.id, "gradients"), *self._place)

    def is_member(self) -> bool:
        return self.rank >= 0

    def get_group_rank(self, rank: int) -> int:
        """The place in this group of the job's `rank`, or -1."""
        return self.ranks.index(rank) if self.is_member() and rank in self.ranks else -1

    def get_global_rank(self, rank: int) -> int:
        """The job's rank that has this place in the group, or -1."""
        return self.ranks[rank] if 0 <= rank < self.nranks else -1

    def __deepcopy__(self, memo: Any) -> Group:
        return self

    def __repr__(self) -> str:
        ranks = ", ".join(map(str, self.ranks))
        return (
            f"rank: {self.rank}, nranks: {self.nranks}, id: {self.id}, ranks: {ranks}; "
            f"name: {self.name}"
        )


def resolved(name: str, group: Group | None) -> Group:
    """`group`, or else that of all ranks. A world of one needs no setting up."""
    if group is None:
        if 0 in _groups:
            return _groups[0]
        if position().size > 1:
            raise RuntimeError(f"{name}: call paddle.distributed.init_parallel_env() first")
        return Group(0, [position().rank])
    if not isinstance(group, Group):
        raise TypeError(f"{name}: group must be a Group, got {group!r}")
    if group.id and _groups.get(group.id) is not group:
        raise RuntimeError(f"{name}: group {group.id} has been destroyed")
    return group


def place_of(name: str, rank: Any, channel: Channel) -> int:
    if not isinstance(rank, Integral) or rank not in channel.ranks:
        raise AssertedError(f"{name}: rank {rank!r} is not among {list(channel.ranks)}")
    return channel.ranks.index(rank)


def init_parallel_env(nccl_config: Any = None) -> Group | None:
    """Join the job's other ranks. Returns the group of all, or None in a world of one."""
    if nccl_config is not None:
        raise NotImplementedError("init_parallel_env: nccl_config is not supported")
    if 0 not in _groups and (size := position().size) > 1:
        refuse_in_graph("init_parallel_env")
        select_gpu()
        _groups[0] = Group(0, list(range(size)))
    return _groups.get(0)


def is_initialized() -> bool:
    """Whether this process has joined others; as in Paddle, never in a world of one."""
    return 0 in _groups


def is_available() -> bool:
    """True: a world of one needs nothing installed."""
    return True


def get_rank(group: Group | None = None) -> int:
    """This process's place in `group`, or in the job."""
    return position().rank if group is None else group.rank


def get_world_size(group: Group | None = None) -> int:
    """The number of ranks in `group`, or in the job."""
    return position().size if group is None else group.nranks


def new_group(
    ranks: Iterable[int] | None = None,
    backend: str | None = None,
    timeout: datetime.timedelta = _TIMEOUT,
    nccl_comm_init_option: int = 0,
    nccl_config: Any = None,
) -> Group:
    """A group of `ranks`, in ascending order. Every rank of the job must make the same calls.

    An operation of the group that waits for longer than `timeout` raises TimeoutError.
    """
    if str(backend).lower() not in backends():
        raise NotImplementedError(f"new_group: there is no backend {backend!r} here")
    if nccl_comm_init_option or nccl_config:
        raise NotImplementedError("new_group: nccl_comm_init_option and nccl_config")
    if not isinstance(timeout, datetime.timedelta):
        raise TypeError(f"new_group: timeout must be a timedelta, got {timeout!r}")
    refuse_in_graph("new_group")
    everyone = resolved("new_group", None).ranks
    chosen = sorted(everyone if ranks is None else ranks)
    if not chosen or len(set(chosen) & set(everyone)) != len(chosen):
        raise AssertedError(f"new_group: needs distinct ranks below {len(everyone)}, got {chosen}")
    group = Group(next(_ids), [*map(int, chosen)], timeout)
    _groups[group.id] = group
    return group


def get_group(id: int = 0) -> Group | None:
    """The group with this `id`, if there is one. That of all ranks has 0."""
    return _groups.get(id)


def get_backend(group: Group | None = None) -> str:
    """What connects the group: "MPI". The data of tensors on GPUs goes by NCCL."""
    return resolved("get_backend", group).backend


def destroy_process_group(group: Group | None = None) -> None:
    """Forget `group`, or all groups."""
    if group is None or resolved("destroy_process_group", group).id == 0:
        _groups.clear()
    else:
        del _groups[group.id]
