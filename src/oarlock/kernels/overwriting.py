"""Which results of a schedule can be written over which of its inputs."""

from __future__ import annotations

from collections.abc import Sequence

from oarlock.kernels.expr import Buffer
from oarlock.kernels.grouping import Group, Scheduled
from oarlock.kernels.values import Value

_CHECKED = ("gather", "require", "floordiv", "mod")


def overwritable(
    scheduled: Sequence[Scheduled], inputs: list[Value], results: list[Value]
) -> list[tuple[int, int]]:
    """The positions of each result and each input whose place it could take.

    The input's last reader must be the map that makes the result, and read each element just where
    it writes. Nothing from there on may be able to fail.
    """
    given = {value.buffer: number for number, value in enumerate(inputs)}
    wanted = {value.buffer: index for index, value in enumerate(results) if not value.buffer.joined}
    read_later: set[Buffer | None] = set()
    pairs = []
    for group in reversed(scheduled):
        if not isinstance(group, Group):
            break
        parts = [expr for store in group.stores for expr in store.value.walk()]
        if any(expr.op in _CHECKED for expr in parts):
            break
        if group.product:
            read_later.update((group.product.a.buffer, group.product.b.buffer))
        reads: dict[Buffer | None, set[tuple[int, tuple[int, ...]]]] = {}
        for access in (expr.access for expr in parts if expr.access):
            reads.setdefault(access.buffer, set()).add(access[1:])
        for target in () if group.reduced else (store.target for store in group.stores):
            for buffer in reads.keys() - read_later:
                if target.buffer in wanted and buffer in given and reads[buffer] == {target[1:]}:
                    index, number = wanted[target.buffer], given[buffer]
                    if _layout(results[index]) == _layout(inputs[number]):
                        pairs.append((index, number))
        read_later.update(reads)
    return pairs


def _layout(value: Value) -> tuple[object, ...]:
    return value.shape, value.access[1:], value.expr.dtype
