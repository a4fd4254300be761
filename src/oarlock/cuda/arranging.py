"""Chooses the form of a loop program's kernel from its sizes, and makes the calls.

A reduction that has too few results to fill the GPU is split: for each stage, one kernel leaves
partial results in scratch memory and another combines them. Nothing depends on timing or on the
card, so the same call gives the same bits.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

from oarlock.core import strides
from oarlock.cuda import forms
from oarlock.cuda.calls import (
    BLOCK,
    FAULT,
    FULL,
    Call,
    blocks_of,
    divisor,
    power_above,
    power_below,
)
from oarlock.cuda.emit import can_fault
from oarlock.cuda.forms import Form
from oarlock.cuda.nests import Nest
from oarlock.kernels.expr import Access, Buffer

SMALL = 1 << 14
"""A map of fewer elements takes as long as its launch, so it has one plain kernel for all sizes."""
NARROW = (1 << 31) - (1 << 26)
"""Indices are 32 bits wide below this, which leaves room for the threads past the end."""
_WIDEST_ACCESS = 16  # bytes
_IN_FLIGHT = 64  # bytes that a thread should ask for before it waits
_MOST_WORK = 2048  # elements times their cost, in a thread's straight code
_HELD_WORDS = 64  # registers for what a thread keeps from one pass to the next
_LARGEST_TEAM = 512
_FEW_STEPS = 8  # a loop of so many costs less than another launch
_TILE_BYTES = 40 << 10
_TILE_ROWS = 32


def calls_for(nest: Nest, aligned: bool) -> Iterator[Call]:
    nest = nest.ordered()
    return (_reduction if any(nest.reduced) else _map)(nest, aligned)


def _call(nest: Nest, form: Form) -> Call:
    program, buffers, words = nest.abstracted
    form = form._replace(wide=nest.span() >= NARROW)
    counts = [*nest.extents[:-1], nest.extents[-1] // form.lanes]
    outer, inner = _chunks(nest, form.lanes)
    if form.turned:
        outer, inner = nest.extents[-2:]
        counts[-2:] = map(blocks_of, (outer, inner), form.tile)
        blocks = math.prod(counts)
    elif any(nest.reduced):
        blocks = blocks_of(outer, form.threads // form.members)
    else:
        blocks = blocks_of(outer, BLOCK * form.unroll)
    divisors = [word for count in counts for word in divisor(count, form.wide)]
    buffers = buffers + [FAULT] * can_fault(program)
    source = forms.generate(program, form, len(words))
    return source.call(blocks, form.threads, buffers, [outer, inner, *divisors, *words])


def _chunks(nest: Nest, lanes: int) -> tuple[int, int]:
    """How many there are along the kept axes, and along the reduced ones."""
    kept, reduced = nest.size(False), nest.size(True)
    return (kept, reduced // lanes) if nest.reduced[-1] else (kept // lanes, reduced)


def _lanes(nest: Nest) -> int:
    """The longest chunk that is aligned wherever it is consecutive, if the buffers are."""
    if any(nest.accesses[stream].strides[-1] not in (0, 1) for stream in nest.heavy):
        return 1
    widest = max(dtype.itemsize for dtype in nest.heavy.values())
    multiples = [min(_WIDEST_ACCESS // widest, 8, power_below(_MOST_WORK // nest.cost))]
    for buffer, offset, steps in nest.accesses:
        if buffer and steps[-1] == 1:
            multiples += [offset, *steps[:-1]]
    for op, _, args, attr in nest.code:
        if op == "gather" and nest.accesses[attr].strides[-1] == 1:
            step = nest.code[args[1]]
            multiples.append(nest.scalars[step.attr] if step.op == "scalar" else step.attr)
    return math.gcd(*multiples)


def _unroll(nest: Nest, lanes: int) -> int:
    stored = {stream for _, stream in nest.stores}
    read = sum(dtype.itemsize for stream, dtype in nest.heavy.items() if stream not in stored)
    wanted = power_above(blocks_of(_IN_FLIGHT, lanes * max(read, 1)))
    return min(wanted, 8, 32 // lanes, power_below(_MOST_WORK // (lanes * nest.cost)))


# Maps


def _map(nest: Nest, aligned: bool) -> Iterator[Call]:
    size = nest.size(False)
    if size < SMALL:
        yield _call(nest, Form())
    elif tiled := _tiled(nest):
        yield _call(*tiled)
    else:
        lanes = _lanes(nest) if aligned else 1
        if len(nest.extents) == 1 and size % lanes and size > 64 * SMALL + lanes:
            whole = size - size % lanes
            yield _call(nest.narrowed(whole, size), Form())
            nest = nest.narrowed(0, whole)
        lanes = math.gcd(lanes, nest.extents[-1])
        yield _call(nest, Form(lanes, _unroll(nest, lanes) if size >= 64 * SMALL else 1))


def _tiled(nest: Nest) -> tuple[Nest, Form] | None:
    """For a map with a large operand that is consecutive along another axis than its result."""
    across = {
        number: steps.index(1)
        for number, (op, _, _, stream) in enumerate(nest.code)
        if op == "load" and stream in nest.heavy
        for steps in [nest.accesses[stream].strides]
        if abs(steps[-1]) > 1 and 1 in steps
    }
    if not across or nest.extents[-1] < 8:
        return None
    axis, last = next(iter(across.values())), len(nest.extents) - 1
    unroll = min(8, power_below(_MOST_WORK // nest.cost))
    rows = min(_TILE_ROWS, power_above(nest.extents[axis]))
    columns = min(BLOCK * unroll // rows, power_above(nest.extents[last]))
    rows = BLOCK * unroll // columns
    turned, room = [], _TILE_BYTES
    for number in (number for number, own in across.items() if own == axis):
        room -= (rows + 1) * columns * nest.facts.dtypes[number].itemsize
        turned += [number] * (room >= 0)
    order = [*(other for other in range(last) if other != axis), axis, last]
    return nest.permuted(order), Form(1, unroll, tile=(rows, columns), turned=tuple(turned))


# Reductions


def _held(nest: Nest) -> int:
    """The registers that each element needs from one pass to a later one."""
    facts, axes = nest.facts, nest.facts.reduced_axes
    seen: set[int] = set()
    kept: set[int] = set()
    for stage in range(max(facts.stage) + 1):
        roots = facts.roots(stage)
        new = set(facts.reach(roots, axes)[0]) - seen
        kept |= seen & {*roots, *(arg for number in new for arg in nest.code[number].args)}
        seen |= new
    return sum(blocks_of(facts.dtypes[number].itemsize, 4) for number in kept)


def _reduction(nest: Nest, aligned: bool) -> Iterator[Call]:
    lanes = math.gcd(_lanes(nest), nest.extents[-1]) if aligned else 1
    (outer, inner), unroll, held = _chunks(nest, lanes), _unroll(nest, lanes), _held(nest)
    most = unroll  # the chunks that a thread can have at once
    if held:
        elements = min(32, _HELD_WORDS // held, 2 * _MOST_WORK // nest.cost)
        most = max(min(elements // lanes, 16), 1)
    if nest.reduced[-1]:
        members = max(power_above(blocks_of(inner, min(most, 4))), min(power_below(inner), 8))
        members = min(members, _LARGEST_TEAM if held and inner > BLOCK * most else BLOCK)
    else:
        neighbours = min(power_above(outer), 32 if lanes == 1 else 16)
        members = min(BLOCK // neighbours, power_below(FULL // outer), power_below(inner // 4))
    if inner <= members * most:
        yield _call(nest, Form(lanes, blocks_of(inner, members), members=members))
        return
    steps = blocks_of(inner, members * unroll)
    pieces = min(FULL // (outer * members), steps // 2)
    form = Form(lanes, min(unroll, inner), members=members, loops=True)
    if steps <= _FEW_STEPS or pieces <= 4:
        yield _call(nest, form)
    else:
        yield from _in_pieces(nest.with_first_axis(pieces), form._replace(split=True), aligned)


def _scratch(nest: Nest, number: int, pieces: int) -> Access:
    """Room for a reduction's results. The first axis of `nest` is that of the pieces."""
    shape = (pieces, *(1 if r else n for n, r in zip(nest.extents[1:], nest.reduced[1:])))
    return (
        Buffer(shape, nest.facts.dtypes[number].numpy)
        .whole()
        ._replace(
            strides=tuple(step * (n > 1) for step, n in zip(strides.contiguous(shape), shape))
        )
    )


