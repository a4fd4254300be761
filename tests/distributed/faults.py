"""A job in which rank 1 ends in the way that the argument names."""

import os
import re
import signal
import sys
import time
from pathlib import Path

import paddle
import paddle.distributed as dist
from oarlock.core import system
from oarlock.core.state import settings


def work(fault):
    is_chosen = dist.get_rank() == 1
    if fault == "early" and is_chosen:
        raise KeyError("before the start")
    dist.init_parallel_env()
    print("threads", settings.threads or system.thread_count(), flush=True)
    dist.barrier()
    if fault == "raise" and is_chosen:
        raise KeyError("in the middle")
    if fault == "kill" and is_chosen:
        os.kill(os.getpid(), signal.SIGKILL)
    if fault == "launcher" and is_chosen:
        orders = Path(f"/proc/{os.getppid()}/environ").read_text()
        os.kill(int(re.search(r'"launcher": (\d+)', orders)[1]), signal.SIGKILL)
        time.sleep(60)
    if fault == "leave" and is_chosen:
        sys.exit()
    if fault == "large":
        x = paddle.full([2**29 + 5], dist.get_rank() + 1, "int32")
        dist.all_reduce(x)
        assert (x.min().item(), x.max().item()) == (3, 3)
        x[-1] = dist.get_rank()
        dist.broadcast(x, 1)
        assert x[-2:].tolist() == [3, 1]
    dist.all_reduce(total := paddle.to_tensor(dist.get_rank() + 1))
    print(f"rank {dist.get_rank()} has {total.item()}", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "spawn":
        assert dist.spawn(work, ["none"], 2, join=False).join()
        dist.spawn(work, ["raise"], 2)
    work(sys.argv[1])
