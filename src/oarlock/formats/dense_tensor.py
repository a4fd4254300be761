"""Paddle's binary form of one tensor. Parameter files of exported models are rows of them.

In little-endian order: a version (4 bytes), the number of LoD levels (8) and each level with its
length (8), another version (4), the length (4) of a protobuf message with the dtype and the shape,
that message, and the elements.
"""

from __future__ import annotations

import struct
from typing import IO

import numpy as np

from oarlock.core import dtypes
from oarlock.formats.files import FormatError, Reader, bytes_of

CODES = {
    dtypes.bool_: 0,
    dtypes.int16: 1,
    dtypes.int32: 2,
    dtypes.int64: 3,
    dtypes.float16: 4,
    dtypes.float32: 5,
    dtypes.float64: 6,
    dtypes.uint8: 20,
    dtypes.int8: 21,
    dtypes.bfloat16: 22,
    dtypes.complex64: 23,
    dtypes.complex128: 24,
    dtypes.float8_e4m3fn: 32,
    dtypes.float8_e5m2: 33,
}
_DTYPES = {code: dtype for dtype, code in CODES.items()}
_DTYPE_FIELD, _SIZE_FIELD = 0x08, 0x10
_LONGEST_MESSAGE = 1024


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _varints(message: bytes) -> list[int]:
    numbers, number, shift = [], 0, 0
    for byte in message:
        number, shift = number | (byte & 127) << shift, shift + 7
        if byte < 128:
            numbers.append(number)
            number = shift = 0
    return numbers


def write(file: IO[bytes], array: np.ndarray) -> None:
    if (dtype := dtypes.of(array.dtype)) not in CODES:
        raise ValueError(f"the binary format has no code for {dtype.label}")
    message = bytes([_DTYPE_FIELD, CODES[dtype]])
    message += b"".join(bytes([_SIZE_FIELD]) + _varint(size) for size in array.shape)
    file.write(struct.pack("<IQII", 0, 0, 0, len(message)) + message)
    file.write(bytes_of(array))


def read(reader: Reader) -> np.ndarray:
    version, levels = reader.number(4), reader.number(8)
    if version or levels > 8:
        raise FormatError("it does not start like a tensor in Paddle's binary format")
    if levels:
        raise FormatError("it holds a tensor with LoD levels, which are not supported")
    version, length = reader.number(4), reader.number(4)
    numbers = _varints(reader.read(length)) if length <= _LONGEST_MESSAGE else []
    fields, values = numbers[::2], numbers[1::2]
    if version or not values or fields != [_DTYPE_FIELD] + [_SIZE_FIELD] * (len(values) - 1):
        raise FormatError("it has no valid description of a tensor in Paddle's binary format")
    if values[0] not in _DTYPES:
        raise FormatError(f"it holds a tensor of the unknown dtype {values[0]}")
    return reader.array(values[1:], _DTYPES[values[0]].numpy)
