"""The state of the random numbers, which all threads, devices and modes share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from oarlock.core.errors import ArgumentError, CaptureError
from oarlock.core.state import state, using
from oarlock.primitives import random
from paddle._operator import export
from paddle.device import as_place, device_count


def _stream(name: str) -> random.Stream:
    if state.graph is not None and state.graph.aliasing:
        raise CaptureError(f"{name}: cannot be part of a graph")
    return random.stream


class GeneratorState:
    """A point in the random numbers. Pickles name this class and its fields, so they must stay."""

    def __init__(self, seed: int, drawn: int) -> None:
        self._seed, self._drawn = seed, drawn

    def current_seed(self) -> int:
        return self._seed

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GeneratorState) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"GeneratorState(seed={self._seed}, drawn={self._drawn})"


class Generator:
    """The source of a device's random numbers. As in Paddle, every call gives the same one."""

    _shelved: list[GeneratorState]  # by index; the current one's entry is out of date
    _index: int

    def __new__(cls, device: Any = None) -> Generator:
        as_place(device)
        return _generator

    def manual_seed(self, seed: int) -> Generator:
        """Restart the numbers."""
        if int(seed) < 0:
            raise ArgumentError(f"seed: must not be negative, got {seed}")
        _stream("seed").restart(int(seed))
        return self

    def seed(self) -> int:
        """Restart the numbers from an unpredictable seed, and return that."""
        return self.manual_seed(random.fresh_seed()).initial_seed()

    def initial_seed(self) -> int:
        return self.get_state().current_seed()

    def random(self) -> int:
        """64 random bits."""
        _stream("random")
        with using(None, grad=False):
            return int(random.bits(()).item()) % 2**64

    def get_state(self) -> GeneratorState:
        return GeneratorState(*_stream("get_state").position())

    def set_state(self, state: GeneratorState) -> None:
        """Go back to what `get_state` gave, after which the same calls give the same numbers."""
        _stream("set_state").restart(_checked(state)._seed, state._drawn)

    def register_state_index(self, state: GeneratorState) -> int:
        """Start another sequence from `state`, switch to it, and return its index."""
        self._shelved.append(_checked(state))
        self.set_state_index(len(self._shelved) - 1)
        return self._index

    def get_state_index(self) -> int:
        return self._index

    def set_state_index(self, index: int) -> None:
        """Go on with another registered sequence, from where it was left."""
        if not 0 <= index < len(self._shelved):
            raise ValueError(f"set_state_index: {index} is not in [0, {len(self._shelved)})")
        self._shelved[self._index] = self.get_state()
        self.set_state(self._shelved[index])
        self._index = index


def _checked(state: Any) -> GeneratorState:
    if not isinstance(state, GeneratorState):
        raise TypeError(f"set_state: needs a generator's state, got {type(state).__name__}")
    return state


_generator = object.__new__(Generator)
_generator._shelved, _generator._index = [_generator.get_state()], 0


def seed(seed: int) -> Generator:
    """Restart the random numbers. They are not the ones that PaddlePaddle gives for this seed."""
    return _generator.manual_seed(seed)


manual_seed = seed


def get_rng_state(device: Any = None) -> list[GeneratorState]:
    """A list with the state of the one generator. It can be pickled."""
    return [Generator(device).get_state()]


def set_rng_state(state_list: Sequence[GeneratorState], device: Any = None) -> None:
    """Go back to what `get_rng_state` gave, after which the same calls give the same numbers."""
    if not isinstance(state_list, (list, tuple)) or len(state_list) != 1:
        raise ArgumentError(f"set_rng_state: needs a list of one state, got {state_list!r}")
    Generator(device).set_state(state_list[0])


def get_cuda_rng_state() -> list[GeneratorState]:
    """The state, once for each GPU."""
    return get_rng_state() * device_count()


def set_cuda_rng_state(state_list: Sequence[GeneratorState]) -> None:
    """Go back to what `get_cuda_rng_state` gave."""
    if len(state_list) != (count := device_count()):
        raise ValueError(f"set_cuda_rng_state: got {len(state_list)} states for {count} GPUs")
    if count:
        Generator().set_state(state_list[as_place("gpu").get_device_id()])  # type: ignore[attr-defined]


export(globals(), leave_out=("GeneratorState",))
