"""ResNet-18's training throughput on one and on two one-thread ranks, beside PyTorch's on gloo.

python -m benchmarks.distributed [--peer-python PYTHON_WITH_TORCH]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WARM_UP = 2  # steps; the second plans again, for the layout that the first gave the weights


def oarlock_step(options):
    import paddle

    paddle.distributed.init_parallel_env()
    model = paddle.DataParallel(paddle.vision.models.resnet18())
    optimizer = paddle.optimizer.Momentum(0.01, 0.9, model.parameters())
    x = paddle.randn([options.batch, 3, options.side, options.side])
    y = paddle.randint(0, 1000, [options.batch])

    def step():
        paddle.nn.functional.cross_entropy(model(x), y).backward()
        optimizer.step()
        optimizer.clear_grad()

    return model, step


def torch_resnet18():
    from torch import nn

    def normed(inputs, outputs, size, stride):
        conv = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
        return nn.Sequential(conv, nn.BatchNorm2d(outputs))

    class Block(nn.Module):
        def __init__(self, inputs, outputs):
            super().__init__()
            stride = outputs // inputs
            self.first = normed(inputs, outputs, 3, stride)
            self.second = normed(outputs, outputs, 3, 1)
            self.skip = normed(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

        def forward(self, x):
            return (self.second(self.first(x).relu_()) + self.skip(x)).relu_()

    widths = 64, 64, 64, 128, 128, 256, 256, 512, 512
    stem = normed(3, 64, 7, 2), nn.ReLU(True), nn.MaxPool2d(3, 2, 1)
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 1000)
    return nn.Sequential(*stem, *map(Block, widths, widths[1:]), *head)


def torch_step(options):
    import torch

    model = torch_resnet18()
    if int(os.environ["WORLD_SIZE"]) > 1:
        place = {"rank": int(os.environ["RANK"]), "world_size": int(os.environ["WORLD_SIZE"])}
        torch.distributed.init_process_group("gloo", f"file://{options.folder}/store", **place)
        model = torch.nn.parallel.DistributedDataParallel(model)
    optimizer = torch.optim.SGD(model.parameters(), 0.01, 0.9)
    x = torch.randn(options.batch, 3, options.side, options.side)
    y = torch.randint(0, 1000, [options.batch])

    def step():
        torch.nn.functional.cross_entropy(model(x), y).backward()
        optimizer.step()
        optimizer.zero_grad()

    return model, step


def be_a_rank(options):
    model, step = {"Oarlock": oarlock_step, "PyTorch": torch_step}[options.worker](options)
    seconds = []
    for _ in range(WARM_UP + options.steps):
        start = time.perf_counter()
        step()
        seconds.append(time.perf_counter() - start)
    trained = [p.detach().numpy() for p in model.parameters() if p.requires_grad]
    result = {
        "seconds": statistics.median(seconds[WARM_UP:]),
        "bytes": sum(p.nbytes for p in trained),
        "checksum": sum(float(p.sum(dtype="float64")) for p in trained),
    }
    Path(options.folder, f"{os.getpid()}.json").write_text(json.dumps(result))


def measure(library, ranks, options):
    """Images a second over all ranks, and the bytes of the gradients."""
    with tempfile.TemporaryDirectory() as folder:
        work = ["-m", "benchmarks.distributed", "--worker", library, "--folder", folder]
        work += [f"--{name}={getattr(options, name)}" for name in ("batch", "side", "steps")]
        environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        if library == "Oarlock":
            launch = "-m", "paddle.distributed.launch", "--log_level=ERROR", f"--log_dir={folder}"
            command = sys.executable, *launch, f"--nproc_per_node={ranks}", sys.executable, *work
            processes = [subprocess.Popen(command, env=environment)]
        else:
            environment |= {"WORLD_SIZE": str(ranks), "GLOO_SOCKET_IFNAME": "lo"}
            processes = [
                subprocess.Popen(
                    [options.peer_python, *work], env=environment | {"RANK": str(rank)}
                )
                for rank in range(ranks)
            ]
        try:
            if any(process.wait(600) for process in processes):
                sys.exit(f"{library} failed on {ranks} ranks")
        finally:
            for process in processes:
                process.terminate()
        results = [json.loads(path.read_text()) for path in Path(folder).glob("*.json")]
    if len(results) != ranks or len({result["checksum"] for result in results}) != 1:
        sys.exit(f"{library}'s ranks ended with different weights: {results}")
    return ranks * options.batch / max(r["seconds"] for r in results), results[0]["bytes"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", help="a Python that has PyTorch")
    parser.add_argument("--batch", type=int, default=16, help="images for each rank")
    parser.add_argument("--side", type=int, default=224, help="of an image, in pixels")
    parser.add_argument("--steps", type=int, default=4, help="timed in each round")
    parser.add_argument("--rounds", type=int, default=3, help="one rank and two take turns")
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    parser.add_argument("--folder", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker:
        return be_a_rank(options)
    print("| library | one rank, images/s | two ranks, images/s | ratio | gradient bytes |")
    print("| --- | --- | --- | --- | --- |", flush=True)
    for library in ["Oarlock", "PyTorch"] if options.peer_python else ["Oarlock"]:
        rounds = [[measure(library, n, options) for n in (1, 2)] for _ in range(options.rounds)]
        one, two = (statistics.median(speed for speed, _ in runs) for runs in zip(*rounds))
        size = rounds[0][0][1]
        print(f"| {library} | {one:.1f} | {two:.1f} | {two / one:.2f} | {size:,} |", flush=True)


if __name__ == "__main__":
    main()
