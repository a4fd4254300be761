"""Which model a predictor loads, and on how many threads it runs."""

from __future__ import annotations

import copy
import operator
import os
from pathlib import Path
from typing import Any

from paddle.inference._facts import PrecisionType
from paddle.inference._hints import Hints, OtherDevices

_PROGRAMS, _PARAMETERS = (".json", ".pdmodel"), ".pdiparams"
PathLike = str | os.PathLike[str]


class Config(Hints, OtherDevices):
    """`Config(program, parameters)`, `Config(folder, prefix)`, `Config(folder)` or a copy.

    Without `set_cpu_math_library_num_threads`, a predictor runs on all the cores.
    """

    Precision = PrecisionType
    Float32, Int8, Half, Bfloat16 = PrecisionType

    def __init__(self, model: Config | PathLike | None = None, params: Any = None, /) -> None:
        super().__init__()
        self._folder = self._program = self._parameters = ""
        self._buffers: tuple[bytes, bytes] | None = None
        self._threads: int | None = None
        if isinstance(model, Config) and params is None:
            vars(self).update(copy.deepcopy(vars(model)))
        elif model is not None or params is not None:
            self.set_model(model, params)
        self._used = False

    def set_model(self, model: Any, params: PathLike | None = None, /) -> None:
        """Takes the same paths as the constructor. Paddle 3's program goes before Paddle 2's."""
        program = os.fspath(model)
        if params is None:
            if not os.path.isdir(program):
                raise RuntimeError(f"Config: there is no folder {program!r}")
            self._folder, self._program, self._parameters, self._buffers = program, "", "", None
            return
        parameters, choices = os.fspath(params), [program]
        if os.path.isdir(program):
            stem = os.path.join(program, parameters)
            parameters, choices = stem + _PARAMETERS, [stem + suffix for suffix in _PROGRAMS]
        if not (found := list(filter(os.path.isfile, choices))):
            raise RuntimeError(f"Config: there is no file {' or '.join(map(repr, choices))}")
        self._folder, self._program, self._parameters = "", found[0], parameters
        self._buffers = None

    def set_prog_file(self, path: PathLike, /) -> None:
        self._program, self._buffers = os.fspath(path), None

    def set_params_file(self, path: PathLike, /) -> None:
        self._parameters, self._buffers = os.fspath(path), None

    def set_model_buffer(
        self, program: bytes | str, program_size: int, params: bytes, params_size: int, /
    ) -> None:
        """The contents of the two files, in place of their paths."""
        self._buffers = _head(program, program_size), _head(params, params_size)

    def model_dir(self) -> str:
        return self._folder

    def prog_file(self) -> str:
        return self._program

    def params_file(self) -> str:
        return self._parameters

    def model_from_memory(self) -> bool:
        return self._buffers is not None

    def set_cpu_math_library_num_threads(self, count: int, /) -> None:
        """The most threads for a run, which never takes more than there are cores."""
        self._threads = operator.index(count)

    def cpu_math_library_num_threads(self) -> int:
        return 1 if self._threads is None else self._threads

    def summary(self) -> str:
        """The settings that have an effect, one to a line."""
        rows = {
            "model_dir": self._folder,
            "model_file": self._program,
            "params_file": self._parameters,
            "model_from_memory": self.model_from_memory(),
            "cpu_math_thread": "all cores" if self._threads is None else self._threads,
        }
        return "".join(f"{name}: {value}\n" for name, value in rows.items() if value)

    def _sources(self) -> tuple[Any, Any]:
        """The program and the parameters, as paths or bytes. A model may have no parameters."""
        if self._buffers:
            return self._buffers
        if self._program:
            return self._program, self._parameters or None
        if not self._folder:
            raise ValueError("create_predictor: the Config names no model")
        for suffix in _PROGRAMS:
            programs = sorted(Path(self._folder).glob(f"*{suffix}"))
            found = [path for path in programs if path.with_suffix(_PARAMETERS).is_file()]
            if len(found) == 1:
                return str(found[0]), str(found[0].with_suffix(_PARAMETERS))
            if found:
                break
        raise RuntimeError(
            f"create_predictor: {self._folder!r} holds {len(found)} programs with a {_PARAMETERS} "
            "file, not 1: name one with Config(folder, prefix)"
        )


def _head(buffer: bytes | str, size: int) -> bytes:
    data = buffer.encode() if isinstance(buffer, str) else bytes(memoryview(buffer))
    if not 0 <= size <= len(data):
        raise ValueError(f"set_model_buffer: cannot take {size} bytes from a buffer of {len(data)}")
    return data[:size]
