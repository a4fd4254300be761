"""The calls for scans, scatters and selections."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from oarlock.cuda.calls import BLOCK, FAULT, FULL, Call, blocks_of, power_above, power_below
from oarlock.cuda.instructions import register_type
from oarlock.cuda.templates import Parameters, instance
from oarlock.kernels.expr import Buffer
from oarlock.kernels.routines import Routine

_RUN = 8  # the elements that a thread of a scan takes at a time
_LARGEST_STATE = 24  # bytes
_FEW_UPDATES = 16  # a thread makes so many one after the other


def _rule(routine: Routine) -> str:
    element, step = register_type(routine.dtype), routine.variant
    if step in ("max", "min"):
        return f"Latest<{element}, {int(step == 'max')}>"
    product = "FloatProduct" if routine.dtype.kind == "f" else "WholeProduct"
    names = {"add": "Sum", "mul": product, "logaddexp": "LogSum", "recurrence": "Recurrence"}
    return f"{names[step]}<{element}>"


def _scan(routine: Routine, aligned: bool) -> Iterator[Call]:
    (outer, length, inner), operands = routine.shape, routine.operands
    lines, runs = outer * inner, blocks_of(length, _RUN)
    if inner == 1:
        members = min(BLOCK, power_below(runs)) if runs > 4 else 1
    else:
        most = BLOCK // min(32, power_above(inner))
        members = min(most, power_below(FULL // lines), power_below(runs // 4))
    steps = blocks_of(runs, members)
    pieces = min(FULL // (lines * members), steps // 2, 32 * members)
    span = blocks_of(steps, pieces if pieces > 4 else 1) * members * _RUN
    pieces = blocks_of(length, span)
    multiples = [length, *(n for access in operands for n in (access.offset, access.strides[0]))]
    consecutive = inner == 1 and all(access.strides[1] == 1 for access in operands)
    lanes = 4 if aligned and consecutive and math.gcd(*multiples) % 4 == 0 else 1
    shape = _rule(routine), BLOCK, 1 if inner == 1 else BLOCK // members, members, _RUN, lanes
    scratch = Buffer((lines * pieces * _LARGEST_STATE,), np.dtype(np.uint8))
    for totals in (True, False) if pieces > 1 else (False,):
        given = Parameters()
        statement = instance(
            "scan",
            (*shape, totals),
            *map(given.lines, (operands[0], *operands[-2:])),
            given.pointer(scratch) if pieces > 1 else "nullptr",
            given.numbers((lines * pieces, length, span)),
            *map(given.divisor, (inner, pieces)),
        )
        yield given.call("scan", statement, blocks_of(lines * pieces, BLOCK // members))


def _places(routine: Routine, given: Parameters) -> str:
    fields = given.lines(routine.operands[1]), given.number(routine.size), given.pointer(FAULT)
    return f"Places{{{', '.join(fields)}}}"


def _scatter(routine: Routine, aligned: bool) -> Iterator[Call]:
    """Many updates are atomic. Of those that assign to one place, the last wins all the same."""
    (outer, length, inner), (updates, _, target) = routine.shape, routine.operands
    given, name, count = Parameters(), "scatter_at_once", outer * length * inner
    combined = f"op_{routine.variant}(a, b)" if routine.variant else "b"
    action = f"[](auto a, auto b) {{ return {combined}; }}"
    taking = "[=](auto* to, auto x, i64 place, i64 number)"
    if length <= _FEW_UPDATES:
        name, count = "scatter_in_order", outer * inner
    elif routine.variant == "add":
        action = f"{taking} {{ add_atomically(to, x); }}"
    elif routine.variant:
        action = f"{taking} {{ atomically(to, x, {action}); }}"
    else:
        last = Buffer((routine.size,), np.dtype(np.uint32 if length <= 1 << 32 else np.uint64))
        word = f"u{8 * last.dtype.itemsize}"
        for clear in (True, False):
            own = Parameters()
            fields = _places(routine, own), own.pointer(last, word), own.number(length)
            yield own.call(
                "scatter", instance("find_last", [clear], *fields), blocks_of(length, BLOCK)
            )
        action = f"{taking} {{ if (({given.pointer(last, word)})[place] == number) *to = x; }}"
    ends = given.lines(updates), _places(routine, given), given.lines(target)
    sizes = given.number(count), given.divisor(length), given.divisor(inner)
    yield given.call("scatter", instance(name, (), *ends, *sizes, action), blocks_of(count, BLOCK))


def _select(routine: Routine, aligned: bool) -> Iterator[Call]:
    (rows, _, length), given = routine.shape, Parameters()
    members = 4 if length <= 64 else 32 if length <= 2048 else 256 if length <= 1 << 17 else 1024
    threads = max(members, BLOCK)
    fields = *map(given.lines, routine.operands), given.numbers((rows, length, routine.size))
    statement = instance("select_best", (threads, members, bool(routine.variant)), *fields)
    yield given.call("select", statement, blocks_of(rows, threads // members), threads)


KINDS = {"scan": _scan, "scatter": _scatter, "select": _select}
"""For each kind of routine that has kernels here, what makes their calls."""
