"""From a model's two files to an Exported, or to one error that names the file and the cause."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np

from oarlock.formats import dense_tensor, pir
from oarlock.formats.files import FormatError, Reader
from oarlock.formats.model import MAX_PROGRAM_BYTES, Model, check, walk
from paddle._exported import operators as operators  # fills the registry
from paddle._exported.exported import Exported
from paddle._exported.interpreter import CONTROL
from paddle._exported.registry import find

Source = str | os.PathLike[str] | bytes
"""A path, or the contents of a file."""


class ModelError(ValueError, RuntimeError):
    """A model cannot be loaded."""


def _is_contents(source: Source) -> bool:
    return isinstance(source, (bytes, bytearray, memoryview))


@contextmanager
def _blaming(source: Source, what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        label = f"the {what} in memory" if _is_contents(source) else repr(os.fspath(source))
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise ModelError(f"cannot load {label}: {cause}") from error


def _open(source: Source) -> IO[bytes]:
    return io.BytesIO(source) if _is_contents(source) else open(source, "rb")  # type: ignore[arg-type]


def read_program(source: Source) -> Model:
    """The program of Paddle 3 or Paddle 2, whatever its operators are."""
    with _blaming(source, "program"), _open(source) as file:
        reader = Reader(file)
        if not 0 < reader.size <= MAX_PROGRAM_BYTES:
            raise FormatError(f"it has {reader.size:,} bytes, not from 1 to {MAX_PROGRAM_BYTES:,}")
        data = reader.read(reader.size)
        if data[:64].lstrip(b" \t\r").startswith(b"{"):
            model = pir.read(data)
        else:
            from oarlock.formats import legacy

            model = legacy.read(data)
        check(model)
        return model


def read_parameters(source: Source, model: Model) -> dict[str, np.ndarray]:
    arrays = {}
    with _blaming(source, "parameters"), _open(source) as file:
        reader = Reader(file)
        for name, value in sorted(model.parameters.items()):
            if not reader.left:
                raise FormatError(
                    f"it holds {len(arrays)} tensors, and the program needs {len(model.parameters)}"
                )
            array = arrays[name] = dense_tensor.read(reader)
            assert value.dtype is not None and value.shape is not None
            if array.dtype != value.dtype.numpy or array.shape != value.shape:
                raise FormatError(
                    f"it holds {array.dtype}{list(array.shape)} for {name!r:.80}, where the "
                    f"program needs {value.dtype.label}{list(value.shape)}"
                )
        if reader.left:
            raise FormatError(f"it has {reader.left:,} bytes after the program's last parameter")
    return arrays


def unsupported(model: Model) -> list[str]:
    names = {operation.name for operation in walk(model.operations)}
    return sorted(name for name in names if name not in CONTROL and not find(name))


def load(model: Source, params: Source | None = None) -> Exported:
    """Raises ModelError unless the files are whole, fit each other, and hold what can be run.

    A program without parameters needs no `params`.
    """
    program = read_program(model)
    with _blaming(model, "program"):
        if missing := unsupported(program):
            raise FormatError(f"it has unsupported operators: {', '.join(missing)}")
        if program.parameters and params is None:
            raise FormatError(f"it needs a file with its {len(program.parameters)} parameters")
    arrays = read_parameters(params, program) if params is not None and program.parameters else {}
    with _blaming(model, "program"):
        return Exported(program, arrays)
