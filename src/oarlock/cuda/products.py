"""The calls for any `Product`, on plain kernels."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence

from oarlock.core import dtypes, strides
from oarlock.cuda import arranging
from oarlock.cuda.calls import BLOCK, FULL, Call, blocks_of
from oarlock.cuda.instructions import register_type
from oarlock.cuda.nests import Nest
from oarlock.cuda.templates import Parameters, instance
from oarlock.kernels.expr import Access, Buffer
from oarlock.kernels.loops import Instruction
from oarlock.kernels.products import Axis, Product, extent

_SIDE = 64  # of a block's results
_SHORTEST_PART = 256


def calls_for(product: Product, buffers: Sequence[Buffer], aligned: bool) -> Iterator[Call]:
    """`buffers` are those of A, B and C."""
    assert not product.packed
    ends = product.a, product.b, product.c
    a, b, c = (end._replace(buffer=buffer) for end, buffer in zip(ends, buffers))
    product = dataclasses.replace(product, a=a, b=b, c=c)
    if product.window:
        yield _depthwise(product)
        return
    threads = BLOCK * extent(product.batch) * _tiles(product)[0] * _tiles(product)[1]
    parts = min(FULL // (2 * threads), extent(product.depth) // _SHORTEST_PART)
    if product.parts > 1 or parts < 4:
        yield _tiled(product)
    else:
        yield from _in_parts(product, parts, aligned)


def _tiles(product: Product) -> tuple[int, int]:
    return blocks_of(product.columns[0], _SIDE), blocks_of(extent(product.rows), _SIDE)


def _summed_in(product: Product) -> str:
    return register_type(dtypes.computed_in(product.dtype))


def _axes(axes: Sequence[Axis], given: Parameters) -> str:
    axes = axes or [(1, 0, 0, 0)]
    fields = [f"{{{given.divisor(n)}, {{{given.numbers(steps)}}}}}" for n, *steps in axes[::-1]]
    return f"Axes<{len(axes)}>{{{given.number(extent(axes))}, {{{', '.join(fields)}}}}}"


def _tiled(product: Product) -> Call:
    given, (across, down), depth = Parameters(), _tiles(product), product.depth
    deep = [
        bool(depth) and (not axes or abs(depth[-1][end]) <= abs(axes[-1][end]))
        for end, axes in ((1, product.rows), (2, [product.columns]))
    ]
    statement = instance(
        "product",
        (_summed_in(product), *deep),
        *map(given.start, (product.a, product.b, product.c)),
        *(_axes(axes, given) for axes in (product.batch, product.rows, [product.columns], depth)),
        *map(given.divisor, (across, down, product.parts)),
        given.numbers((blocks_of(extent(depth), product.parts), product.part_stride)),
    )
    return given.call("products", statement, extent(product.batch) * product.parts * across * down)


def _in_parts(product: Product, parts: int, aligned: bool) -> Iterator[Call]:
    """For a small result with a long sum: blocks share the sum, and a reduction adds it up."""
    assert product.c.buffer
    kept, wide = [*product.batch, *product.rows, product.columns], dtypes.computed_in(product.dtype)
    shape = (parts, *(axis[0] for axis in kept))
    partial, (size, *steps) = Buffer(shape, wide.numpy).whole(), strides.contiguous(shape)
    moved = [(*axis[:3], step) for axis, step in zip(kept, steps)]
    batch, rows = moved[: len(product.batch)], moved[len(product.batch) : -1]
    yield _tiled(
        dataclasses.replace(
            product,
            c=partial,
            batch=batch,
            rows=rows,
            columns=moved[-1],
            parts=parts,
            part_stride=size,
        )
    )
    code = (
        Instruction("load", wide.label, (), 0),
        Instruction("reduce", wide.label, (0,), "add"),
        Instruction("cast", dtypes.of(product.c.buffer.dtype).label, (1,), None),
    )
    target = Access(product.c.buffer, product.c.offset, (0, *(axis[3] for axis in kept)))
    total = Nest(shape, (True, *[False] * len(kept)), (partial, target), (), code, ((2, 1),))
    yield from arranging.calls_for(total, aligned)


def _depthwise(product: Product) -> Call:
    assert product.window
    given, window, channels = Parameters(), product.window, product.columns[0]
    count = extent(product.rows) * channels
    statement = instance(
        "depthwise",
        [_summed_in(product)],
        *map(given.start, (product.a, product.b, product.c)),
        f"{{{given.numbers(window)}}}",
        given.number(count),
        *map(given.divisor, (channels, window.columns, window.rows)),
    )
    return given.call("products", statement, blocks_of(count, BLOCK))
