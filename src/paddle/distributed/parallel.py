"""One model on every rank, each with a share of the batch."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from oarlock.core.errors import CaptureError
from oarlock.core.state import state
from oarlock.core.tensor import Tensor
from paddle.distributed._environment import ParallelEnv as ParallelEnv
from paddle.distributed._reducer import Reducer
from paddle.distributed.communication import broadcast
from paddle.distributed.communication.group import Group, resolved
from paddle.distributed.communication.group import get_rank as get_rank
from paddle.distributed.communication.group import get_world_size as get_world_size
from paddle.distributed.communication.group import init_parallel_env as init_parallel_env
from paddle.nn import Layer

MEGABYTE = 1 << 20


def copy_from_first(tensors: Iterable[Tensor], group: Group) -> None:
    """Give every rank the first rank's elements, except of tensors that are marked as its own."""
    for tensor in tensors:
        if not (getattr(tensor, "is_distributed", False) or getattr(tensor, "no_sync", False)):
            broadcast(tensor, group.ranks[0], group)


class DataParallel(Layer):
    """`layers`, whose gradients `backward` averages over the ranks.

    All ranks start from the first one's parameters and buffers. Gradients leave during the backward
    pass, in buckets of up to `comm_buffer_size` MB. A rank that does not use a parameter counts as
    a zero, whatever `find_unused_parameters` says. The keys of `state_dict` are those of `layers`.
    """

    def __init__(
        self,
        layers: Layer,
        strategy: Any = None,
        comm_buffer_size: float = 25,
        last_comm_buffer_size: float = 1,
        find_unused_parameters: bool = False,
        group: Group | None = None,
    ) -> None:
        if not isinstance(layers, Layer):
            raise TypeError(f"DataParallel: layers must be a Layer, got {type(layers).__name__}")
        super().__init__(f"{layers.full_name()}_data_parallel")
        # Old scripts pass what init_parallel_env returned as the strategy.
        team = resolved("DataParallel", group or (strategy if type(strategy) is Group else None))
        if strategy is not None and not isinstance(strategy, Group):
            raise NotImplementedError("DataParallel: strategy; choose the ranks with group")
        if not team.is_member():
            raise ValueError(f"DataParallel: this rank is not in the group {team.ranks}")
        self._layers, self.group, self.grad_need_sync = layers, group, True
        self.find_unused_parameters = find_unused_parameters
        self._reducer: Reducer | None = None
        if team.nranks > 1:
            self._connect(team, (comm_buffer_size * MEGABYTE, last_comm_buffer_size * MEGABYTE))

    def _connect(self, group: Group, sizes: tuple[float, float]) -> None:
        layers = self._layers
        copy_from_first([*layers.parameters(), *layers.buffers()], group)
        self._reducer = Reducer(group._gradients, layers.parameters, sizes)

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        if self._reducer is None or not (state.grad and self.grad_need_sync):
            return self._layers(*inputs, **kwargs)
        if state.graph is not None:
            raise CaptureError(
                "DataParallel: averaging gradients cannot be part of a graph; "
                "apply to_static to the layer inside"
            )
        with self._reducer.watching():
            return self._layers(*inputs, **kwargs)

    @contextlib.contextmanager
    def no_sync(self) -> Iterator[None]:
        """The gradients of forward passes in this block stay local, until a later pass averages."""
        before, self.grad_need_sync = self.grad_need_sync, False
        try:
            yield
        finally:
            self.grad_need_sync = before

    def scale_loss(self, loss: Tensor) -> Tensor:
        """`loss` itself, as `backward` averages. For scripts from before Paddle 2."""
        return loss

    def apply_collective_grads(self) -> None:
        """Nothing is left to do, as `backward` averages. For scripts from before Paddle 2."""

    def state_dict(self, *args: Any, **kwargs: Any) -> dict[str, Tensor]:
        """That of `layers`."""
        return self._layers.state_dict(*args, **kwargs)

    def set_state_dict(
        self, state_dict: Mapping[str, Any], use_structured_name: bool = True
    ) -> tuple[list[str], list[str]]:
        """Load it into `layers`."""
        return self._layers.set_state_dict(state_dict, use_structured_name)

    set_dict = load_dict = set_state_dict
