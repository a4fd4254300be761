"""A rank of a job on GPUs. Its arguments name the programs of `distributed` to check as well."""

import importlib
import sys

import paddle
import paddle.distributed as dist
from gpu import devices


def check_carriers():
    """Each rank has a GPU of its own, and NCCL moves the data unless two share one."""
    rank, own = dist.get_rank(), dist.ParallelEnv().device_id
    dist.all_gather_object(everyone := [], own)
    assert everyone == [0, 1, 0][: dist.get_world_size()] and paddle.get_device() == f"gpu:{own}"
    dist.all_reduce(x := paddle.to_tensor([rank, 2.0]))
    dist.all_gather(found := [], paddle.to_tensor([rank]))
    dist.broadcast(y := paddle.to_tensor([rank + 5]), 1)
    assert x.tolist() == [sum(range(len(everyone))), 2 * len(everyone)] and y.tolist() == [6]
    assert [part.item() for part in found] == [*range(len(everyone))]
    assert all(tensor.place == paddle.CUDAPlace(own) for tensor in (x, y, *found))
    if not devices.is_real():
        wanted = ["allReduce", "send", "recv", "bcast"] if len(everyone) == 2 else []
        assert sys.modules["cupy.cuda.nccl"]._called == wanted


if __name__ == "__main__":
    from distributed.jobs import run_checks

    with devices.default_gpu():
        dist.init_parallel_env()
        run_checks(globals())
        for name in sys.argv[1:]:
            run_checks(vars(importlib.import_module(f"distributed.{name}")))
