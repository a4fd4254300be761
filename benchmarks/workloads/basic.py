"""Maps and reductions on large tensors, and the cost of a call on small ones."""

from typing import Any

import numpy as np

from benchmarks.libraries import PADDLE, TORCH, Library
from benchmarks.workloads.registry import Group, Step, normal, workload

_PEERS = (PADDLE, TORCH)
LARGE = Group(
    "2048x2048 float32",
    _PEERS,
    (TORCH,),
    each_target=0.9,
    mean_target=2.0,
    rounds=9,
    first_calls=True,
)
# On a shared host Python's speed changes twofold from one moment to the next: many short rounds.
SMALL = Group(
    "8x8 float32",
    _PEERS,
    (PADDLE,),
    each_target=1.0,
    rounds=101,
    round_seconds=0.01,
    first_calls=True,
)
SIDE = 2048


@workload(LARGE)
def add(lib: Library) -> Step:
    x, y = lib.tensor(normal(SIDE, SIDE)), lib.tensor(normal(SIDE, SIDE, seed=1))
    return lambda: x + y


@workload(LARGE)
def add_float16_float32(lib: Library) -> Step:
    x, y = lib.tensor(normal(SIDE, SIDE).astype("float16")), lib.tensor(normal(SIDE, SIDE, seed=1))
    return lambda: x + y


@workload(LARGE)
def exp(lib: Library) -> Step:
    x = lib.tensor(normal(SIDE, SIDE))
    return lambda: lib.api.exp(x)


@workload(LARGE)
def var_axis_0(lib: Library) -> Step:
    x = lib.tensor(normal(SIDE, SIDE))
    return lambda: x.var(0)


@workload(LARGE)
def var_axis_1(lib: Library) -> Step:
    x = lib.tensor(normal(SIDE, SIDE))
    return lambda: x.var(1)


@workload(LARGE)
def var_forward_backward(lib: Library) -> Step:
    x = lib.tensor(normal(SIDE, SIDE), grad=True)
    return lambda: lib.gradient(x.var(1).sum(), x)


@workload(LARGE)
def repeat_interleave(lib: Library) -> Step:
    x = lib.tensor(normal(SIDE, SIDE))
    repeats = lib.tensor(np.random.default_rng(1).integers(0, 4, SIDE))
    return lambda: lib.api.repeat_interleave(x, repeats, 0)


@workload(LARGE)
def meshgrid_add(lib: Library) -> Step:
    u, v = lib.tensor(normal(SIDE)), lib.tensor(normal(SIDE, seed=1))

    def step() -> Any:
        rows, columns = lib.api.meshgrid(u, v, indexing="ij")
        return rows + columns

    return step


@workload(LARGE)
def softmax(lib: Library) -> Step:
    x = lib.tensor(normal(SIDE, SIDE))
    return lambda: lib.api.nn.functional.softmax(x, -1)


@workload(LARGE)
def layer_norm(lib: Library) -> Step:
    x = lib.tensor(normal(SIDE, SIDE))
    weight, bias = lib.tensor(normal(SIDE, seed=1)), lib.tensor(normal(SIDE, seed=2))
    return lambda: lib.api.nn.functional.layer_norm(x, [SIDE], weight, bias)


@workload(LARGE)
def gelu(lib: Library) -> Step:
    x = lib.tensor(normal(SIDE, SIDE))
    return lambda: lib.api.nn.functional.gelu(x)


@workload(SMALL)
def small_add(lib: Library) -> Step:
    x, y = lib.tensor(normal(8, 8)), lib.tensor(normal(8, 8, seed=1))
    return lambda: x + y


@workload(SMALL)
def small_add_recording(lib: Library) -> Step:
    x, y = lib.tensor(normal(8, 8), grad=True), lib.tensor(normal(8, 8, seed=1), grad=True)
    return lambda: x + y


@workload(SMALL)
def small_chain_backward(lib: Library) -> Step:
    x, y = lib.tensor(normal(8, 8), grad=True), lib.tensor(normal(8, 8, seed=1))

    def step() -> Any:
        (x * y + x).tanh().sum().backward()
        return x.grad  # it accumulates from call to call, in every library

    return step
