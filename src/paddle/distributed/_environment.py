"""This process's place in its job, as the launcher's environment variables give it."""

from __future__ import annotations

import os
from typing import NamedTuple

from paddle.device import build, get_device, set_device

# The rank, the number of ranks, and the rank on this machine.
_LAUNCHERS = (
    ("PADDLE_TRAINER_ID", "PADDLE_TRAINERS_NUM", "PADDLE_LOCAL_RANK"),
    ("PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"),
)
PADDLE_VARIABLES = _LAUNCHERS[0]
SELECTED_GPU = "FLAGS_selected_gpus"
VARIABLES = frozenset(name for names in _LAUNCHERS for name in names)
NEEDS_EXTRA = "several processes need MPI: pip install 'oarlock[distributed]'"


class Position(NamedTuple):
    rank: int
    size: int
    local_rank: int


def _first(column: int, default: int) -> int:
    for names in _LAUNCHERS:
        started = names is PADDLE_VARIABLES or os.environ.get(names[1])
        if started and (value := os.environ.get(names[column])):
            if not value.isdecimal():
                raise ValueError(f"{names[column]} must be a whole number, got {value!r}")
            return int(value)
    return default


def position() -> Position:
    return Position(_first(0, 0), _first(1, 1), _first(2, 0))


def backends() -> tuple[str, ...]:
    """The names that may be asked for. The tensors' device decides which is used."""
    return ("none", "mpi", "gloo", *["nccl"] * build.is_compiled_with_cuda())


def own_gpu() -> int:
    """The launcher's choice, or else the machine's ranks take its GPUs in turn."""
    chosen = os.environ.get(SELECTED_GPU, "").split(",")[0]
    return int(chosen) if chosen else position().local_rank % build.device_count()


def select_gpu() -> None:
    """Leave the first GPU, which every process starts on, for this rank's own."""
    if build.is_compiled_with_cuda():
        os.environ[SELECTED_GPU] = str(index := own_gpu())
        if get_device() == "gpu:0":
            set_device(f"gpu:{index}")


class ParallelEnv:
    """The rank and the size of the job. As in Paddle, `local_rank` is another name for `rank`."""

    def __init__(self) -> None:
        self.rank, self.world_size, self.device_id = position()
        self.device_type = "cpu"
        if build.is_compiled_with_cuda():
            self.device_type, self.device_id = "gpu", own_gpu()
        self.local_rank, self.nranks, self.dev_id = self.rank, self.world_size, self.device_id
        self.current_endpoint = os.environ.get("PADDLE_CURRENT_ENDPOINT", "")
        self.trainer_endpoints = os.environ.get("PADDLE_TRAINER_ENDPOINTS", "").split(",")
