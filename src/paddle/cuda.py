"""PyTorch's path to `paddle.device.cuda`, with a few more of its names."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from paddle.device import places
from paddle.device.cuda import *  # noqa: F403
from paddle.device.streams import DeviceLike, stream_guard
from paddle.tensor import random_state
from paddle.tensor.random_state import GeneratorState

stream = StreamContext = stream_guard


@contextmanager
def device(device: DeviceLike = None) -> Iterator[None]:
    """Choose the device for new tensors, for a block."""
    with places.choosing(device):
        yield


def manual_seed(seed: int) -> None:
    """Restart the one generator, which all devices share."""
    random_state.seed(seed)


manual_seed_all = manual_seed


def get_rng_state(device: DeviceLike = None) -> GeneratorState:
    return random_state.get_rng_state(device)[0]


def set_rng_state(new_state: GeneratorState, device: DeviceLike = None) -> None:
    """Go back to what `get_rng_state` gave."""
    random_state.set_rng_state([new_state], device)
