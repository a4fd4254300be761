"""Kernels that are one call of a function template in `include`."""

from __future__ import annotations

import functools
from collections.abc import Iterable

from oarlock.core import dtypes
from oarlock.cuda.calls import BLOCK, Call, Source, divisor, source_of
from oarlock.cuda.instructions import memory_type
from oarlock.kernels.expr import Access, Buffer


class Parameters:
    """Collects a kernel's parameters. Each method gives the C expression for what it has added."""

    def __init__(self) -> None:
        self._buffers: list[Buffer] = []
        self._words: list[int] = []

    def number(self, value: int) -> str:
        self._words.append(value)
        return f"a{len(self._words) - 1}"

    def numbers(self, values: Iterable[int]) -> str:
        return ", ".join(map(self.number, values))

    def divisor(self, count: int) -> str:
        return f"{{{self.numbers(divisor(count))}}}"

    def pointer(self, buffer: Buffer, element: str | None = None) -> str:
        self._buffers.append(buffer)
        return f"({element or _element(buffer)}*)b{len(self._buffers) - 1}"

    def start(self, access: Access) -> str:
        assert access.buffer
        return f"{self.pointer(access.buffer)} + {self.number(access.offset)}"

    def lines(self, access: Access) -> str:
        assert access.buffer
        fields = f"{self.start(access)}, {self.numbers(access.strides[:2])}"
        return f"Lines<{_element(access.buffer)}>{{{fields}}}"

    def call(self, header: str, statement: str, blocks: int, threads: int = BLOCK) -> Call:
        source = _source(header, statement, threads, len(self._buffers), len(self._words))
        return source.call(blocks, threads, list(self._buffers), self._words)


def _element(buffer: Buffer) -> str:
    return memory_type(dtypes.of(buffer.dtype))


@functools.cache
def _source(header: str, statement: str, threads: int, buffers: int, words: int) -> Source:
    parameters = [*(f"void* b{n}" for n in range(buffers)), *(f"i64 a{n}" for n in range(words))]
    return source_of(header, [header], threads, parameters, [f"{statement};"])


def instance(name: str, constants: Iterable[object], *arguments: str) -> str:
    """A call of a function template."""
    listed = ", ".join(str(c).lower() if isinstance(c, bool) else str(c) for c in constants)
    return f"{name}<{listed}>({', '.join(arguments)})"
