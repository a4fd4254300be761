"""The kernel for a `Product` with a `Window`: a depthwise convolution of a channels-last image.

A register tile is six output pixels by two vectors of channels. A table gives each tap's address
for each of them, and that of some zeros outside the image, so nothing is padded.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from oarlock.core.dtypes import DType
from oarlock.cpu import forms, host
from oarlock.cpu.builder import Builder, Value, Variable
from oarlock.cpu.instructions import register_type
from oarlock.kernels.products import Product, Window, extent

_PIXELS = 6
_ENTRY = 8  # words in the table for a tap: the pixels' addresses, and last that of its weights
_VECTORS = 2
_CHANNELS = 1024  # that are done with one table
_RESULTS_PER_ITEM = 1 << 11  # they stay in the first-level cache for the epilogue
_WORK_PER_CHUNK = 1 << 17


class _Header(NamedTuple):
    """A Window follows it, and then the epilogue's arguments."""

    a: Any
    b: Any
    c: Any
    pixels: Any
    channels: Any
    share: Any  # pixels in an item
    epilogue: Any  # its address, or 0


def arrange(
    product: Product, threads: int, epilogue: int, epilogue_arguments: Sequence[int]
) -> tuple[int, int, list[int]]:
    """The number of items, the most chunks worth making of them, and the arguments."""
    assert product.window
    pixels, channels = extent(product.rows), product.columns[0]
    share = _PIXELS * max(1, _RESULTS_PER_ITEM // (_PIXELS * channels))
    offsets = (end.offset for end in (product.a, product.b, product.c))
    header = _Header(*offsets, pixels, channels, share, epilogue)  # type: ignore[call-arg]
    items, work = -(-pixels // share), pixels * channels * extent(product.depth)
    return (
        items,
        min(items, work // _WORK_PER_CHUNK),
        [*header, *product.window, *epilogue_arguments],
    )


class _Generator:
    def __init__(self, dtype: DType) -> None:
        builder = self.builder = Builder()
        self.element, self.size = register_type(dtype), dtype.itemsize
        self.lanes = host.vector_bytes() // dtype.itemsize
        self.arguments, self.buffers = (
            Value(builder, n, "ptr") for n in ("%arguments", "%buffers")
        )
        count = len(_Header._fields)
        words = [
            self.arguments.at("i64", n).load("i64") for n in range(count + len(Window._fields))
        ]
        self.given, self.window = _Header(*words[:count]), Window(*words[count:])
        self.a, self.b, self.c = (
            self.buffers.at("ptr", number).load("ptr").at(self.element, start)
            for number, start in enumerate(self.given[:3])
        )
        self.table = builder.allocate_here("i64", self.window.taps_y * self.window.taps_x * _ENTRY)
        self.zeros = builder.allocate(self.element, _CHANNELS + _VECTORS * self.lanes)
        self.places = [builder.allocate("i64", _ENTRY) for _ in range(4)]
        self.fault = Variable(builder.constant("i32", 0))

    def _locate(self, position: list[Variable], left: Value) -> None:
        """Note the next pixels' windows and results. Pixels past the last repeat it."""
        builder, window = self.builder, self.window
        with builder.loop(0, builder.constant("i64", _ENTRY)) as lane:
            image, y, x = (digit.get() for digit in position)
            top, first = y * window.step_y - window.pad_y, x * window.step_x - window.pad_x
            source = image * window.in_image + top * window.in_y + first * window.in_x
            target = image * window.out_image + y * window.out_y + x * window.out_x
            for place, value in zip(self.places, (top, first, source, target)):
                place.at("i64", lane).store(value)
            self._advance(position, ((lane + 1 < left) & (lane < _PIXELS)).convert("zext", "i64"))

    def _advance(self, position: list[Variable], pixels: Value) -> None:
        """By no more than is left of the row."""
        image, y, x = (digit.get() for digit in position)
        wraps = (x + pixels).eq(self.window.columns)
        y = y + wraps.convert("zext", "i64")
        position[0].set(image + y.eq(self.window.rows).convert("zext", "i64"))
        position[1].set(y.eq(self.window.rows).select(0, y))
        position[2].set(wraps.select(0, x + pixels))

    def _run_length(self, x: Value, left: Value) -> Value:
        """How many tiles from column `x` on can share a table, since none is at a row's end."""
        window = self.window
        room = window.width + window.pad_x - (window.taps_x - 1) * window.gap_x - 1
        stop = (room.call("smax", 0) / window.step_x + 1).call("smin", window.columns)
        tiles = (stop - x).call("smin", left) / _PIXELS
        return (x * window.step_x >= window.pad_x).select(tiles.call("smax", 1), 1)

    def _fill_table(self, channel: Value) -> Value:
        """Returns the number of entries: a tap that no pixel has inside the image gets none."""
        builder, window = self.builder, self.window
        tops, firsts, sources = (place.load("i64", _ENTRY) for place in self.places[:3])
        tops, firsts = tops.convert("trunc", "i32"), firsts.convert("trunc", "i32")
        image, zeros = (
            p.convert("ptrtoint", "i64") for p in (self.a.at(self.element, channel), self.zeros)
        )
        starts, count = sources * self.size + image, Variable(builder.constant("i64", 0))

        def inside(corners: Value, offset: Value, size: Value) -> Value:
            return (corners + offset.convert("trunc", "i32")).unsigned_less(
                size.convert("trunc", "i32")
            )

        with builder.loop(0, window.taps_y) as i:
            rows = inside(tops, i * window.gap_y, window.height)
            with builder.when(rows.any()), builder.loop(0, window.taps_x) as j:
                moved = (
                    i * window.gap_y * window.in_y + j * window.gap_x * window.in_x
                ) * self.size
                seen = rows & inside(firsts, j * window.gap_x, window.width)
                entry = self.table.at("i64", count.get() * _ENTRY)
                entry.store(seen.select(starts + moved, zeros))
                weights = self.b.at(
                    self.element, i * window.weight_y + j * window.weight_x + channel
                )
                entry.at("i64", _ENTRY - 1).store(weights)
                count.set(count.get() + 1)
        return count.get()

    def _tile(
        self, taps: Value, source: Value, target: Value, channel: Value, masks: Sequence[Any]
    ) -> None:
        """`source` and `target` move the pixels of the table, in elements."""
        builder, element, lanes = self.builder, self.element, self.lanes
        zero = builder.constant(element, 0, lanes)
        sums = [[Variable(zero) for _ in masks] for _ in range(_PIXELS)]

        def vectors(word: Value, offset: Value) -> list[Value]:
            line = word.load("ptr").at(element, offset)
            return [
                line.at(element, n * lanes).load(element, lanes, m) for n, m in enumerate(masks)
            ]

        self._prefetch(source + channel, target + channel)
        with builder.loop(0, taps) as tap:
            entry = self.table.at("i64", tap * _ENTRY)
            weights = vectors(entry.at("i64", _ENTRY - 1), channel)
            for pixel, totals in enumerate(sums):
                for x, weight, total in zip(
                    vectors(entry.at("i64", pixel), source + channel), weights, totals
                ):
                    total.set(x.mul_add(weight, total.get()))
        for pixel, totals in enumerate(sums):
            line = self.c.at(
                element, self.places[3].at("i64", pixel).load("i64") + (target + channel)
            )
            for number, (total, mask) in enumerate(zip(totals, masks)):
                line.at(element, number * lanes).store(total.get(), mask)

    def _prefetch(self, source: Value, target: Value) -> None:
        """What the next tile reads for the first time, and where it writes, at these channels.

        The processor does not foresee it: a tile reads too many lines by turns.
        """
        builder, window, element = self.builder, self.window, self.element
        corner, place = (self.places[number].load("i64") for number in (2, 3))
        across = _PIXELS * window.step_x
        ahead = corner + source + (across + (window.taps_x - 1) * window.gap_x) * window.in_x
        with builder.loop((window.taps_y - window.step_y).call("smax", 0), window.taps_y) as i:
            row = self.a.at(element, ahead + i * window.gap_y * window.in_y)
            with builder.loop(0, across, _PIXELS) as first:
                for pixel in range(_PIXELS):
                    row.at(element, (first + pixel) * window.in_x).prefetch()
        for pixel in range(_PIXELS, 2 * _PIXELS):
            self.c.at(element, place + target + pixel * window.out_x).prefetch()

    def _channels(self, taps: Value, source: Value, target: Value, left: Value) -> None:
        builder, lanes, count = self.builder, self.lanes, left.call("smin", _CHANNELS)
        whole = count & -_VECTORS * lanes
        with builder.loop(0, whole, _VECTORS * lanes) as channel:
            self._tile(taps, source, target, channel, [None] * _VECTORS)
        with builder.loop(whole, count, lanes) as channel:
            mask = builder.vector("i32", range(lanes)) < (count - channel).convert("trunc", "i32")
            self._tile(taps, source, target, channel, [mask])

    def _item(self, item: Value) -> None:
        builder, given, window = self.builder, self.given, self.window
        top = item * given.share
        bottom, line = (
            (top + given.share).call("smin", given.pixels),
            top.unsigned_divide(window.columns),
        )
        image = line.unsigned_divide(window.rows)
        position = list(
            map(Variable, (image, line - image * window.rows, top - line * window.columns))
        )
        pixel = Variable(top)
        with builder.repeat(lambda: pixel.get() < bottom):
            tiles = self._run_length(position[2].get(), left := bottom - pixel.get())
            self._locate(position, left)
            with builder.loop(0, given.channels, _CHANNELS) as first:
                taps = self._fill_table(first)
                with builder.loop(0, tiles * _PIXELS, _PIXELS) as moved:
                    source, target = (
                        moved * window.step_x * window.in_x,
                        moved * window.out_x + first,
                    )
                    self._channels(taps, source, target, given.channels - first)
            self._advance(position, (tiles - 1) * _PIXELS)
            pixel.set(pixel.get() + tiles * _PIXELS)
        with builder.when(given.epilogue.ne(0)):
            arguments = self.arguments.at("i64", len(given) + len(window))
            block = top, bottom, builder.constant("i64", 0), given.channels
            status = forms.call_epilogue(given.epilogue, arguments, self.buffers, *block)
            self.fault.set(self.fault.get() | status)

    def function(self, name: str) -> str:
        builder, used = self.builder, self.given.channels.call("smin", _CHANNELS)
        with builder.loop(0, used, self.lanes) as channel:
            self.zeros.at(self.element, channel).store(
                builder.constant(self.element, 0, self.lanes)
            )
        return forms.over_items(name, self._item, self.fault, self.builder)


def generate(dtype: DType, name: str) -> str:
    return _Generator(dtype).function(name)
