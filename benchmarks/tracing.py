"""What `to_static` itself costs, and memory over a long run. Each runs in a process of its own.

`python -m benchmarks.tracing NAME` prints one measurement's figures as JSON.
"""

import json
import os
import random
import sys
import time
import timeit
from pathlib import Path

import paddle
from paddle import nn

SIZES = 200
CHAIN_LENGTHS = (1000, 10_000)
STEPS = 5000


def traces_over_sizes() -> int:
    """Through ResNet-18, with batch, height and width all changing."""
    model, rng = paddle.jit.to_static(paddle.vision.models.resnet18().eval()), random.Random(0)
    shapes: dict[tuple[int, ...], None] = {}
    while len(shapes) < SIZES:
        shapes[rng.randint(1, 4), 3, rng.randint(32, 96), rng.randint(32, 96)] = None
    with paddle.no_grad():
        for shape in shapes:
            model(paddle.randn(shape))
    if any("eagerly" in line for line in model.forward.diagnostics):
        raise RuntimeError(model.forward.diagnostics)
    return model.forward.get_traced_count()


def call_seconds() -> float:
    function = paddle.jit.to_static(lambda x, y: x + y, full_graph=True)
    x, y = paddle.randn([8, 8]), paddle.randn([8, 8])
    rounds = sorted(timeit.repeat(lambda: function(x, y), number=1000, repeat=101))
    return rounds[len(rounds) // 2] / 1000


def chain_seconds() -> list[float]:
    """The first call and its backward pass, after a short chain has compiled the kernels."""
    weight, bias = paddle.randn([64, 64], requires_grad=True), paddle.randn([64])

    def chain(x: paddle.Tensor, operators: int) -> paddle.Tensor:
        for _ in range(operators // 4):
            x = paddle.tanh(x @ weight + bias) * 0.5
        return x

    def first_call(operators: int) -> float:
        started = time.perf_counter()
        paddle.jit.to_static(chain, full_graph=True)(paddle.ones([64, 64]), operators).backward()
        return time.perf_counter() - started

    return [first_call(operators) for operators in (100, *CHAIN_LENGTHS)][1:]


def resident_bytes_while_training() -> list[int]:
    """After each tenth of the steps. Batches have 1 to 64 sequences of 4 to 40 tokens."""
    model = nn.Sequential(
        nn.Embedding(1000, 64), nn.TransformerEncoderLayer(64, 4, 128), nn.Linear(64, 10)
    )
    optimizer, rng = paddle.optimizer.Adam(parameters=model.parameters()), random.Random(0)
    found = []
    for step in range(1, STEPS + 1):
        shape = [rng.randint(1, 64), rng.randint(4, 40)]
        logits = model(paddle.randint(0, 1000, shape))
        nn.functional.cross_entropy(logits, paddle.randint(0, 10, shape)).backward()
        optimizer.step()
        optimizer.clear_grad()
        if step % (STEPS // 10) == 0:
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            found.append(pages * os.sysconf("SC_PAGE_SIZE"))
    return found


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]]()))
