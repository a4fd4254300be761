"""Train on two "machines", kill a rank, and resume from the last checkpoint.

The machines are Linux network namespaces joined by a virtual cable, so this needs root and `ip`.
It makes them, runs Paddle's launcher in each, and removes them again. On real machines, run the
same launcher on each with `--train FOLDER`, where FOLDER is shared.
"""

import argparse
import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import paddle
import paddle.distributed as dist

ADDRESSES = "10.213.0.1", "10.213.0.2"
EPOCHS = 6


def train(folder: Path, fatal_epoch: int | None) -> None:
    """An ordinary data-parallel script, which learns to tell a disc from the ring around it."""
    dist.init_parallel_env()
    points = np.random.default_rng(0).normal(size=(2048, 2)).astype("float32")
    x, y = paddle.to_tensor(points), paddle.to_tensor((points**2).sum(1) > 1.4, "int64")
    paddle.seed(0)
    layers = paddle.nn.Linear(2, 256), paddle.nn.ReLU(), paddle.nn.Linear(256, 2)
    model = paddle.DataParallel(paddle.nn.Sequential(*layers))
    optimizer = paddle.optimizer.Adam(0.01, parameters=model.parameters())
    sampler = paddle.io.DistributedBatchSampler(points, 64, shuffle=True)
    checkpoint, done = folder / "checkpoint.pdparams", 0
    if checkpoint.exists():
        saved = paddle.load(str(checkpoint))
        model.set_state_dict(saved["model"])
        optimizer.set_state_dict(saved["optimizer"])
        print(f"resuming after epoch {(done := saved['epoch'])}")
    for epoch in range(done + 1, EPOCHS + 1):
        sampler.set_epoch(epoch)
        for step, rows in enumerate(sampler):
            if (epoch, step, dist.get_rank()) == (fatal_epoch, 5, 1):
                os.kill(os.getpid(), signal.SIGKILL)
            paddle.nn.functional.cross_entropy(model(x[rows]), y[rows]).backward()
            optimizer.step()
            optimizer.clear_grad()
        if dist.get_rank() == 0:  # one file, which `save` replaces whole or not at all
            state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
            paddle.save(state | {"epoch": epoch}, str(checkpoint))
            accuracy = (model(x).argmax(1) == y).astype("float32").mean().item()
            print(f"epoch {epoch}: accuracy {accuracy:.3f}")


def ip(command: str) -> None:
    subprocess.run(["ip", *command.split()], check=True)


@contextlib.contextmanager
def two_machines():
    with contextlib.ExitStack() as cleanup:
        names = [f"oarlock-{os.getpid()}-{index}" for index in range(2)]
        for name in names:
            ip(f"netns add {name}")
            cleanup.callback(ip, f"netns delete {name}")
        ip(f"link add eth0 netns {names[0]} type veth peer name eth0 netns {names[1]}")
        for name, address in zip(names, ADDRESSES):
            ip(f"-n {name} address add {address}/24 dev eth0")
            ip(f"-n {name} link set eth0 up")
            ip(f"-n {name} link set lo up")
        yield names


def run_job(machines: list[str], folder: str, *options: str) -> int:
    launch = sys.executable, "-m", "paddle.distributed.launch", "--ips", ",".join(ADDRESSES)
    command = *launch, "--log_dir", folder, __file__, "--train", folder, *options
    # The namespaces share memory, through which MPI would otherwise take a short cut.
    environment = os.environ | {"UCX_TLS": "tcp,self", "FI_PROVIDER": "tcp"}
    with contextlib.ExitStack() as cleanup:
        launchers = []
        for name in machines:
            launcher = subprocess.Popen(["ip", "netns", "exec", name, *command], env=environment)
            launchers.append(cleanup.enter_context(launcher))
            cleanup.callback(launcher.terminate)
        return max(launcher.wait() for launcher in launchers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", type=Path, metavar="FOLDER", help="be one rank of a job")
    parser.add_argument("--fatal-epoch", type=int, help="the epoch in which rank 1 is killed")
    options = parser.parse_args()
    if options.train:
        return train(options.train, options.fatal_epoch)
    if sys.platform != "linux" or os.geteuid():
        sys.exit("Network namespaces need Linux and root.")
    with two_machines() as machines, tempfile.TemporaryDirectory() as folder:
        status = run_job(machines, folder, "--fatal-epoch", "4")
        print(f"The job ended with status {status}. Starting it again.", flush=True)
        status = run_job(machines, folder)
        counter = "cat", "/sys/class/net/eth0/statistics/tx_bytes"
        sent = int(subprocess.check_output(["ip", "netns", "exec", machines[1], *counter]))
        print(f"The second machine sent {sent} bytes over the cable.")
    sys.exit(status)


if __name__ == "__main__":
    main()
