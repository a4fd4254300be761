"""What a workload is, and the table of them all."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.libraries import Library

Step = Callable[[], Any]
Prepare = Callable[[Library], Step]


@dataclass(frozen=True)
class Group:
    """Workloads that share a table, a way of being timed, and targets."""

    title: str
    peers: tuple[str, ...]
    rivals: tuple[str, ...]  # the targets are speed-ups over the fastest of these peers
    each_target: float | None = None
    mean_target: float | None = None
    rounds: int = 5
    round_seconds: float = 0.1
    settle_seconds: float = 0.3  # the longest wait for a library's threads to stop spinning
    checked_calls: int = 1  # how many calls' results are compared with PyTorch's
    tolerance: float = 1e-4
    first_calls: bool = False  # whether to report them, on a cold and a warm cache


@dataclass(frozen=True)
class Workload:
    name: str
    group: Group
    prepare: Prepare
    flops: int | None = None  # of one call by the direct method, two for a multiply-add


WORKLOADS: dict[str, Workload] = {}


def register(name: str, group: Group, prepare: Prepare, flops: int | None = None) -> None:
    if name in WORKLOADS:
        raise ValueError(f"there are two workloads named {name}")
    WORKLOADS[name] = Workload(name, group, prepare, flops)


def workload(group: Group) -> Callable[[Prepare], Prepare]:
    """Register a function under its own name."""

    def decorate(prepare: Prepare) -> Prepare:
        register(prepare.__name__, group, prepare)
        return prepare

    return decorate


def normal(*shape: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).standard_normal(shape, dtype=np.float32)
