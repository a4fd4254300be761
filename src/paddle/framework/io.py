"""Checkpoints, in the formats that PaddlePaddle writes and reads."""

from __future__ import annotations

import atexit
import os
import threading
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any

from oarlock.core import devices, errors, system
from oarlock.core.tensor import Tensor, wrap
from oarlock.formats import dense_tensor, files, safetensors
from oarlock.formats.files import FormatError, Reader
from oarlock.formats.pickle_globals import RefusedError
from oarlock.primitives import operators
from paddle.framework import _checkpoint
from paddle.tensor._methods.dense import DenseTensor

_FOREIGN = {
    b"PK\x03\x04": "a zip archive, such as PyTorch or numpy.savez writes",
    b"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19": "a checkpoint of PyTorch",
    b"\x93NUMPY": "a NumPy array; use numpy.load",
    b"\x1f\x8b": "compressed with gzip",
    b"\x89HDF": "an HDF5 file",
    b"GGUF": "a GGUF file",
    b"version https://git-lfs": "a Git LFS pointer; fetch the file that it stands for",
}
_TEXT_PICKLES = (b"(dp", b"(lp", b"}q", b"]q", b"ccollections\n", b"cnumpy")  # protocols 0 and 1


class _MissingFileError(FileNotFoundError, ValueError):
    """Paddle raises ValueError for it."""


def _options(name: str, given: dict[str, Any], **defaults: Any) -> SimpleNamespace:
    for key, value in given.items():
        if key not in defaults:
            raise ValueError(f"{name}: there is no option {key!r}, only {', '.join(defaults)}")
        if isinstance(defaults[key], bool) and not isinstance(value, bool | None):
            raise TypeError(f"{name}: {key} must be a bool, got {value!r}")
    return SimpleNamespace(**defaults | {k: v for k, v in given.items() if v is not None})


def _as_path(name: str, path: Any, method: str) -> str | None:
    """The path as a string, or None for an open file that has `method`."""
    if isinstance(path, (str, os.PathLike)):
        if not os.path.basename(path := os.fsdecode(path)) and method == "write":
            raise ValueError(f"{name}: the path {path!r} has no file name")
        return path
    if not hasattr(path, method) or hasattr(path, "encoding"):
        raise ValueError(f"{name}: needs a path or a binary file, got {type(path).__name__}")
    return None


def _write(name: str, file: Any, obj: Any, protocol: Any, configs: dict[str, Any]) -> None:
    options = _options(
        name, configs, use_binary_format=False, safetensors=False, pickle_protocol=protocol
    )
    if type(protocol := options.pickle_protocol) is not int or not 2 <= protocol <= 4:
        raise ValueError(f"{name}: protocol must be 2, 3 or 4, got {protocol!r}")
    try:
        if options.use_binary_format and options.safetensors:
            raise ValueError("use_binary_format and safetensors exclude each other")
        if options.use_binary_format:
            if not isinstance(obj, (Tensor, DenseTensor)):
                raise NotImplementedError(f"use_binary_format needs a Tensor, got {type(obj)}")
            dense_tensor.write(file, _checkpoint.elements(obj))
        elif options.safetensors:
            if not isinstance(obj, Mapping) or not all(isinstance(v, Tensor) for v in obj.values()):
                raise ValueError("safetensors needs a dict of tensors and nothing else")
            safetensors.write(file, {key: _checkpoint.elements(v) for key, v in obj.items()})
        else:
            _checkpoint.write(file, obj, protocol)
    except Exception as error:
        errors.label(error, name)
        raise


def _deliver(target: Any, write: Callable[[Any], Any]) -> None:
    with files.replacing(target) if isinstance(target, str) else nullcontext(target) as file:
        write(file)


def save(obj: Any, path: Any, protocol: int = 4, **configs: Any) -> None:
    """Write a state dict, a tensor, or containers of tensors and other values to a file.

    A path holds either its old content or all of the new, whatever happens meanwhile. The options
    are `use_binary_format` for one tensor, and `safetensors` for a dict of tensors.
    """
    target = _as_path("save", path, "write") or path
    _deliver(target, lambda file: _write("save", file, obj, protocol, configs))


