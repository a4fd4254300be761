"""Training in several processes, on one machine or many. MPI carries the data."""

from paddle import _lazy
from paddle.distributed import _faults
from paddle.distributed._environment import ParallelEnv
from paddle.distributed.communication import *
from paddle.distributed.communication.group import (
    destroy_process_group,
    get_backend,
    get_group,
    get_rank,
    get_world_size,
    init_parallel_env,
    is_available,
    is_initialized,
    new_group,
)
from paddle.distributed.spawn import spawn

_LAZY = {name: f"distributed.{name}" for name in ("fleet", "launch", "parallel", "sharding")}
__getattr__ = _lazy.load_on_use(globals(), _LAZY | {"DataParallel": "distributed.parallel"})
_faults.end_job_on_error()
