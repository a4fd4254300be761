"""Orders of samples. As in Paddle, most draw from NumPy's global generator, not from paddle's."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from typing import Any, Generic, TypeVar

import numpy as np

from oarlock.core.errors import AssertedError
from oarlock.core.state import using
from paddle.tensor.random import randperm
from paddle.tensor.random_state import Generator

T = TypeVar("T")


def permutation(owner: str, count: int, generator: Any = None) -> list[int]:
    """The numbers below `count`, in an order from paddle's generator."""
    if not isinstance(generator, Generator | None):
        raise TypeError(f"{owner}: generator must be a paddle.Generator, got {generator!r}")
    with using(None, grad=False):
        return randperm(count).tolist() if count else []


def _check_drawing(owner: str, num_samples: Any, replacement: Any, error: type[Exception]) -> None:
    if not isinstance(replacement, bool):
        raise error(f"{owner}: replacement must be a bool, got {replacement!r}")
    if not isinstance(num_samples, Integral) or int(num_samples) <= 0:
        raise ValueError(f"{owner}: num_samples must be a positive integer, got {num_samples!r}")


class Sampler(Generic[T]):
    """Indices into a dataset. A subclass defines `__iter__`, and `__len__` if it can."""

    def __init__(self, data_source: Any = None) -> None:
        self.data_source = data_source

    def __iter__(self) -> Iterator[T]:
        raise NotImplementedError(f"{type(self).__name__} does not define __iter__")


class SequenceSampler(Sampler[int]):
    """Every index, in order."""

    def __init__(self, data_source: Any) -> None:
        self.data_source = data_source

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self.data_source)))

    def __len__(self) -> int:
        return len(self.data_source)


class RandomSampler(Sampler[int]):
    """`num_samples` random indices, by default as many as there are; or those of `generator`."""

    def __init__(
        self,
        data_source: Any,
        replacement: bool = False,
        num_samples: int | None = None,
        generator: Iterable[int] | None = None,
    ) -> None:
        self.data_source, self.replacement = data_source, replacement
        self._num_samples, self.generator = num_samples, generator
        _check_drawing("RandomSampler", self.num_samples, replacement, TypeError)
        if not replacement and self.num_samples > len(data_source):
            raise ValueError(
                f"RandomSampler: {num_samples} of {len(data_source)} samples need replacement"
            )

    @property
    def num_samples(self) -> int:
        return len(self.data_source) if self._num_samples is None else self._num_samples

    def __iter__(self) -> Iterator[int]:
        if self.generator is not None:
            yield from itertools.islice(self.generator, self.num_samples)
        else:
            count = len(self.data_source)
            yield from np.random.choice(count, self.num_samples, self.replacement).tolist()

    def __len__(self) -> int:
        return self.num_samples


class WeightedRandomSampler(Sampler[int]):
    """`num_samples` indices, with chances in proportion to `weights`; so many for each row."""

    def __init__(self, weights: Any, num_samples: int, replacement: bool = True) -> None:
        _check_drawing("WeightedRandomSampler", num_samples, replacement, ValueError)
        self.weights, self.num_samples, self.replacement = weights, num_samples, replacement

    def __iter__(self) -> Iterator[int]:
        rows = np.atleast_2d(np.asarray(self.weights, np.float64))
        needed = 1 if self.replacement else self.num_samples
        if rows.ndim > 2 or not np.all(np.isfinite(rows) & (rows >= 0)):
            raise AssertedError(
                "WeightedRandomSampler: weights must be a vector or matrix of finite numbers "
                f"from 0, got {rows.squeeze()}"
            )
        if (found := np.count_nonzero(rows, axis=1).min()) < needed:
            raise AssertedError(
                f"WeightedRandomSampler: needs {needed} positive weights, got {found}"
            )
        draws = [
            np.random.choice(len(row), self.num_samples, self.replacement, row / row.sum())
            for row in rows
        ]
        return iter(np.concatenate(draws).tolist())

    def __len__(self) -> int:
        return self.num_samples * (len(self.weights) if np.ndim(self.weights) == 2 else 1)


class SubsetRandomSampler(Sampler[int]):
    """`indices`, in an order from paddle's generator."""

    def __init__(self, indices: Sequence[int]) -> None:
        if not len(indices):
            raise ValueError("SubsetRandomSampler: needs at least one index")
        self.indices = indices

    def __iter__(self) -> Iterator[int]:
        for position in permutation("SubsetRandomSampler", len(self.indices)):
            yield self.indices[position]

    def __len__(self) -> int:
        return len(self.indices)