def _read(reader: Reader, options: SimpleNamespace) -> Any:
    def finish(array: Any) -> Any:
        if options.return_numpy:
            return operators.export_array(array)
        return wrap(devices.moved(array, devices.current()))

    if not (head := reader.peek(32)):
        raise files.TruncatedError("it is empty")
    for start, kind in _FOREIGN.items():
        if head.startswith(start):
            raise FormatError(f"it is {kind}")
    if options.safetensors:
        return {name: finish(array) for name, array in safetensors.read(reader).items()}
    if safetensors.recognises(head):
        raise FormatError("it is a safetensors file; pass safetensors=True")
    if head.startswith(bytes(4)):
        array = dense_tensor.read(reader)
        if reader.left and options.is_whole_file:
            raise FormatError("more follows its first tensor, as in an exported model's parameters")
        return finish(array)
    if not head.startswith((b"\x80", *_TEXT_PICKLES)):
        kind = "text" if all(32 <= byte < 127 or byte in b"\t\r\n" for byte in head) else "data"
        raise FormatError(f"it is not a checkpoint, but {kind} that starts with {head!r}")
    trusted = not options.weights_only
    return _checkpoint.read(reader, trusted, options.return_numpy, options.keep_name_table)


def load(path: Any, **configs: Any) -> Any:
    """What `save` wrote. Of an open file, it reads one object and leaves the rest.

    The file runs no code: it may hold tensors, NumPy's arrays and scalars, dtypes, the state of
    the random numbers, and Python's numbers, strings and containers. For other objects pass
    `weights_only=False`, and only if you trust the file. The other options are `return_numpy`,
    `keep_name_table` and `safetensors`.
    """
    flags = dict.fromkeys(("return_numpy", "keep_name_table", "safetensors"), False)
    options = _options(
        "load", configs, **flags, weights_only=True, model_filename=None, params_filename=None
    )
    name = _as_path("load", path, "read")
    is_prefix = name and not os.path.exists(name) and os.path.exists(f"{name}.pdiparams")
    if is_prefix or options.model_filename or options.params_filename:
        raise NotImplementedError(f"load: cannot read the parameters of an exported model: {name}")
    if name is not None and not os.path.exists(name):
        raise _MissingFileError(f"load: the file {name!r} does not exist")
    if name is not None and os.path.isdir(name):
        raise ValueError(f"load: {name!r} is a folder, not a checkpoint")
    options.is_whole_file = name is not None
    try:
        with nullcontext(path) if name is None else open(name, "rb") as file:
            return _read(Reader(file), options)
    except FormatError as error:
        shown = name or getattr(path, "name", None)
        message = f"load: cannot read {repr(shown) if shown else 'the buffer'}: {error}"
        if isinstance(error, RefusedError):
            message += ". If you trust the file to run code, pass weights_only=False"
        raise type(error)(message) from None


class _Task(threading.Thread):
    """Writes a snapshot once the task before it is done."""

    def __init__(self, target: Any, chunks: list[bytes], before: _Task | None) -> None:
        super().__init__(name="async_save", daemon=False)
        self.target, self.chunks, self.before = target, chunks, before
        self.error: Exception | None = None

    def run(self) -> None:
        if self.before:
            self.before.join()
        try:
            _deliver(self.target, lambda file: file.writelines(self.chunks))
        except Exception as error:
            self.error = error
        self.chunks, self.before = [], None


_tasks: list[_Task] = []
system.after_fork(_tasks.clear)


def async_save(
    obj: Any, path: Any, protocol: int = 4, sync_other_task: bool = False, **configs: Any
) -> None:
    """`save` that takes a snapshot now, and writes it in the background. Files go in order.

    A failure to write is raised by `clear_async_save_task_queue`, or else by the next call.
    """
    if not isinstance(obj, (dict, Tensor)):
        raise TypeError(f"async_save: needs a dict or a Tensor, got {type(obj).__name__}")
    name = _as_path("async_save", path, "write")
    if sync_other_task or any(task.error for task in _tasks):
        clear_async_save_task_queue()
    chunks: list[bytes] = []
    sink = SimpleNamespace(write=lambda data: chunks.append(bytes(data)))
    _write("async_save", sink, obj, protocol, configs)
    _tasks[:] = [task for task in _tasks if task.is_alive() or task.error]
    target = os.path.join(os.getcwd(), name) if name else path
    _tasks.append(task := _Task(target, chunks, _tasks[-1] if _tasks else None))
    task.start()


@atexit.register
def clear_async_save_task_queue() -> None:
    """Wait until every `async_save` is on disk. Raises the error of the first that failed."""
    if _tasks:
        _tasks[-1].join()
    failures = [task.error for task in _tasks if task.error]
    _tasks.clear()
    if failures:
        for later in failures[1:]:
            failures[0].add_note(f"A later async_save failed too: {later}")
        raise failures[0]
