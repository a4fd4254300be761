"""Each parameter has one owner, which updates it and sends it to the other ranks."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from typing import Any

import paddle
from oarlock.core import autograd
from oarlock.core.errors import AssertedError
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives.writes import array_of
from paddle.distributed._reducer import Reducer
from paddle.distributed.communication import ReduceOp, all_gather, all_reduce, broadcast
from paddle.distributed.communication._tasks import channel_of
from paddle.distributed.communication.group import Group, resolved
from paddle.distributed.parallel import DataParallel, copy_from_first
from paddle.framework.io import save
from paddle.nn import ClipGradByGlobalNorm, Layer
from paddle.nn.clip import ClipGradBase
from paddle.optimizer import LBFGS, Optimizer

Pairs = list[tuple[Tensor, Tensor]]


class _Shards:
    """Who owns what. It makes `optimizer` update only this rank's parameters, and share them."""

    def __init__(self, optimizer: Optimizer, group: Group, splits_gradients: bool) -> None:
        self.group, self.splits_gradients = group, splits_gradients
        self.owners: dict[Tensor, int] = {}
        loads = [0] * group.nranks
        ordered = sorted(
            optimizer._all_parameters(), key=lambda p: (p.stop_gradient, -math.prod(p._shape))
        )
        for parameter in ordered:
            owner = self.owners[parameter] = loads.index(min(loads))
            loads[owner] += math.prod(parameter._shape)
        self._memory, self._apply = optimizer._memory, optimizer._apply
        for _, options in optimizer._groups():
            if "grad_clip" in options:
                options["grad_clip"] = _OwnedOnly(options["grad_clip"], self)
        optimizer._grad_clip = _OwnedOnly(optimizer._grad_clip, self)
        vars(optimizer).update(_apply=self.apply, _shards=self)

    def is_own(self, parameter: Tensor) -> bool:
        """A parameter that joined the optimizer later has no owner, and every rank updates it."""
        return self.owners.get(parameter, self.group.rank) == self.group.rank

    def apply(self, pairs: Sequence[tuple[Tensor, Tensor]]) -> None:
        channel_of("group_sharded_parallel", self.group)  # which refuses to be traced
        for parameter in [p for p in self._memory.slots if not self.is_own(p)]:
            del self._memory.slots[parameter]  # it came from a whole checkpoint
        self._apply(pairs)
        ranks, updated = self.group.ranks, [p for p, _ in pairs if p in self.owners]
        tasks = [broadcast(p, ranks[self.owners[p]], self.group, sync_op=False) for p in updated]
        for task in tasks:
            task.wait()

    def agree_on_overflow(self, scaler: Any) -> None:
        """Make `scaler` skip a step on all ranks if a gradient overflows on any."""
        unscale = scaler._unscale

        def agreed(optimizer: Any) -> None:
            unscale(optimizer)
            if scaler.is_enable():
                stage, overflows = scaler._stage(optimizer)
                all_reduce(flag := paddle.to_tensor(overflows), ReduceOp.MAX, self.group)
                scaler._found_inf = scaler._found_inf or bool(flag)
                scaler._optimizer_states[id(optimizer)] = stage, bool(flag)

        scaler._unscale = agreed


class _OwnedOnly(ClipGradBase):
    """Clips as `clip` would with all gradients at hand, and passes on this rank's own."""

    def __init__(self, clip: ClipGradBase | None, shards: _Shards) -> None:
        self._clip, self._shards = clip, shards

    def _dygraph_clip(self, params_grads: Pairs) -> Pairs:
        shards, pairs = self._shards, params_grads
        if shards.splits_gradients:
            pairs = [pair for pair in pairs if shards.is_own(pair[0])]
        if shards.splits_gradients and isinstance(self._clip, ClipGradByGlobalNorm):
            elsewhere = self._norm_elsewhere([pair for pair in pairs if pair[0] in shards.owners])
            pairs = self._clip([*pairs, (elsewhere, elsewhere)])[:-1]
        elif self._clip is not None:
            pairs = self._clip(pairs)
        return [pair for pair in pairs if shards.is_own(pair[0])]

    def _norm_elsewhere(self, pairs: Pairs) -> Tensor:
        """The norm of the other ranks' gradients, which stands in for them."""
        group, square = self._shards.group, paddle.zeros([], "float64")
        for parameter, gradient in pairs:
            if getattr(parameter, "need_clip", True) and not autograd.is_cleared(gradient):
                wide = gradient.astype("float32") if gradient.dtype.is_half else gradient
                square += wide.abs().square().sum().astype("float64")
        squares: list[Tensor] = []
        all_gather(squares, square, group)
        del squares[group.rank]
        return paddle.add_n(squares).sqrt()


