"""Numbered names for layers, parameters and tensors."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

__all__ = ["generate", "guard", "switch"]


class UniqueNameGenerator:
    """Counts each key by itself, and starts every name with `prefix`."""

    def __init__(self, prefix: str | None = None) -> None:
        self.prefix = prefix or ""
        self._counters: dict[str, Iterator[int]] = defaultdict(itertools.count)

    def __call__(self, key: str) -> str:
        return f"{self.prefix}{key}_{next(self._counters[key])}"


generator = UniqueNameGenerator()


def generate(key: str) -> str:
    """key_0, then key_1, and so on."""
    return generator(key)


def switch(
    new_generator: UniqueNameGenerator | None = None, new_para_name_checker: None = None
) -> tuple[UniqueNameGenerator, None]:
    """Count with another generator, by default from 0. The result, as arguments, switches back."""
    global generator
    if not isinstance(new_generator, UniqueNameGenerator | None):
        raise TypeError(f"switch: needs a generator that switch returned, got {new_generator!r}")
    if new_para_name_checker is not None:
        raise NotImplementedError("switch: a parameter name checker")
    old, generator = generator, new_generator or UniqueNameGenerator()
    return old, None


@contextmanager
def guard(new_generator: UniqueNameGenerator | str | bytes | None = None) -> Iterator[None]:
    """Count from 0 for a block. A string is put before every name."""
    if isinstance(new_generator, bytes):
        new_generator = new_generator.decode()
    if isinstance(new_generator, str):
        new_generator = UniqueNameGenerator(new_generator)
    before = switch(new_generator)
    try:
        yield
    finally:
        switch(*before)
