"""The three ways to run a case's operator: eagerly, as a program, and as a decomposed program."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

import paddle

from .arrays import Arrays, is_differentiable
from .binding import Call
from .helpers import dynamic_mode


@dataclass(frozen=True)
class Backward:
    """Which gradients a run returns in place of the outputs."""

    inputs: Sequence[str]
    seeds: dict[int, np.ndarray]  # the gradient of each output that counts, by its position
    frozen: frozenset[str]

    def tracks(self, name: str, array: np.ndarray) -> bool:
        return name not in self.frozen and is_differentiable(array)


def run_eagerly(
    call: Call, arrays: Arrays, place: Any, backward: Backward | None = None
) -> list[np.ndarray]:
    with dynamic_mode(True):
        tensors = {name: paddle.to_tensor(array, place=place) for name, array in arrays.items()}
        _mark(tensors, arrays, backward)
        fetched = call(tensors)
        if backward:
            fetched = paddle.grad(
                [fetched[position] for position in backward.seeds],
                [tensors[name] for name in backward.inputs],
                [paddle.to_tensor(seed, place=place) for seed in backward.seeds.values()],
            )
        return [tensor.numpy() for tensor in fetched]


def run_program(
    call: Call, arrays: Arrays, place: Any, backward: Backward | None = None, *, decompose: bool
) -> list[np.ndarray]:
    """Build and run a program, and hold the shapes it declared against those it produced."""
    program = paddle.static.Program()
    feed: Arrays = {}

    def declare(name: str, array: np.ndarray) -> Any:
        feed[name] = array
        return paddle.static.data(name, list(array.shape), array.dtype)

    with dynamic_mode(False), paddle.static.program_guard(program, paddle.static.Program()):
        values = {name: declare(name, array) for name, array in arrays.items()}
        _mark(values, arrays, backward)
        fetched = call(values)
        if decompose:
            with _primitives_enabled():
                fetched = list(paddle.decomposition.decompose(program, fetched))
        if backward:
            fetched = paddle.static.gradients(
                [fetched[position] for position in backward.seeds],
                [values[name] for name in backward.inputs],
                [declare(f"output_{at}_seed", seed) for at, seed in backward.seeds.items()],
            )
            for name, gradient in zip(backward.inputs, fetched):
                if gradient is None:
                    raise AssertionError(f"the program has no gradient for {name}")
        declared = [list(value.shape) for value in fetched]
        results = paddle.static.Executor(place).run(program, feed=feed, fetch_list=fetched)
    for shape, result in zip(declared, results):
        if len(shape) != result.ndim or any(a not in (-1, b) for a, b in zip(shape, result.shape)):
            raise AssertionError(f"the program declares shape {shape} and gives {result.shape}")
    return list(results)


def _mark(tensors: dict[str, Any], arrays: Arrays, backward: Backward | None) -> None:
    for name, tensor in tensors.items():
        tensor.stop_gradient = not (backward and backward.tracks(name, arrays[name]))


@contextmanager
def _primitives_enabled() -> Iterator[None]:
    """PaddlePaddle's `decompose` does nothing unless this switch is on."""
    paddle.base.core._set_prim_all_enabled(True)
    try:
        yield
    finally:
        paddle.base.core._set_prim_all_enabled(False)
