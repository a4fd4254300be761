"""The register-tile kernel for a `Product`, with the calling convention of `forms`.

One function serves every shape and layout of a dtype: it finds rows and depths through small
tables of offsets. An item is a block of rows and columns. For each stretch of the depth it packs B
into panels that stay in the second-level cache, and runs six rows of A, where they lie, over them.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from oarlock.core import memory, strides
from oarlock.core.dtypes import DType
from oarlock.cpu import forms, host
from oarlock.cpu.builder import Builder, Value, Variable, transposed
from oarlock.cpu.instructions import register_type
from oarlock.kernels.products import Axis, Product, extent
from oarlock.kernels.values import derived

_ROWS = 6  # of a register tile
_FEW_ROWS = 4  # of the last one; with fewer it would only wait for its sums
_CHUNK = 16 * _ROWS  # rows whose offsets are worked out, or that are packed, at once
_MOST_DEPTH = 384
_UNROLL = 4
_COLUMNS_TO_PACK_A = 96  # with fewer in a block, the copy costs more than it saves
_AHEAD = 8  # rows of B that are fetched before they are packed
_PANELS_BYTES = 1 << 18
_LINE = 64  # bytes in a cache line
_WORK_PER_ITEM = 1 << 17  # multiplications: a few microseconds


class _Header(NamedTuple):
    """The first arguments. The last four say where in the arguments something starts."""

    a: Any
    b: Any
    c: Any
    rows: Any
    columns: Any
    depth: Any
    stretch: Any
    row_blocks: Any
    column_blocks: Any
    parts: Any
    part_stride: Any
    column_stride: Any  # of B
    depth_runs: Any  # whether B is consecutive along the depth
    packs_a: Any
    packed: Any  # whether B is in panels already, each of the whole depth
    pace: Any  # bytes of the next panels that a tile fetches at each level
    panels_length: Any
    epilogue: Any  # its address, or 0
    epilogue_arguments: Any
    batch_axes: Any
    row_axes: Any
    depth_axes: Any


def _tile(dtype: DType) -> tuple[int, int]:
    """Lanes in a vector, and vectors in a row of the register tile."""
    many_registers = host.is_arm() or host.vector_bytes() == 64
    return host.vector_bytes() // dtype.itemsize, 4 if many_registers else 2


def _in_panels(b: np.ndarray, depth_axes: int, width: int) -> np.ndarray:
    """From [*batch, *depth, column] to [*batch, panel, depth, column], filled up with zeros."""
    batch, columns = b.shape[: b.ndim - depth_axes - 1], b.shape[-1]
    matrices, whole = b.reshape(*batch, -1, columns), columns // width
    panels = memory.empty((*batch, -(-columns // width), matrices.shape[-2], width), b.dtype)
    split = matrices[..., : whole * width].reshape(*matrices.shape[:-1], whole, width)
    panels[..., :whole, :, :] = split.swapaxes(-2, -3)
    panels[..., whole:, :, :] = 0
    panels[..., whole:, :, : columns % width] = matrices[..., None, :, whole * width :]
    return panels


def with_packed_weights(product: Product) -> Product:
    """For a constant B, which is then packed once and for all."""
    axes = [*product.batch, *product.depth, product.columns]
    access = product.b._replace(strides=tuple(axis[2] for axis in axes))
    width = math.prod(_tile(product.dtype))
    panels = derived(access, [axis[0] for axis in axes], _in_panels, len(product.depth), width)
    steps = strides.contiguous(panels.shape)
    return dataclasses.replace(
        product,
        b=panels.whole(),
        batch=[(size, a, step, c) for (size, a, _, c), step in zip(product.batch, steps)],
        columns=(*product.columns[:2], panels.shape[-2], product.columns[3]),
        packed=True,
    )


def _blocks(product: Product, stretch: int, threads: int) -> tuple[int, int]:
    """Into how many blocks the rows and the columns are cut. The sums do not depend on it."""
    width, rows, columns = math.prod(_tile(product.dtype)), extent(product.rows), product.columns[0]
    tiles, panels = -(-rows // _ROWS), -(-columns // width)
    room = _PANELS_BYTES // (2 if product.packed else 1)  # the next ones are fetched meanwhile
    most_panels = max(1, room // (product.dtype.itemsize * width * (stretch + 1)))
    down, across = -(-rows // 2048), -(-panels // most_panels)
    others = extent(product.batch) * product.parts
    work = extent(product.batch) * rows * columns * extent(product.depth)
    wanted = (
        min(threads * (2 if work < 1 << 27 else 4), work // _WORK_PER_ITEM) if threads > 1 else 1
    )
    while down < tiles or across < panels:
        items = others * down * across
        if items >= wanted and (items % threads == 0 or items > 6 * threads or wanted < 2):
            break
        if down < tiles and (across == panels or rows // down > 2 * columns // across):
            down += 1
        else:
            across += 1
    return down, across


def arrange(
    product: Product, threads: int, epilogue: int, epilogue_arguments: Sequence[int]
) -> tuple[int, int, list[int]]:
    """The number of items, the most chunks worth making of them, and the arguments."""
    depth, rows = extent(product.depth), extent(product.rows)
    share = -(-depth // product.parts)
    stretch = min(_MOST_DEPTH, -(-share // -(-share // _MOST_DEPTH)) + 3 & -4)
    down, across = _blocks(product, stretch, threads)
    width = math.prod(_tile(product.dtype))
    lists: list[list[Axis]] = [
        axes or [(1, 0, 0, 0)] for axes in (product.batch, product.rows, product.depth)
    ]
    tail: list[int] = []
    starts = []
    for axes in lists:
        starts.append(len(_Header._fields) + len(tail))
        tail += [len(axes), *(number for axis in reversed(axes) for number in axis)]
    (length, depth_in_a, depth_in_b, _), columns = lists[2][-1], product.columns[0]
    header = _Header(
        a=product.a.offset,
        b=product.b.offset,
        c=product.c.offset,
        rows=rows,
        columns=columns,
        depth=depth,
        stretch=stretch,
        row_blocks=down,
        column_blocks=across,
        parts=product.parts,
        part_stride=product.part_stride,
        column_stride=product.columns[2],
        depth_runs=depth_in_b == 1 and length >= 4,
        packs_a=lists[1][-1][1] == 1
        and abs(depth_in_a) >= 32
        and columns // across >= _COLUMNS_TO_PACK_A,
        packed=product.packed,
        pace=min(-(-width * product.dtype.itemsize * down // -(-rows // _ROWS)), _LINE // _UNROLL)
        if product.packed
        else 0,
        panels_length=0
        if product.packed
        else -(-columns // (width * across)) * width * (stretch + 1),
        epilogue=epilogue,
        epilogue_arguments=len(_Header._fields) + len(tail),
        batch_axes=starts[0],
        row_axes=starts[1],
        depth_axes=starts[2],
    )
    items = extent(product.batch) * product.parts * down * across
    work = extent(product.batch) * rows * product.columns[0] * depth
    return items, min(items, work // _WORK_PER_ITEM), [*header, *tail, *epilogue_arguments]


class _Generator:
    source: Value  # the panels of the present stretch
    levels: Value
    ahead: Value  # bytes from a panel to the part of the next one that this row of tiles fetches

    def __init__(self, dtype: DType) -> None:
        builder = self.builder = Builder()
        self.element, (self.lanes, self.vectors) = register_type(dtype), _tile(dtype)
        self.width, self.size = self.lanes * self.vectors, dtype.itemsize
        self.run = 16 // dtype.itemsize
        # With AVX-512, LLVM would load A for all the unrolled steps first, and spill it.
        self.settles = "avx512f" in host.cpu_features()
        self.arguments, self.buffers = (
            Value(builder, n, "ptr") for n in ("%arguments", "%buffers")
        )
        self.given = _Header(*(self._word(self.arguments, n) for n in range(len(_Header._fields))))
        self.panels = builder.allocate_here(self.element, self.given.panels_length)
        packed_rows = self.given.packs_a * _CHUNK
        self.packed_a = builder.allocate_here(self.element, packed_rows * self.given.stretch)
        self.row_a, self.row_c = (builder.allocate("i64", _CHUNK) for _ in range(2))
        self.depth_a, self.depth_b, self.depth_packed = (
            builder.allocate("i64", _MOST_DEPTH) for _ in range(3)
        )
        self.fault = Variable(builder.constant("i32", 0))

    @staticmethod
    def _word(table: Value, index: Any) -> Value:
        return table.at("i64", index).load("i64")

    def _locate(self, start: Value, index: Value) -> tuple[list[Value], Value]:
        """The offsets in A, B and C of an index into a list of axes, and its innermost digit."""
        builder, axes = self.builder, self.arguments.at("i64", start + 1)
        offsets = [Variable(builder.constant("i64", 0)) for _ in range(3)]
        left, inner = Variable(index), Variable(index)
        with builder.loop(0, self._word(self.arguments, start)) as number:
            axis, whole = axes.at("i64", number * 4), left.get()
            left.set(builder.constant("i64", 0))
            with builder.when(whole >= self._word(axis, 0)):
                left.set(whole.unsigned_divide(self._word(axis, 0)))
            digit = whole - left.get() * self._word(axis, 0)
            inner.set(number.eq(0).select(digit, inner.get()))
            for operand, offset in enumerate(offsets, 1):
                offset.set(offset.get() + digit * self._word(axis, operand))
        return [offset.get() for offset in offsets], inner.get()

    def _fill(self, start: Value, first: Value, count: Value, tables: dict[int, Value]) -> None:
        """Write the offsets of `count` indices from `first` into a table for each operand."""
        builder, axis = self.builder, self.arguments.at("i64", start + 1)
        done = Variable(builder.constant("i64", 0))
        with builder.repeat(lambda: done.get() < count):
            begin = done.get()
            offsets, digit = self._locate(start, first + begin)
            length = (self._word(axis, 0) - digit).call("smin", count - begin)
            steps = {operand: self._word(axis, operand + 1) for operand in tables}
            with builder.loop(0, length) as number:
                for operand, table in tables.items():
                    table.at("i64", begin + number).store(
                        offsets[operand] + number * steps[operand]
                    )
            done.set(begin + length)

    def _mask(self, count: Value) -> Value:
        return self.builder.vector("i32", range(self.lanes)) < count.convert("trunc", "i32")

    def _panel(self, column: Value, level: Any = 0) -> Value:
        """Where a column of the block is packed, at a level of the depth."""
        panel = column.unsigned_divide(self.width) * (self.given.stretch + 1)
        return self.panels.at(
            self.element, (panel + level) * self.width + (column & self.width - 1)
        )

    def _pack_rows_of_b(self, b: Value, columns: Value, depth: Value) -> None:
        builder, element, whole = self.builder, self.element, columns & -self.width
        with builder.loop(0, depth) as level:
            row = b.at(element, self._word(self.depth_b, level))
            later = b.at(
                element, self._word(self.depth_b, (level + _AHEAD).call("smin", depth - 1))
            )
            with builder.loop(0, whole, self.width) as column:
                later.at(element, column).prefetch()
                self._panel(column, level).store(row.at(element, column).load(element, self.width))
            with builder.loop(
                whole, columns + (self.width - 1) & -self.width, self.lanes
            ) as column:
                part = row.at(element, column).load(
                    element, self.lanes, self._mask(columns - column)
                )
                self._panel(column, level).store(part)

    def _pack_columns_of_b(self, b: Value, columns: Value, depth: Value) -> None:
        """Columns past the last repeat it."""
        builder, element, run = self.builder, self.element, self.run
        with builder.loop(0, columns + (self.width - 1) & -self.width, self.lanes) as column:
            sources = [
                b.at(element, (column + lane).call("smin", columns - 1) * self.given.column_stride)
                for lane in range(self.lanes)
            ]
            with builder.loop(0, depth, run) as level:
                stop = (level + run).call("smin", depth)
                offset = self._word(self.depth_b, level)
                spans = (self._word(self.depth_b, stop - 1) - offset).eq(run - 1)
                consecutive = self.given.depth_runs.ne(0) & stop.eq(level + run) & spans
                with builder.when(consecutive):
                    parts = [source.at(element, offset).load(element, run) for source in sources]
                    for step, row in enumerate(transposed(parts)):
                        self._panel(column, level + step).store(row)
                with builder.when(~consecutive), builder.loop(level, stop) as single:
                    offset, target = self._word(self.depth_b, single), self._panel(column, single)
                    for lane, source in enumerate(sources):
                        target.at(element, lane).store(source.at(element, offset).load(element))

    def _pack_a(self, a: Value, rows: Value, depth: Value) -> None:
        """For an A that is consecutive along its rows. The row table then points into the copy."""
        builder, element = self.builder, self.element
        with builder.loop(0, depth, 16) as top, builder.loop(0, rows, _ROWS) as row:
            offsets = [self._word(self.row_a, row + number) for number in range(_ROWS)]
            consecutive = builder.constant("i1", 1)
            for number, offset in enumerate(offsets[1:], 1):
                consecutive = consecutive & offset.eq(offsets[0] + number)
            for condition, length in ((consecutive, _ROWS), (~consecutive, 0)):
                with (
                    builder.when(condition),
                    builder.loop(top, (top + 16).call("smin", depth)) as level,
                ):
                    source = a.at(element, self._word(self.depth_a, level))
                    target = self.packed_a.at(element, row * depth + level * _ROWS)
                    for number in range(0, _ROWS, length or 1):
                        part = source.at(element, offsets[number]).load(element, length)
                        target.at(element, number).store(part)
        with builder.loop(0, rows, _ROWS) as row:
            for number in range(_ROWS):
                self.row_a.at("i64", row + number).store(row * depth + number)

    def _multiply(
        self, rows: list[Value], table: Value, panel: Value, depth: Value, vectors: int
    ) -> list[list[Value]]:
        """The sums of one tile, by vector and then by row."""
        builder, element, lanes = self.builder, self.element, self.lanes
        sums = [
            [Variable(builder.constant(element, 0, lanes)) for _ in rows] for _ in range(vectors)
        ]

        def step(level: Value) -> None:
            offset = self._word(table, level)
            source = panel.at(element, level * self.width)
            b = [source.at(element, v * lanes).load(element, lanes) for v in range(vectors)]
            for number, row in enumerate(rows):
                a = row.at(element, offset).load(element).splat(lanes)
                for part, totals in zip(b, sums):
                    total = a.mul_add(part, totals[number].get())
                    totals[number].set(total.settled() if self.settles else total)

        whole, coming = depth & -_UNROLL, panel.at("i8", self.ahead)
        with builder.loop(0, whole, _UNROLL) as level:
            coming.at("i8", level * self.given.pace).prefetch()
            for number in range(_UNROLL):
                step(level + number)
        with builder.loop(whole, depth) as level:
            step(level)
        return [[total.get() for total in totals] for totals in sums]

    def _write(
        self, sums: list[list[Value]], targets: list[Value], left: Value, adds: Value
    ) -> None:
        """Rows past the last repeat it, so all are read before any is written."""
        builder, element, lanes = self.builder, self.element, self.lanes
        for vector, totals in enumerate(sums):
            pointers, count = (
                [t.at(element, vector * lanes) for t in targets],
                left - vector * lanes,
            )
            for masked, applies in ((False, count >= lanes), (True, (count > 0) & (count < lanes))):
                with builder.when(applies):
                    mask, results = (
                        self._mask(count) if masked else None,
                        list(map(Variable, totals)),
                    )
                    with builder.when(adds):
                        for pointer, result in zip(pointers, results):
                            result.set(result.get() + pointer.load(element, lanes, mask))
                    for pointer, result in zip(pointers, results):
                        pointer.store(result.get(), mask)

    def _tile_row(
        self,
        a: Value,
        table: Value,
        c: Value,
        row: Value,
        count: Value,
        columns: Value,
        depth: Value,
        adds: Value,
    ) -> None:
        builder, element = self.builder, self.element
        rows = [a.at(element, self._word(self.row_a, row + n)) for n in range(_ROWS)]
        with builder.when(row + _ROWS < count):  # the start of the next rows; the rest is a stream
            following = [
                a.at(element, self._word(self.row_a, row + _ROWS + n)) for n in range(_ROWS)
            ]
            with builder.loop(0, depth.call("smin", 64), 16) as level:
                for pointer in following:
                    pointer.at(element, self._word(table, level)).prefetch()
        with builder.loop(0, columns, self.width) as column:
            targets = [
                c.at(element, self._word(self.row_c, row + n) + column) for n in range(_ROWS)
            ]
            for target in targets:
                target.prefetch()
            left, panel = columns - column, self.source.at(element, column * self.levels)
            needed = (left + (self.lanes - 1)).unsigned_divide(self.lanes)
            wide, low = needed >= self.vectors, row + _FEW_ROWS >= count
            for applies, height, vectors in (
                (wide & ~low, _ROWS, self.vectors),
                (wide & low, _FEW_ROWS, self.vectors),
                *((needed.eq(fewer), _ROWS, fewer) for fewer in range(1, self.vectors)),
            ):
                with builder.when(applies):
                    sums = self._multiply(rows[:height], table, panel, depth, vectors)
                    self._write(sums, targets[:height], left, adds)

    def _epilogue(self, *block: Value) -> None:
        arguments = self.arguments.at("i64", self.given.epilogue_arguments)
        status = forms.call_epilogue(self.given.epilogue, arguments, self.buffers, *block)
        self.fault.set(self.fault.get() | status)

    def _item(self, item: Value) -> None:
        builder, given, element = self.builder, self.given, self.element

        def share(total: Value, unit: int, count: Value) -> tuple[Value, Value]:
            """The next digit of the item, as a range of whole units of `total`."""
            nonlocal item
            index, item = item, item.unsigned_divide(count)
            index, units = index - item * count, (total + (unit - 1)).unsigned_divide(unit)
            low, high = ((units * i).unsigned_divide(count) * unit for i in (index, index + 1))
            shares.append(index)
            return low, high.call("smin", total)

        shares: list[Value] = []
        left, right = share(given.columns, self.width, given.column_blocks)
        top, bottom = share(given.rows, _ROWS, given.row_blocks)
        near, far = share(given.depth, 4, given.parts)
        offsets, _ = self._locate(given.batch_axes, item)
        starts = (
            given.a,
            given.b + left * given.column_stride,
            given.c + left + shares[2] * given.part_stride,
        )
        a, b, c = (
            self.buffers.at("ptr", number).load("ptr").at(element, start + offset)
            for number, (start, offset) in enumerate(zip(starts, offsets))
        )
        columns, packs = right - left, given.packs_a.ne(0)
        packed = given.packed.ne(0)
        self.levels = packed.select(given.depth, given.stretch + 1)  # from panel to panel
        with builder.loop(near, far, given.stretch) as level:
            depth = (far - level).call("smin", given.stretch)
            self._fill(given.depth_axes, level, depth, {0: self.depth_a, 1: self.depth_b})
            with builder.when(~packed & given.column_stride.eq(1)):
                self._pack_rows_of_b(b, columns, depth)
            with builder.when(~packed & given.column_stride.ne(1)):
                self._pack_columns_of_b(b, columns, depth)
            self.source = packed.select(b.at(element, level * self.width), self.panels)
            finishes = given.epilogue.ne(0) & (level + depth).eq(far)
            onwards = (
                (level + depth)
                .eq(far)
                .select(columns * given.depth - (level - near) * self.width, depth * self.width)
            )
            with builder.loop(top, bottom, _CHUNK) as chunk:
                rows = (bottom - chunk).call("smin", _CHUNK)
                self._fill(given.row_axes, chunk, rows, {0: self.row_a, 2: self.row_c})
                with builder.loop(rows, (rows + (_ROWS - 1)).call("smin", _CHUNK)) as spare:
                    for table in (self.row_a, self.row_c):
                        table.at("i64", spare).store(self._word(table, rows - 1))
                with builder.when(packs):
                    self._pack_a(a, rows, depth)
                source, table = (
                    packs.select(self.packed_a, a),
                    packs.select(self.depth_packed, self.depth_a),
                )
                with builder.loop(0, rows, _ROWS) as row:
                    fetched = (chunk + row - top).unsigned_divide(_ROWS) * given.pace * depth
                    self.ahead = packed.select(onwards * self.size + fetched, 0)
                    self._tile_row(source, table, c, row, rows, columns, depth, level.ne(near))
                    with builder.when(finishes):
                        first = item * given.rows + chunk
                        self._epilogue(
                            first + row, first + (row + _ROWS).call("smin", rows), left, right
                        )

    def function(self, name: str) -> str:
        builder = self.builder
        with builder.when(self.given.packs_a.ne(0)), builder.loop(0, self.given.stretch) as level:
            self.depth_packed.at("i64", level).store(level * _ROWS)
        return forms.over_items(name, self._item, self.fault, self.builder)


def generate(dtype: DType, name: str) -> str:
    return _Generator(dtype).function(name)