def group_sharded_parallel(
    model: Layer,
    optimizer: Optimizer,
    level: str,
    scaler: Any = None,
    group: Group | None = None,
    offload: bool = False,
    sync_buffers: bool = False,
    buffer_max_size: int = 2**23,
    segment_size: int = 2**20,
    sync_comm: bool = False,
    dp_group: Group | None = None,
    exclude_layer: Any = None,
) -> tuple[Layer, Optimizer, Any]:
    """The model, optimizer and scaler to train with, each rank holding a share of their state.

    Level "os" divides the optimizer's state, and "os_g" the gradients too: the `grad` of another
    rank's parameter then reads as zero. The optimizer's `state_dict` is this rank's share.
    """
    name = "group_sharded_parallel"
    if not (isinstance(model, Layer) and isinstance(optimizer, Optimizer)):
        raise AssertedError(f"{name}: needs a Layer and an Optimizer, got {model!r}, {optimizer!r}")
    if level not in ("os", "os_g", "p_g_os"):
        raise AssertedError(f"{name}: level must be 'os', 'os_g' or 'p_g_os', got {level!r}")
    if level == "p_g_os" or dp_group or exclude_layer or isinstance(optimizer, LBFGS):
        raise NotImplementedError(f"{name}: level 'p_g_os', dp_group, exclude_layer and LBFGS")
    if hasattr(optimizer, "_shards") or isinstance(model, DataParallel):
        raise ValueError(f"{name}: the model or the optimizer is distributed already")
    team = resolved(name, group)
    if channel_of(name, team).size == 1:
        return model, optimizer, scaler
    shards = _Shards(optimizer, team, level == "os_g")
    if scaler is not None and shards.splits_gradients:
        shards.agree_on_overflow(scaler)
    return _Sharded(model, shards, sync_buffers, 4 * buffer_max_size), optimizer, scaler


class _Sharded(DataParallel):
    def __init__(self, layers: Layer, shards: _Shards, sync_buffers: bool, size: int) -> None:
        self.__dict__["_settings"] = shards, sync_buffers, size
        super().__init__(layers, group=shards.group)

    def _connect(self, group: Group, sizes: tuple[float, float]) -> None:
        (shards, sync_buffers, size), layers = self.__dict__["_settings"], self._layers
        copy_from_first([*layers.parameters(), *(layers.buffers() if sync_buffers else ())], group)
        owners = shards.owners if shards.splits_gradients else None
        self._reducer = Reducer(group._gradients, layers.parameters, (size, sizes[1]), owners)

    def no_sync(self) -> Any:
        if self._reducer and self._reducer.owners:
            raise NotImplementedError("no_sync: at level 'os_g', gradients add up on their owners")
        return super().no_sync()


def _whole_state(optimizer: Optimizer, shards: _Shards) -> dict[str, Any]:
    """On the group's first rank, the `state_dict` of an optimizer that was never divided."""
    memory, parameters = optimizer._memory, optimizer._all_parameters()
    own = {
        index: {name: array_of(slot) for name, slot in memory.slots[parameter].items()}
        for index, parameter in enumerate(parameters)
        if parameter in memory.slots and shards.is_own(parameter)
    }
    channel = channel_of("save_group_sharded_model", shards.group)
    sources = range(channel.size if channel.rank == 0 else 0)
    shares = channel.exchange_objects("save_group_sharded_model()", {0: own}, sources)
    present = memory.slots
    memory.slots = {
        parameters[index]: {name: wrap(array) for name, array in slots.items()}
        for share in shares
        for index, slots in share.items()
    }
    try:
        return optimizer.state_dict()
    finally:
        memory.slots = present


def save_group_sharded_model(model: Layer, output: str, optimizer: Optimizer | None = None) -> None:
    """Write model.pdmodel, the model's state, and model.pdopt in the folder `output`.

    All ranks call it, and the first writes. The files are whole, for any number of ranks to load.
    """
    if os.path.isfile(output):
        raise AssertedError(f"save_group_sharded_model: output must be a folder, got {output!r}")
    channel = channel_of("save_group_sharded_model", getattr(model, "group", None))
    states: dict[str, Any] = {"model.pdmodel": model.state_dict()}
    if optimizer is not None:
        shards = getattr(optimizer, "_shards", None)
        states["model.pdopt"] = (
            _whole_state(optimizer, shards) if shards else optimizer.state_dict()
        )
    for file, contents in states.items() if channel.rank == 0 else ():
        save(contents, os.path.join(output, file))
    channel.exchange("save_group_sharded_model()", {}, {})
