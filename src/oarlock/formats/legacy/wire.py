"""Protobuf's wire format. A message is taken apart one level at a time, as its reader asks."""

from __future__ import annotations

import struct

from oarlock.formats.files import FormatError

_VARINT, _EIGHT_BYTES, _SIZED, _FOUR_BYTES = 0, 1, 2, 5
_WIDTHS = {_EIGHT_BYTES: 8, _FOUR_BYTES: 4}


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """A signed number of 64 bits, and the place after it."""
    number = 0
    for count, byte in enumerate(data[at : at + 10]):
        number |= (byte & 127) << 7 * count
        if byte < 128:
            return (number + 2**63) % 2**64 - 2**63, at + count + 1
    raise FormatError("it is cut short, or is no program: a number in it has no end")


class Message:
    """Fields by number. An absent one reads as zero or empty, and a repeated one as its last."""

    def __init__(self, data: bytes) -> None:
        self._fields: dict[int, list[int | bytes]] = {}
        at, end = 0, len(data)
        while at < end:
            key, at = (data[at], at + 1) if data[at] < 128 else _varint(data, at)
            kind, value = key & 7, 0
            if key < 8 or kind not in (_VARINT, _SIZED, *_WIDTHS):
                raise FormatError("it is neither JSON nor a protobuf message")
            if kind in _WIDTHS:
                value = _WIDTHS[kind]
            elif at < end and data[at] < 128:
                value, at = data[at], at + 1
            else:
                value, at = _varint(data, at)
            items = self._fields.setdefault(key >> 3, [])
            if kind == _VARINT:
                items.append(value)
            elif 0 <= value <= end - at:
                items.append(data[at : at + value])
                at += value
            else:
                raise FormatError(f"it is cut short: {value:,} bytes are due, {end - at:,} left")

    def __contains__(self, field: int) -> bool:
        return field in self._fields

    def chunks(self, field: int) -> list[bytes]:
        items = self._fields.get(field, [])
        chunks = [item for item in items if isinstance(item, bytes)]
        if len(chunks) < len(items):
            raise FormatError("it has a number in the place of a message or a string")
        return chunks

    def integers(self, field: int) -> list[int]:
        numbers = []
        for item in self._fields.get(field, []):
            if isinstance(item, int):
                numbers.append(item)
                continue
            at = 0
            while at < len(item):
                number, at = _varint(item, at)
                numbers.append(number)
        return numbers

    def floats(self, field: int, code: str) -> list[float]:
        """`code` is "f" for 32 bits and "d" for 64."""
        data = b"".join(self.chunks(field))
        count, rest = divmod(len(data), struct.calcsize(code))
        if rest:
            raise FormatError("it has a floating-point number of the wrong width")
        return list(struct.unpack(f"<{count}{code}", data))

    def strings(self, field: int) -> list[str]:
        try:
            return [chunk.decode() for chunk in self.chunks(field)]
        except UnicodeDecodeError:
            raise FormatError("it has a string that is not UTF-8") from None

    def integer(self, field: int) -> int:
        return [0, *self.integers(field)][-1]

    def real(self, field: int, code: str) -> float:
        return [0.0, *self.floats(field, code)][-1]

    def string(self, field: int) -> str:
        return ["", *self.strings(field)][-1]

    def message(self, field: int) -> Message:
        return Message(b"".join(self.chunks(field)))
