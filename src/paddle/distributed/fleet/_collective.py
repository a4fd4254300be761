"""Starting a job, and wrapping what it trains."""

from __future__ import annotations

from typing import Any

from paddle.distributed.communication import barrier
from paddle.distributed.communication.group import (
    Group,
    get_rank,
    get_world_size,
    init_parallel_env,
    resolved,
)
from paddle.distributed.fleet._strategy import DistributedStrategy
from paddle.distributed.parallel import DataParallel
from paddle.framework import in_dynamic_mode
from paddle.nn import Layer

__all__ = [
    "HybridCommunicateGroup",
    "PaddleCloudRoleMaker",
    "barrier_worker",
    "distributed_model",
    "distributed_optimizer",
    "distributed_scaler",
    "get_hybrid_communicate_group",
    "init",
    "is_first_worker",
    "worker_index",
    "worker_num",
]

_chosen: list[DistributedStrategy] = []


class PaddleCloudRoleMaker:
    """Says that the job is collective, the only kind there is."""

    def __init__(self, is_collective: bool = False) -> None:
        self._is_collective = is_collective


class HybridCommunicateGroup:
    """How the ranks are arranged: all along the axis of data parallelism."""

    def get_data_parallel_group(self) -> Group:
        return resolved("get_data_parallel_group", None)

    def get_data_parallel_rank(self) -> int:
        return get_rank()

    def get_data_parallel_world_size(self) -> int:
        return get_world_size()

    def _first(self) -> int:
        return 0

    def _one(self) -> int:
        return 1

    get_global_rank = get_data_parallel_rank
    get_model_parallel_rank = get_sharding_parallel_rank = get_stage_id = _first
    get_model_parallel_world_size = get_sharding_parallel_world_size = _one
    get_pipe_parallel_world_size = _one


def _strategy(name: str) -> DistributedStrategy:
    if not _chosen:
        raise RuntimeError(f"fleet.{name}: call fleet.init first")
    return _chosen[0]


def _choose(strategy: DistributedStrategy) -> None:
    if not isinstance(strategy, DistributedStrategy):
        raise TypeError(f"fleet: strategy must be a DistributedStrategy, got {strategy!r}")
    if get_world_size() > 1 and not in_dynamic_mode():
        raise NotImplementedError("fleet: training a static Program on several ranks")
    strategy._check(get_world_size())
    _chosen[:] = [strategy]


def init(
    role_maker: PaddleCloudRoleMaker | None = None,
    is_collective: bool = False,
    strategy: DistributedStrategy | None = None,
    log_level: int | str = "INFO",
) -> None:
    """Join the job's other ranks. It logs nothing."""
    if not (is_collective if role_maker is None else role_maker._is_collective):
        raise NotImplementedError("fleet.init: parameter servers; pass is_collective=True")
    _choose(strategy or DistributedStrategy())
    init_parallel_env()


def distributed_model(model: Layer) -> Layer:
    """`model` in a DataParallel; in a world of one, `model` itself."""
    strategy = _strategy("distributed_model")
    if get_world_size() == 1:
        return model
    sizes = strategy.fuse_grad_size_in_MB, strategy.last_comm_group_size_MB
    return DataParallel(model, None, *sizes, strategy.find_unused_parameters)


def distributed_optimizer(optimizer: Any, strategy: DistributedStrategy | None = None) -> Any:
    """`optimizer` itself, as the model averages the gradients."""
    _choose(strategy or _strategy("distributed_optimizer"))
    return optimizer


def distributed_scaler(scaler: Any) -> Any:
    """`scaler` itself, as all ranks have the same gradients."""
    return scaler


def get_hybrid_communicate_group() -> HybridCommunicateGroup:
    """The arrangement of the ranks."""
    _strategy("get_hybrid_communicate_group")
    return HybridCommunicateGroup()


def worker_index() -> int:
    """This process's rank."""
    return get_rank()


def worker_num() -> int:
    """The number of ranks."""
    return get_world_size()


def is_first_worker() -> bool:
    """Whether this is rank 0."""
    return get_rank() == 0


def barrier_worker() -> None:
    """Wait until every rank has come here."""
    barrier()
