"""Training steps: forward, backward and an Adam update. A step returns its loss.

The model and its loss are what `to_static` and `torch.compile` get. PyTorch uses its fused Adam,
which is faster than its default. Oarlock can compile the whole step; `torch.compile` cannot hold a
backward pass, and gets the same as before.
"""

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from benchmarks.libraries import COMPILED, PADDLE, TORCH, Library
from benchmarks.workloads import models
from benchmarks.workloads.registry import Group, Step, normal, register

_BATCHES = 2
_LEARNING_RATE = 1e-4
# The third loss is on the first batch again, so it checks the gradients and two updates.
_group = partial(Group, round_seconds=0.2, checked_calls=_BATCHES + 1, tolerance=2e-3)
EAGER = _group("Eager training steps", (PADDLE, TORCH), (TORCH,), mean_target=1.0)
STATIC = _group(
    "Training steps under to_static",
    (TORCH, COMPILED),
    (TORCH, COMPILED),
    each_target=1.0,
    mean_target=1.3,
)
WHOLE = _group("A whole step as one graph", (TORCH, COMPILED), (TORCH, COMPILED), each_target=1.5)


class Task(NamedTuple):
    model: Any
    loss: Callable[..., Any]
    batches: list[tuple[Any, ...]]


def classify(lib: Library, model: Any, shape: tuple[int, ...], labels: int, classes: int) -> Task:
    cross_entropy = lib.api.nn.functional.cross_entropy
    batches = [
        (
            lib.tensor(normal(*shape, seed=seed)),
            lib.tensor(np.random.default_rng(seed).integers(0, classes, labels)),
        )
        for seed in range(_BATCHES)
    ]

    def loss(x: Any, label: Any) -> Any:
        return cross_entropy(model(x), label)

    return Task(model, loss, batches)


def mlp(lib: Library) -> Task:
    model = models.perceptron(lib, [784, 512, 512, 10], "ReLU")
    return classify(lib, model, (128, 784), labels=128, classes=10)


def convnet(lib: Library) -> Task:
    return classify(lib, models.convnet(lib), (32, 3, 32, 32), labels=32, classes=10)


def resnet18(lib: Library) -> Task:
    return classify(lib, models.resnet18(lib), (8, 3, 224, 224), labels=8, classes=1000)


def transformer(lib: Library) -> Task:
    model = models.transformer(lib, width=256, classes=100)
    return classify(lib, model, (8, 128, 256), labels=8 * 128, classes=100)


def pinn(lib: Library) -> Task:
    """Poisson's equation on the unit square, with zero on the boundary."""
    model = models.perceptron(lib, [2, 64, 64, 64, 1], "Tanh")
    batches = []
    for seed in range(_BATCHES):
        generator = np.random.default_rng(seed)
        inside, edge = (generator.random((count, 2), np.float32) for count in (2048, 256))
        edge[:128, 0], edge[128:, 1] = edge[:128, 0].round(), edge[128:, 1].round()
        source = np.sin(math.pi * inside).prod(1, keepdims=True)
        x, y = (lib.tensor(inside[:, [axis]], grad=True) for axis in (0, 1))
        batches.append((x, y, lib.tensor(source), lib.tensor(edge)))

    def loss(x: Any, y: Any, source: Any, edge: Any) -> Any:
        u = model(lib.api.concat([x, y], 1))
        u_x, u_y = lib.grad([u.sum()], [x, y], create_graph=True)
        u_xx = lib.gradient(u_x.sum(), x, create_graph=True)
        u_yy = lib.gradient(u_y.sum(), y, create_graph=True)
        return (u_xx + u_yy + source).square().mean() + model(edge).square().mean()

    return Task(model, loss, batches)


def prepare(
    task: Callable[[Library], Task], lib: Library, *, static: bool, whole: bool = False
) -> Step:
    model, loss_of, batches = task(lib)
    models.set_weights(lib, model)
    whole = whole and not lib.is_torch
    if static and not whole:
        loss_of = lib.compile(loss_of)
    if lib.is_torch:
        optimizer = lib.api.optim.Adam(model.parameters(), _LEARNING_RATE, fused=True)
        clear = optimizer.zero_grad
    else:
        optimizer = lib.api.optimizer.Adam(_LEARNING_RATE, parameters=model.parameters())
        clear = optimizer.clear_grad
    stream = itertools.cycle(batches)

    def step(*batch: Any) -> Any:
        loss = loss_of(*batch)
        loss.backward()
        optimizer.step()
        clear()
        return loss

    run = lib.compile(step) if whole else step
    return lambda: run(*next(stream))


for _task in (mlp, convnet, resnet18, transformer, pinn):
    register(f"train_{_task.__name__}", EAGER, partial(prepare, _task, static=False))
for _task in (mlp, convnet, resnet18, transformer):
    register(f"static_{_task.__name__}", STATIC, partial(prepare, _task, static=True))
register("whole_step_mlp", WHOLE, partial(prepare, mlp, static=True, whole=True))
