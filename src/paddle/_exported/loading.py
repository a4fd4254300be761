"""From a model's two files to an Exported, or to one error that names the file and the cause."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO

import numpy as np

from oarlock.formats import dense_tensor, pir
from oarlock.formats.files import FormatError, Reader
from oarlock.formats.model import MAX_PROGRAM_BYTES, Model, Value, check, walk
from paddle._exported import operators as operators  # fills the registry
from paddle._exported.exported import Exported
from paddle._exported.interpreter import CONTROL
from paddle._exported.registry import find

SUFFIXES = (".json", ".pdmodel")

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
        # contextlib would raise a StopIteration again if it were the cause of a RuntimeError.
        origin = None if isinstance(error, StopIteration) else error
        raise ModelError(f"cannot load {label}: {cause}") from origin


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


def read_parameters(source: Source, declared: Mapping[str, Value]) -> dict[str, np.ndarray]:
    arrays: dict[str, np.ndarray] = {}
    with _blaming(source, "parameters"), _open(source) as file:
        reader = Reader(file)
        for name, value in sorted(declared.items()):
            if not reader.left:
                raise FormatError(
                    f"it holds {len(arrays)} tensors, and the program needs {len(declared)}"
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


def load_program(source: Source) -> Model:
    program = read_program(source)
    with _blaming(source, "program"):
        if missing := unsupported(program):
            raise FormatError(f"it has unsupported operators: {', '.join(missing)}")
    return program


def assemble(source: Source, program: Model, arrays: Mapping[str, np.ndarray] | None) -> Exported:
    """With None for `arrays` the parameters are zeros, which take no memory."""
    with _blaming(source, "program"):
        if arrays is None:
            arrays = {
                name: np.broadcast_to(np.zeros((), value.dtype.numpy), value.shape)  # type: ignore[union-attr, arg-type]
                for name, value in program.parameters.items()
            }
        if program.parameters and not arrays:
            raise FormatError(f"it needs a file with its {len(program.parameters)} parameters")
        return Exported(program, arrays)


def locate(
    path: str | os.PathLike[str],
    model_filename: str | None = None,
    params_filename: str | None = None,
) -> tuple[str, str]:
    """The two files for a prefix, for a program's own path, or for a folder with one model."""
    path = os.fspath(path)
    if model_filename:
        stems = [os.path.join(path, model_filename)]
    else:
        stems = [path, *(os.path.join(path, name) for name in ("inference", "model"))]
    candidates = [stem + suffix for stem in stems for suffix in (*SUFFIXES, "")]
    if not (model := next(filter(os.path.isfile, candidates), None)):
        raise ModelError(f"cannot load {stems[0]!r}: there is no such .json or .pdmodel file")
    if params_filename:
        return model, os.path.join(path, params_filename)
    return model, f"{os.path.splitext(model)[0]}.pdiparams"


def load(model: Source, params: Source | None = None) -> Exported:
    """Raises ModelError unless the files are whole, fit each other, and hold what can be run.

    A program without parameters needs no `params`.
    """
    program = load_program(model)
    arrays = (
        read_parameters(params, program.parameters)
        if params is not None and program.parameters
        else {}
    )
    return assemble(model, program, arrays)
