"""From CUDA C to a cubin, by way of the kernel cache. It needs neither a GPU nor a driver."""

from __future__ import annotations

import ctypes
import functools
import hashlib
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from oarlock.kernels.compiling import cached

_WINDOWS = os.name == "nt"
_LIBRARY = "nvrtc64_130_0.dll" if _WINDOWS else "libnvrtc.so.13"
_BUILTINS = "nvrtc-builtins64_*.dll" if _WINDOWS else "libnvrtc-builtins.so.13*"
_FOLDER = "bin/x86_64" if _WINDOWS else "lib"
# Contracting a * b + c would round an expression in two ways, so that x - max(x) could exceed 0.
_OPTIONS = ("--std=c++17", "--fmad=false", "--disable-warnings")


def _folders() -> Iterator[Path]:
    yield from (Path(entry, "nvidia", "cu13", _FOLDER) for entry in sys.path)
    if toolkit := os.environ.get("CUDA_PATH"):
        yield Path(toolkit, "bin/x64" if _WINDOWS else "lib64")


@functools.cache
def _library() -> Any:
    """NVIDIA's wheel, else the toolkit, else what the system's loader finds; or None."""
    for folder in _folders():
        if (folder / _LIBRARY).is_file():
            with suppress(OSError):
                for builtins in folder.glob(_BUILTINS):  # NVRTC opens it by its name alone
                    ctypes.CDLL(str(builtins))
                return ctypes.CDLL(str(folder / _LIBRARY))
    with suppress(OSError):
        return ctypes.CDLL(_LIBRARY)
    return None


def available() -> bool:
    return _library() is not None


def _call(name: str, *arguments: Any) -> None:
    if not available():
        raise RuntimeError(f"cannot load {_LIBRARY}: pip install 'nvidia-cuda-nvrtc>=13,<14'")
    if status := getattr(_library(), name)(*arguments):
        describe = _library().nvrtcGetErrorString
        describe.restype = ctypes.c_char_p
        raise RuntimeError(f"{name}: {describe(status).decode()}")


@functools.cache
def version() -> tuple[int, int]:
    major, minor = ctypes.c_int(), ctypes.c_int()
    _call("nvrtcVersion", ctypes.byref(major), ctypes.byref(minor))
    return major.value, minor.value


def _fetch(program: ctypes.c_void_p, what: str) -> bytes:
    size = ctypes.c_size_t()
    _call(f"nvrtcGet{what}Size", program, ctypes.byref(size))
    data = ctypes.create_string_buffer(size.value)
    _call(f"nvrtcGet{what}", program, data)
    return data.raw


def _log(program: ctypes.c_void_p) -> str:
    return _fetch(program, "ProgramLog").rstrip(b"\0").decode(errors="replace")


def build(
    source: str, architecture: str, options: Sequence[str] = (), output: str = "CUBIN"
) -> tuple[bytes, str]:
    """The `output`, which may also be "PTX", and the compiler's log."""
    flags = [flag.encode() for flag in (f"--gpu-architecture={architecture}", *_OPTIONS, *options)]
    program, listed = ctypes.c_void_p(), (ctypes.c_char_p * len(flags))(*flags)
    _call("nvrtcCreateProgram", ctypes.byref(program), source.encode(), b"kernel.cu", 0, None, None)
    try:
        try:
            _call("nvrtcCompileProgram", program, len(flags), listed)
        except RuntimeError as error:
            raise RuntimeError(f"{error}, for {architecture}\n{_log(program)}") from None
        return _fetch(program, output), _log(program)
    finally:
        _call("nvrtcDestroyProgram", ctypes.byref(program))


def cubin(source: str, architecture: str) -> bytes:
    """Machine code for an architecture such as "sm_90"."""
    facts = repr((version(), _OPTIONS, architecture))
    key = hashlib.sha256((facts + source).encode()).hexdigest()[:40]
    return cached(key, lambda: build(source, architecture)[0])
