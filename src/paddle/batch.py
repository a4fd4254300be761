"""Readers of batches."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def batch(
    reader: Callable[[], Iterable[T]], batch_size: int, drop_last: bool = False
) -> Callable[[], Iterator[list[T]]]:
    """A reader of lists of `batch_size` items from `reader`, of which the last may be shorter."""
    size = int(batch_size)
    if size < 1:
        raise ValueError(f"batch: batch_size must be positive, got {batch_size!r}")

    def batches() -> Iterator[list[T]]:
        items = iter(reader())
        while group := list(itertools.islice(items, size)):
            if len(group) == size or not drop_last:
                yield group

    return batches
