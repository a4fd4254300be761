"""Counter-based random numbers: the same bits from NumPy and from compiled kernels."""

from __future__ import annotations

import hashlib
import math
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from oarlock.core import devices, dtypes
from oarlock.core.dtypes import DType
from oarlock.core.fusion import fused
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.state import settings, state
from oarlock.core.tensor import Tensor
from oarlock.primitives.creation import check_shape, iota
from oarlock.primitives.elementary import cos, log, sqrt
from oarlock.primitives.maps import Binary, cast
from oarlock.primitives.transfers import transfer
from oarlock.primitives.views import broadcast_to, reshape

PHILOX_MULTIPLIER, PHILOX_KEY_STEP, PHILOX_ROUNDS = 0xD256D193, 0x9E3779B9, 10
_WORD = 0xFFFFFFFF
_DIGITS = {dtypes.float64: 53, dtypes.float32: 24, dtypes.float16: 11, dtypes.bfloat16: 8}


class Stream:
    """A key made from a seed, and the count of the numbers drawn with it."""

    def __init__(self, seed: int) -> None:
        self._lock = threading.Lock()
        self.restart(seed)

    def restart(self, seed: int, drawn: int = 0) -> None:
        digest = hashlib.sha256(str(seed).encode()).digest()
        with self._lock:
            self._seed, self._drawn = seed, drawn
            self._key = int.from_bytes(digest[:4], "little")
            self._origin = int.from_bytes(digest[4:12], "little") >> 2

    def position(self) -> tuple[int, int]:
        """The arguments with which `restart` leads back here."""
        with self._lock:
            return self._seed, self._drawn

    def draw(self, count: int) -> tuple[int, int]:
        """The first of `count` fresh counters, and the key."""
        with self._lock:
            self._drawn += count
            return self._origin + self._drawn - count, self._key


def fresh_seed() -> int:
    return int.from_bytes(os.urandom(7), "little")


stream = Stream(fresh_seed())


def _current() -> Stream:
    return state.stream or stream


_draw = Primitive(
    "draw",
    lambda count, seed: (Stream(seed) if seed else _current()).draw(count),
    lambda count, seed: [((), np.dtype(np.int64))] * 2,
    impure=True,
)


position = Primitive(
    "stream_position", lambda: _current().draw(0), lambda: ((2,), np.dtype(np.int64)), impure=True
)
"""The next counter and the key."""
move_to = Primitive(
    "move_stream",
    lambda place: _current().draw(int(place[0]) - _current().draw(0)[0]),
    lambda place: (place.shape, place.dtype),
    impure=True,
)


@contextmanager
def drawing_from(place: np.ndarray) -> Iterator[Callable[[], np.ndarray]]:
    """This thread draws from a `position` meanwhile. Yields a function that tells how far it is."""
    before, own = state.stream, Stream(0)
    own._origin, own._key = map(int, devices.to_host(place))
    state.stream = own
    try:
        yield lambda: np.array(own.draw(0), np.int64)
    finally:
        state.stream = before


def _philox_kernel(counter: np.ndarray, key: np.ndarray) -> np.ndarray:
    """Philox 2x32 with ten rounds, on the halves of 64-bit integers."""
    wide, key = counter.astype(np.uint64), key.astype(np.uint64)
    low, high = wide & _WORD, wide >> 32
    for round_ in range(PHILOX_ROUNDS):
        product = low * PHILOX_MULTIPLIER
        low, high = product >> 32 ^ (key + round_ * PHILOX_KEY_STEP) & _WORD ^ high, product & _WORD
    return (high << 32 | low).astype(np.int64)


philox = Binary("philox", _philox_kernel, kinds="i", scalar="philox")


def digits_of(dtype: DType) -> int:
    """How many binary digits a float or complex type holds exactly."""
    return _DIGITS[dtypes.real_of(dtype)]


def _fraction(bits: Tensor, dtype: DType) -> Tensor:
    """Uniform in [0, 1), from as many low bits as `dtype` holds exactly."""
    digits = digits_of(dtype)
    whole = bits & (2**digits - 1)
    return cast(whole if digits > 31 else cast(whole, dtypes.int32), dtype) * 2.0**-digits


def _numbers(first: Tensor, key: Tensor, dtype: DType, normal: bool) -> Tensor:
    counters = reshape(iota(math.prod(first._shape)), first._shape)
    if not normal:
        bits = philox(counters + first, key)
        return bits if dtype is dtypes.int64 else _fraction(bits, dtype)
    even, wide = counters * 2 + first, dtypes.computed_in(dtype)
    radius = sqrt(log(1 - _fraction(philox(even, key), wide)) * -2)
    return cast(radius * cos(_fraction(philox(even + 1, key), wide) * (2 * math.pi)), dtype)


@fused
def _shaped(first: Tensor, key: Tensor, dtype: DType, normal: bool, *then: Any) -> Tensor:
    numbers = _numbers(first, key, dtype, normal)
    return then[0](numbers, *then[1:]) if then else numbers


def _sample(shape: Shape, dtype: DType, seed: int, normal: bool, then: tuple[Any, ...]) -> Tensor:
    if dtype is not dtypes.int64 and dtype not in _DIGITS:
        raise TypeError(f"cannot draw {dtype.label}; draw float32 and cast it")
    count = math.prod(check_shape(shape))
    first, key = _draw(count=count * (1 + normal), seed=seed)
    if settings.gpus:
        first = transfer(first, devices.current())
    return _shaped(broadcast_to(first, shape), key, dtype, normal, *then)


def bits(shape: Shape, then: tuple[Any, ...] = ()) -> Tensor:
    """Uniform over all of int64.

    then: a function as `fused` takes, and its further arguments. It gets the numbers, in the same
        kernel, and gives the result.
    """
    return _sample(shape, dtypes.int64, 0, False, then)


def uniform(shape: Shape, dtype: DType, seed: int = 0, then: tuple[Any, ...] = ()) -> Tensor:
    """Floats in [0, 1). A `seed` other than 0 gives the same numbers on every call."""
    return _sample(shape, dtype, seed, False, then)


def normal(shape: Shape, dtype: DType, seed: int = 0, then: tuple[Any, ...] = ()) -> Tensor:
    """Standard normal floats, by the Box-Muller transform."""
    return _sample(shape, dtype, seed, True, then)


def numpy_source(seed: np.ndarray) -> np.random.RandomState:
    """For kernels that draw by rejection, given some `bits`. NumPy never changes these streams."""
    return np.random.RandomState(np.random.PCG64(seed.astype(np.uint64)))
