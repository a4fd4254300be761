"""The safetensors format: the length of a JSON header, the header, and the tensors' elements."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import IO

import numpy as np

from oarlock.core import dtypes
from oarlock.formats.files import FormatError, Reader, bytes_of

_DTYPES = {
    "BOOL": dtypes.bool_,
    "U8": dtypes.uint8,
    "U16": dtypes.uint16,
    "U32": dtypes.uint32,
    "U64": dtypes.uint64,
    "I8": dtypes.int8,
    "I16": dtypes.int16,
    "I32": dtypes.int32,
    "I64": dtypes.int64,
    "F8_E4M3": dtypes.float8_e4m3fn,
    "F8_E5M2": dtypes.float8_e5m2,
    "F16": dtypes.float16,
    "BF16": dtypes.bfloat16,
    "F32": dtypes.float32,
    "F64": dtypes.float64,
    "C64": dtypes.complex64,
}
_CODES = {dtype: code for code, dtype in _DTYPES.items()}
_METADATA = "__metadata__"


def recognises(head: bytes) -> bool:
    return head[4:9] == b"\0\0\0\0{"


def write(file: IO[bytes], arrays: Mapping[str, np.ndarray]) -> None:
    header, end = {}, 0
    widest_first = sorted(arrays.items(), key=lambda entry: -entry[1].itemsize)  # for alignment
    for name, array in widest_first:
        code = _CODES.get(dtypes.of(array.dtype))
        if code is None or not isinstance(name, str) or name == _METADATA:
            raise ValueError(f"safetensors cannot hold {array.dtype} under the key {name!r}")
        start, end = end, end + array.nbytes
        header[name] = {"dtype": code, "shape": array.shape, "data_offsets": [start, end]}
    text = json.dumps({name: header[name] for name in arrays}, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    file.write(len(text).to_bytes(8, "little") + text)
    for _, array in widest_first:
        file.write(bytes_of(array))


def read(reader: Reader) -> dict[str, np.ndarray]:
    if not recognises(reader.peek(9)):
        raise FormatError("it is not a safetensors file")
    text = reader.read(reader.number(8))
    try:
        header = {name: entry for name, entry in json.loads(text).items() if name != _METADATA}
        entries = sorted(
            (tuple(entry["data_offsets"]), name, list(entry["shape"]), _DTYPES[entry["dtype"]])
            for name, entry in header.items()
        )
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise FormatError(f"its safetensors header is damaged: {error!r:.200}") from None
    arrays, end = {}, 0
    for offsets, name, shape, dtype in entries:
        arrays[name] = reader.array(shape, dtype.numpy)
        start, end = end, end + arrays[name].nbytes
        if offsets != (start, end):
            raise FormatError(
                f"{name!r:.80} should lie at {start} to {end}, not at {offsets!r:.80}"
            )
    return {name: arrays[name] for name in header}
