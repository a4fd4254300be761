"""The globals that a pickle of plain data may name, each with a maker that checks its arguments."""

from __future__ import annotations

import collections
import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from oarlock.core import dtypes
from oarlock.formats.files import FormatError

_LARGEST_KEY = 500
_DTYPE_CODE = re.compile(r"[biufcSUO]\d{1,8}")


class Recipe(NamedTuple):
    """What is done in place of calling a global. Neither function may return a callable."""

    make: Callable[..., Any]
    fill: Callable[[Any, Any], None] | None = None  # gives the object its pickled state, once
    value: Any = None  # what the global is where it is not called, if not `make`


class RefusedError(FormatError):
    """A pickle holds more than plain data."""


def require(condition: object, what: str) -> None:
    if not condition:
        raise FormatError(f"it is damaged: {what}")


def hashable(key: Any) -> Any:
    """`key`, unless hashing it would overflow the stack or take for ever."""
    parts = [key]
    for part in parts:
        if type(part) is tuple:
            parts += part
            require(len(parts) <= _LARGEST_KEY, f"a key has over {_LARGEST_KEY} parts")
    return key


def _listed(items: Any) -> Any:
    require(type(items) in (list, tuple), f"a {type(items).__name__} stands for a list")
    return items


def _sequence(kind: type) -> Recipe:
    return Recipe(lambda items=(), *more: kind(_listed(items), *more), value=kind)


def _set(kind: type) -> Recipe:
    return Recipe(lambda items=(): kind(map(hashable, _listed(items))), value=kind)


def _mapping(kind: type) -> Recipe:
    def make(items: Any = ()) -> Any:
        pairs = items.items() if type(items) is dict else map(_listed, _listed(items))
        return kind({hashable(key): value for key, value in pairs})

    return Recipe(make, value=kind)


def _bytes(data: Any = b"", encoding: str = "latin1") -> bytes:
    """Before protocol 3, bytes travel as Latin-1 text."""
    require(type(data) in (bytes, bytearray, str), f"a {type(data).__name__} stands for bytes")
    require(encoding in ("latin1", "latin-1"), "bytes are not encoded as Latin-1")
    return data.encode("latin1") if type(data) is str else bytes(data)


def _only_named(kind: type) -> Recipe:
    def refuse(*args: Any) -> None:
        raise RefusedError(f"it calls {kind.__name__}")

    return Recipe(refuse, value=kind)


def _dtype(code: Any, align: bool = False, copy: bool = True) -> np.dtype:
    is_type = isinstance(code, type) and issubclass(code, np.generic)
    if not (is_type or (type(code) is str and _DTYPE_CODE.fullmatch(code))):
        raise RefusedError(f"it holds the NumPy dtype {code if type(code) is str else '?':.20}")
    return np.dtype("O" if code in ("O4", "O8") else code, copy=True)


def _fill_dtype(dtype: np.dtype, state: tuple[Any, ...]) -> None:
    """Take the byte order and the metadata. The rest could make NumPy misread memory."""
    require(all(part is None for part in state[2:5]), "a plain dtype has fields")
    own: Any = dtype.newbyteorder(state[1]).__reduce__()[2]
    has_metadata = len(state) > 8 and type(state[8]) is dict
    dtype.__setstate__((4, *own[1:8], state[8]) if has_metadata else own)  # type: ignore[attr-defined]


def _check_layout(shape: Any, dtype: Any, data: Any) -> None:
    require(isinstance(dtype, np.dtype) and dtype.itemsize, "an array has no dtype")
    require(type(shape) is tuple and len(shape) <= 64, "an array has no shape")
    require(all(type(size) is int and 0 <= size < 2**63 for size in shape), "a size is invalid")
    needed = math.prod(shape) * (1 if dtype.hasobject else dtype.itemsize)
    require(len(data) == needed, f"an array of {dtype}{list(shape)} has data of {len(data)}")


def _fill_array(array: Any, state: tuple[Any, ...]) -> None:
    shape, dtype, fortran, data = state[-4:]
    data = list(_listed(data)) if dtype.hasobject else _bytes(data)
    _check_layout(shape, dtype, data)
    array.__setstate__((1, shape, dtype, bool(fortran), data))


def _from_buffer(data: Any, dtype: Any, shape: Any, order: Any, axes: Any = None) -> np.ndarray:
    _check_layout(shape, dtype, data := _bytes(data))
    array = np.frombuffer(data, dtype).reshape(shape, order="F" if order == "F" else "C")
    return (array if axes is None else array.transpose(_listed(axes))).copy()


def _scalar(dtype: Any, data: Any) -> Any:
    if isinstance(dtype, np.dtype) and dtype.kind in "SU" and not dtype.itemsize:
        return dtype.type()
    return _from_buffer(data, dtype, (), "C")[()]


def _only_data(source: Any, names: Any) -> np.ndarray:
    """PaddlePaddle pickles a static graph's tensor as `eval("data", {"data": array})`."""
    if type(source) is not str or source != "data" or type(names.get(source)) is not np.ndarray:
        raise RefusedError("it names the global builtins.eval")
    return names[source]


_PLAIN = {
    "_codecs.encode": Recipe(_bytes),
    "builtins.bytearray": Recipe(lambda *args: bytearray(_bytes(*args)), value=bytearray),
    "builtins.bytes": Recipe(_bytes, value=bytes),
    "builtins.complex": Recipe(complex),
    "builtins.dict": _mapping(dict),
    "builtins.eval": Recipe(_only_data),
    "builtins.float": _only_named(float),
    "builtins.frozenset": _set(frozenset),
    "builtins.int": _only_named(int),
    "builtins.list": _sequence(list),
    "builtins.long": _only_named(int),
    "builtins.set": _set(set),
    "builtins.slice": Recipe(slice),
    "builtins.tuple": _sequence(tuple),
    "collections.Counter": _mapping(collections.Counter),
    "collections.OrderedDict": _mapping(collections.OrderedDict),
    "collections.defaultdict": Recipe(lambda factory=None: collections.defaultdict(factory)),
    "collections.deque": _sequence(collections.deque),
    "numpy._core.multiarray._reconstruct": Recipe(lambda *_: np.empty(0, np.int8), _fill_array),
    "numpy._core.multiarray.scalar": Recipe(_scalar),
    "numpy._core.numeric._frombuffer": Recipe(_from_buffer),
    "numpy.dtype": Recipe(_dtype, _fill_dtype),
    "numpy.ndarray": _only_named(np.ndarray),
}
_OLD_MODULES = {"__builtin__.": "builtins.", "numpy.core.": "numpy._core."}


def find(name: str) -> Recipe | None:
    """The recipe for a container or a piece of NumPy, by its dotted name."""
    for old, new in _OLD_MODULES.items():
        if name.startswith(old):
            name = new + name.removeprefix(old)
    module, _, label = name.rpartition(".")
    dtype = dtypes.DType.__members__.get(label.upper())
    if module in ("numpy", "ml_dtypes") and dtype is not None and dtype.itemsize:
        return _only_named(dtype.numpy.type)
    return _PLAIN.get(name)
