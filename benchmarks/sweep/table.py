"""What a row of the sweep says, and its operands. The rows are in the other files, by family."""

import functools
import importlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.libraries import NUMPY, PADDLE, TORCH

Call = Callable[..., Any]
SIDES = (1000, 3200)
preparations: list[Call] = []


@dataclass(frozen=True)
class Op:
    """One timed call. Its first parameter takes the library's module; the others name OPERANDS.

    `torch` is PyTorch's spelling, if `call` is not that too, or False where PyTorch has no such
    operator and PaddlePaddle is the peer. `numpy` is for LAPACK calls and rare special functions,
    which may take what NumPy or SciPy takes; it gets arrays.
    """

    name: str  # that of its row in the operator table, with a variant in square brackets
    call: Call
    torch: Call | bool = True
    numpy: Call | None = None
    growth: float = 1  # the power of the element count that its algorithm's time follows
    tolerance: float | None = 1e-3  # None where results need not agree: random, or not unique

    @property
    def peers(self) -> list[str]:
        return [TORCH if self.torch else PADDLE, *[NUMPY] * bool(self.numpy)]

    def spelling(self, library: str) -> Call:
        own = {TORCH: self.torch, NUMPY: self.numpy}.get(library)
        return own if callable(own) else self.call


def families() -> dict[str, list[Op]]:
    files = sorted(Path(__file__).parent.glob("ops_*.py"))
    return {f.stem[4:]: importlib.import_module(f"{__package__}.{f.stem}").OPS for f in files}


def prepared(make: Call) -> Call:
    """For an operand that a library makes from others, once. A call that makes one is not timed."""

    @functools.cache
    def once(*arguments: Any) -> Any:
        preparations.append(make)
        return make(*arguments)

    return once


def operand_names(call: Call) -> list[str]:
    return list(inspect.signature(call).parameters)[1:]


def _normal(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return rng.standard_normal(shape, dtype=np.float32)


def _between(low: float, high: float) -> Call:
    return lambda rng, n: rng.uniform(low, high, (n, n)).astype(np.float32)


def _definite(rng: np.random.Generator, n: int) -> np.ndarray:
    noise = _normal(rng, n, n) / (4 * n**0.5)
    return noise + noise.T + 2 * np.eye(n, dtype=np.float32)


# Each is made from a generator and one of the SIDES. Floats are float32.
OPERANDS: dict[str, Call] = {
    "n": lambda rng, n: n,
    **dict.fromkeys(("x", "y", "w"), lambda rng, n: _normal(rng, n, n)),
    **dict.fromkeys(("positive", "positive2"), _between(0.1, 4)),
    **dict.fromkeys(("share", "share2"), _between(0.01, 0.99)),
    **dict.fromkeys(("flat", "flat2"), lambda rng, n: _normal(rng, n * n)),
    **dict.fromkeys(("vector", "vector2"), lambda rng, n: _normal(rng, n)),
    **dict.fromkeys(("z", "z2"), lambda rng, n: _normal(rng, n, n) + 1j * _normal(rng, n, n)),
    **dict.fromkeys(("mask", "mask2"), lambda rng, n: rng.random((n, n)) < 0.5),
    **dict.fromkeys(("index", "index2"), lambda rng, n: rng.integers(0, n, (n, n))),
    **dict.fromkeys(("triples", "triples2"), lambda rng, n: _normal(rng, n * n // 3, 3)),
    **dict.fromkeys(("cube", "cube2"), lambda rng, n: _normal(rng, n * n // 10_000, 100, 100)),
    "small": lambda rng, n: rng.integers(1, 20, (n, n)),
    "rows": lambda rng, n: rng.integers(0, n, n),
    "order": lambda rng, n: rng.permutation(n),
    "flat_index": lambda rng, n: rng.integers(0, n * n, n * n),
    "ascending": lambda rng, n: np.sort(_normal(rng, n)),
    "images": lambda rng, n: _normal(rng, n * n // 100_000, 32, 56, 56),
    "definite": _definite,  # symmetric, positive definite and well conditioned
}
