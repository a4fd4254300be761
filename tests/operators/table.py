"""What a row of the operator table says. The rows are in the `rows_*.py` files, by family."""

import functools
import random
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

import paddle

# The sizes that letters stand for. "m" is also the size that a Program leaves unknown.
SMALL = {"m": 3, "n": 4, "k": 2}
LARGE = {"m": 19, "n": 37, "k": 5}  # no multiples of a vector's width
EMPTY = {"m": 0, "n": 4, "k": 2}

DTYPES = {
    "b": ["bool"],
    "u": ["uint8"],
    "i": ["int8", "int16", "int32", "int64"],
    "f": ["float16", "bfloat16", "float32", "float64"],
    "c": ["complex64", "complex128"],
}


class T:
    """A random tensor argument, in the dtype under test unless `dtype` fixes one.

    Values lie between `low` and `high`, either of which may be a letter. `prepare` then changes
    the array, to make it positive definite, say.
    """

    def __init__(self, *shape, low=-2, high=2, dtype=None, prepare=None):
        self.shape, self.low, self.high, self.dtype, self.prepare = shape, low, high, dtype, prepare

    def draw(self, rng, dtype, sizes):
        dtype = self.dtype or dtype
        shape = [sizes.get(size, size) for size in self.shape]
        low, high = (sizes.get(bound, bound) for bound in (self.low, self.high))
        if dtype == "bool":
            array = rng.random(shape) < 0.5
        elif "int" in dtype:
            low = int(np.ceil(max(low, 0) if dtype == "uint8" else low))
            array = rng.integers(low, max(int(np.ceil(high)), low + 1), shape)
        else:
            array = rng.uniform(low, high, shape)
            if "complex" in dtype:
                array = array + 1j * rng.uniform(0.1, 1, shape)
        array = np.asarray(self.prepare(np.asarray(array)) if self.prepare else array)
        return paddle.to_tensor(array, dtype)


class Case:
    """The arguments of one call. A T may stand in a list too."""

    def __init__(self, *args, **kwargs):
        self.args, self.kwargs = args, kwargs

    def fill(self, make):
        """The arguments, with `make(spec)` in place of each T."""

        def filled(value):
            if isinstance(value, list):
                return [filled(item) for item in value]
            return make(value) if isinstance(value, T) else value

        return filled(list(self.args)), {key: filled(value) for key, value in self.kwargs.items()}

    @property
    def specs(self):
        found = []
        self.fill(found.append)
        return found

    def call(self, function, tensors):
        """The results as a list."""
        given = iter(tensors)
        args, kwargs = self.fill(lambda _: next(given))
        results = function(*args, **kwargs)
        return list(results) if isinstance(results, (list, tuple)) else [results]


class Dice:
    """Random arguments for a row's `vary`."""

    def __init__(self, seed):
        self._random = random.Random(seed)

    def pick(self, *options):
        return self._random.choice(options)

    def flag(self):
        return self.pick(False, True)

    def integer(self, low, high):
        """From `low` to `high`, both included."""
        return self._random.randint(low, high)

    def real(self, low=-2, high=2):
        return round(self._random.uniform(low, high), 3)

    def shape(self, least=0, most=4, sizes=(1, 5)):
        """With `least` to `most` axes."""
        return [self.integer(*sizes) for _ in range(self.integer(least, most))]

    def broadcastable(self, shape):
        """A shape that broadcasts to `shape`."""
        return [self.pick(1, size, size) for size in shape[self.integer(0, len(shape)) :]]

    def axis(self, ndim):
        """Counted from either end."""
        return self.integer(-ndim, ndim - 1)

    def axes(self, ndim, count=None):
        """Different ones, in any order."""
        count = self.integer(1, ndim) if count is None else count
        return [axis - ndim * self.flag() for axis in self._random.sample(range(ndim), count)]


@dataclass
class Fault:
    """Where PaddlePaddle's answer to a row's call is wrong, or it has none."""

    evidence: str  # what it does, and how that is known to be wrong
    when: Callable = lambda *args, **kwargs: True  # of the call's arguments, with NumPy arrays
    part: str = "values"  # or "gradients", if the values agree


@dataclass
class Row:
    name: str  # its path below `paddle`
    reference: Callable  # the same call on NumPy arrays, with floats in 64 bits
    cases: list[Case]
    kinds: str = "buifc"  # the dtypes to try
    call: Callable | None = None  # what to call, if not the named function itself
    differentiable: bool = True
    aliases: bool = False  # whether the result is a view of the first argument
    empty: bool = True  # whether the cases hold when m is 0
    unknown: bool = True  # whether they can be built when m is unknown
    dtypes: dict = field(default_factory=dict)  # result dtype by operand dtype, where unusual
    tolerance: float = 1  # a factor on the usual one
    errors: list = field(default_factory=list)  # (case in float32, exception type)
    vary: Callable[[Dice], Case] | None = None  # makes a valid call with random arguments
    faults: list[Fault] = field(default_factory=list)  # excused by `make interop`

    @property
    def function(self):
        return self.call or functools.reduce(getattr, self.name.split("."), paddle)
