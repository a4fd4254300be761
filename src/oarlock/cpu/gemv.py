"""The kernel for a `Product` without rows: a vector times a matrix, which is read where it lies.

Memory sets its speed, so it reads several of the matrix's lines at a time and packs nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from oarlock.core.dtypes import DType
from oarlock.cpu import forms, host
from oarlock.cpu.builder import Builder, Value, Variable
from oarlock.cpu.instructions import register_type
from oarlock.kernels.products import Product

_LINES = 8  # of the matrix, read side by side
_MOST_TERMS = 384  # that are added in a row, before they join the total
_WIDEST = 2048  # columns in an item whose sums gather on the stack
_WORK_PER_ITEM = 1 << 15  # multiplications: a few microseconds


class _Header(NamedTuple):
    a: Any
    b: Any
    c: Any
    columns: Any
    depth: Any
    a_stride: Any
    depth_stride: Any  # of B
    column_stride: Any
    width: Any  # of an item
    share: Any  # of the depth, in each part
    part_stride: Any
    epilogue: Any  # its address, or 0. Its arguments follow.


def arrange(
    product: Product, threads: int, epilogue: int, epilogue_arguments: Sequence[int]
) -> tuple[int, int, list[int]]:
    """The number of items, the most chunks worth making of them, and the arguments."""
    depth, a_stride, depth_stride, _ = product.depth[0]
    columns, _, column_stride, _ = product.columns
    width = 64
    if column_stride == 1:
        blocks = max(-(-columns // _WIDEST), -(-threads // product.parts))
        width = -(-columns // blocks) + 63 & -64
    header = _Header(
        a=product.a.offset,
        b=product.b.offset,
        c=product.c.offset,
        columns=columns,
        depth=depth,
        a_stride=a_stride,
        depth_stride=depth_stride,
        column_stride=column_stride,
        width=width,
        share=-(-depth // product.parts),
        part_stride=product.part_stride,
        epilogue=epilogue,
    )
    items = -(-columns // width) * product.parts
    return items, min(items, columns * depth // _WORK_PER_ITEM), [*header, *epilogue_arguments]


class _Generator:
    def __init__(self, dtype: DType) -> None:
        builder = self.builder = Builder()
        self.element, self.lanes = register_type(dtype), host.vector_bytes() // dtype.itemsize
        self.arguments, self.buffers = (
            Value(builder, name, "ptr") for name in ("%arguments", "%buffers")
        )
        words = (self.arguments.at("i64", n).load("i64") for n in range(len(_Header._fields)))
        self.given = _Header(*words)
        self.sums = builder.allocate(self.element, _WIDEST)
        self.fault = Variable(builder.constant("i32", 0))

    def _zeros(self) -> Value:
        return self.builder.constant(self.element, 0, self.lanes)

    def _mask(self, count: Value) -> Value:
        limited = count.call("smin", self.lanes).convert("trunc", "i32")
        return self.builder.vector("i32", range(self.lanes)) < limited

    def _inner_products(self, a: Value, b: Value, c: Value, columns: Value, depth: Value) -> None:
        """For a B that is consecutive along the depth. Columns past the last repeat it."""
        builder, element, lanes = self.builder, self.element, self.lanes
        stretch = lanes * _MOST_TERMS
        with builder.loop(0, columns, _LINES) as first:
            chosen = [(first + n).call("smin", columns - 1) for n in range(_LINES)]
            lines = [b.at(element, column * self.given.column_stride) for column in chosen]
            totals = [Variable(self._zeros()) for _ in lines]

            def add(sums: list[Variable], level: Value, mask: Value | None = None) -> None:
                factors = a.at(element, level).load(element, lanes, mask)
                for line, total in zip(lines, sums):
                    terms = line.at(element, level).load(element, lanes, mask)
                    total.set(terms.mul_add(factors, total.get()))

            whole = depth & -lanes
            with builder.loop(0, whole, stretch) as near:
                sums = [Variable(self._zeros()) for _ in lines]
                with builder.loop(near, (near + stretch).call("smin", whole), lanes) as level:
                    add(sums, level)
                for total, part in zip(totals, sums):
                    total.set(total.get() + part.get())
            with builder.loop(whole, depth, lanes) as level:
                add(totals, level, self._mask(depth - level))
            for column, total in zip(chosen, totals):
                value = total.get()
                while value.lanes:
                    low, high = value.halves()
                    value = low + high
                c.at(element, column).store(value)

    def _add_lines(self, a: Value, b: Value, columns: Value, level: Value, count: int) -> None:
        builder, element, lanes, given = self.builder, self.element, self.lanes, self.given
        levels = [level + number for number in range(count)]
        factors = [a.at(element, n * given.a_stride).load(element).splat(lanes) for n in levels]
        lines = [b.at(element, n * given.depth_stride) for n in levels]

        def add(column: Value, mask: Value | None = None) -> None:
            total = self.sums.at(element, column).load(element, lanes)
            for line, factor in zip(lines, factors):
                total = line.at(element, column).load(element, lanes, mask).mul_add(factor, total)
            self.sums.at(element, column).store(total)

        whole = columns & -lanes
        with builder.loop(0, whole, lanes) as column:
            add(column)
        with builder.loop(whole, columns, lanes) as column:
            add(column, self._mask(columns - column))

    def _weighted_lines(self, a: Value, b: Value, c: Value, columns: Value, depth: Value) -> None:
        """For a B that is consecutive along the columns."""
        builder, element, lanes = self.builder, self.element, self.lanes
        with builder.loop(0, depth, _MOST_TERMS) as near:
            far = (near + _MOST_TERMS).call("smin", depth)
            with builder.loop(0, columns, lanes) as column:
                self.sums.at(element, column).store(self._zeros())
            whole = far - ((far - near) & _LINES - 1)
            with builder.loop(near, whole, _LINES) as level:
                self._add_lines(a, b, columns, level, _LINES)
            with builder.loop(whole, far) as level:
                self._add_lines(a, b, columns, level, 1)
            with builder.loop(0, columns, lanes) as column:
                target, mask = c.at(element, column), self._mask(columns - column)
                total = Variable(self.sums.at(element, column).load(element, lanes))
                with builder.when(near > 0):
                    total.set(total.get() + target.load(element, lanes, mask))
                target.store(total.get(), mask)

    def _item(self, item: Value) -> None:
        builder, given = self.builder, self.given
        blocks = (given.columns + given.width - 1).unsigned_divide(given.width)
        part = item.unsigned_divide(blocks)
        left, near = (item - part * blocks) * given.width, part * given.share
        columns = given.width.call("smin", given.columns - left)
        depth = given.share.call("smin", given.depth - near)
        starts = (
            given.a + near * given.a_stride,
            given.b + near * given.depth_stride + left * given.column_stride,
            given.c + left + part * given.part_stride,
        )
        a, b, c = (
            self.buffers.at("ptr", number).load("ptr").at(self.element, start)
            for number, start in enumerate(starts)
        )
        with builder.when(given.column_stride.eq(1)):
            self._weighted_lines(a, b, c, columns, depth)
        with builder.when(given.column_stride.ne(1)):
            self._inner_products(a, b, c, columns, depth)
        with builder.when(given.epilogue.ne(0)):
            rows = [builder.constant("i64", row) for row in (0, 1)]
            arguments = self.arguments.at("i64", len(given))
            status = forms.call_epilogue(
                given.epilogue, arguments, self.buffers, *rows, left, left + columns
            )
            self.fault.set(self.fault.get() | status)

    def function(self, name: str) -> str:
        return forms.over_items(name, self._item, self.fault, self.builder)


def generate(dtype: DType, name: str) -> str:
    return _Generator(dtype).function(name)