def _in_pieces(nest: Nest, form: Form, aligned: bool) -> Iterator[Call]:
    facts, pieces, last = nest.facts, nest.extents[0], max(nest.facts.stage)
    totals: dict[int, Access] = {}

    def stores(stage: int, per_row: bool) -> list[tuple[int, Access]]:
        return [(number, nest.accesses[to]) for number, to in facts.stores(stage, per_row)]

    for stage in range(last):
        partial = {number: _scratch(nest, number, pieces) for number in facts.reductions(stage)}
        yield _call(nest.storing([*stores(stage, False), *partial.items()], totals), form)
        needed_later = stage + 1 < last or stores(last, False)
        found = {number: _scratch(nest, number, 1) for number in partial if needed_later}
        once = [*(stores(0, True) if stage == 0 else []), *stores(stage + 1, True), *found.items()]
        yield from calls_for(_combining(nest, partial, once, totals), aligned)
        totals |= found
    if rest := stores(last, False):
        plain = replace(nest, extents=(1, *nest.extents[1:]), reduced=(False,) * len(nest.reduced))
        yield from calls_for(plain.storing(rest, totals), aligned)


def _combining(
    nest: Nest,
    partial: dict[int, Access],
    stores: list[tuple[int, Access]],
    totals: dict[int, Access],
) -> Nest:
    """The nest that reduces the `partial` results over the pieces, and goes on to the `stores`."""
    shift = len(partial)  # their loads go first
    code = [nest.code[number]._replace(op="load", args=()) for number in partial]
    terms = {number: (new,) for new, number in enumerate(partial)}
    for number, instruction in enumerate(nest.code):
        moved = tuple(arg + shift for arg in instruction.args)
        code.append(instruction._replace(args=terms.get(number, moved)))
    extents = tuple(1 if reduced else n for n, reduced in zip(nest.extents, nest.reduced))
    reduced = (True, *[False] * (len(extents) - 1))
    loaded = dict(enumerate(partial.values())) | {n + shift: at for n, at in totals.items()}
    combined = replace(nest, extents=extents, reduced=reduced, code=tuple(code))
    return combined.storing([(number + shift, to) for number, to in stores], loaded)
