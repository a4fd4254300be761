"""How tensors lie in Paddle's pickles.

A state dict holds bare arrays, and the tensors' names under `NAME_TABLE`. Anywhere else a tensor is
the pair of its name and its array. A file with neither has all its arrays read as tensors.
"""

from __future__ import annotations

import pickle
import pkgutil
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from oarlock.core import devices, dtypes, memory
from oarlock.core.dtypes import DType
from oarlock.core.tensor import Tensor, wrap
from oarlock.formats import pickles
from oarlock.formats.files import FormatError, Reader
from oarlock.formats.pickle_globals import Recipe, RefusedError, require
from oarlock.primitives import operators, writes
from paddle.pir import Value
from paddle.sparse._tensor import SparseTensor
from paddle.static.program import Program
from paddle.tensor._methods import Size
from paddle.tensor._methods.dense import DenseTensor
from paddle.tensor.random_state import GeneratorState

NAME_TABLE = "StructuredToParameterName@@"
_SPLIT_TABLE = "UnpackBigParamInfor@@"
_LARGEST_PIECE = 2**30 - 1  # bytes of one array, before protocol 4
_TRUE_DTYPE = "paddle_dtype"  # in an array's metadata, where its own dtype would mislead
_TENSORS = (Tensor, DenseTensor)
_CONTAINERS = (dict, list, tuple, deque)


def elements(tensor: Tensor | DenseTensor) -> np.ndarray:
    """The array of a tensor that can be saved, to be read only."""
    if isinstance(tensor, SparseTensor):
        raise NotImplementedError("sparse tensors cannot be saved; save their indices and values")
    tensor = tensor._tensor if isinstance(tensor, DenseTensor) else tensor
    return writes.array_of(tensor._present() if isinstance(tensor, Value) else tensor)


def _stored(tensor: Tensor | DenseTensor) -> np.ndarray:
    dtype = dtypes.of((array := elements(tensor)).dtype)
    array = operators.export_array(array)
    if dtype.is_rare:
        return array.view(np.dtype(array.dtype.name, metadata={_TRUE_DTYPE: dtype.name}))
    return array


def _as_tensor(array: np.ndarray, name: Any = None) -> Any:
    """A tensor that takes over `array`; or the array, if Paddle has no such dtype."""
    if (metadata := array.dtype.metadata) and _TRUE_DTYPE in metadata:
        dtype = DType.__members__.get(metadata[_TRUE_DTYPE], dtypes.undefined)
        require(dtype.itemsize == array.itemsize and array.dtype.kind in "iu", "a dtype is invalid")
        array = array.view(dtype.numpy)
    elif array.dtype.name == "uint16" or any(array.dtype.name == d.label for d in dtypes.ALL):
        array = operators.import_array(array)
        array = array.view(dtypes.of(array.dtype).numpy)  # without metadata
    else:
        return array
    tensor = wrap(
        devices.moved(array if array.flags.carray else memory.copy(array), devices.current())
    )
    tensor._name = name if isinstance(name, str) else None
    return tensor


def _is_pair(value: Any) -> bool:
    return type(value) is tuple and [*map(type, value[:3])] == [str, np.ndarray]


def _contents(root: Any) -> Iterator[Any]:
    """Everything in nested containers. Each container is opened once."""
    waiting, seen = [root], set()
    while waiting:
        yield (value := waiting.pop())
        if isinstance(value, _CONTAINERS) and id(value) not in seen:
            seen.add(id(value))
            waiting += value.values() if isinstance(value, dict) else value


# Writing


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Tensor):
            return tuple, ((value.name, _stored(value)),)
        if isinstance(value, DenseTensor):
            return _stored(value).__reduce__()
        if isinstance(value, Size):
            return list, (list(value),)
        if isinstance(value, DType) and value.itemsize:  # in a form that PaddlePaddle reads too
            return pkgutil.resolve_name, (f"paddle:{value.label}",)
        if isinstance(value, Program):
            raise NotImplementedError("a Program cannot be saved")
        if (nn := sys.modules.get("paddle.nn")) and isinstance(value, nn.Layer):
            raise ValueError(
                f"a Layer ({type(value).__name__}) cannot be saved; use its state_dict"
            )
        return NotImplemented


def _is_state_dict(value: Any) -> bool:
    def fits(entry: Any) -> bool:
        if isinstance(entry, dict):
            return not any(isinstance(item, _TENSORS) for item in _contents(entry))
        return isinstance(entry, _TENSORS)

    return isinstance(value, dict) and all(map(fits, value.values()))


def _split_big(saved: dict[Any, Any]) -> None:
    for key, array in list(saved.items()):
        if isinstance(array, np.ndarray) and array.size > (
            step := _LARGEST_PIECE // array.itemsize
        ):
            flat = saved.pop(key).reshape(-1)
            starts = enumerate(range(0, flat.size, step))
            pieces = {f"{key}@@.{index}": flat[start : start + step] for index, start in starts}
            saved.update(pieces)
            entry = {"OriginShape": array.shape, "slices": list(pieces)}
            saved.setdefault(_SPLIT_TABLE, {})[key] = entry


def write(file: Any, value: Any, protocol: int) -> None:
    pickler = _Pickler(file, protocol)
    if _is_state_dict(value):
        names = {key: entry.name for key, entry in value.items() if isinstance(entry, Tensor)}
        # Without a memo, the bytes of each array are freed once they are written.
        pickler.fast = not any(
            isinstance(item, _CONTAINERS) or hasattr(item, "__dict__")
            for entry in value.values()
            if isinstance(entry, dict)
            for item in entry.values()
        )
        value = {k: _stored(v) if isinstance(v, _TENSORS) else v for k, v in value.items()}
        value[NAME_TABLE] = names
        if protocol < 4:
            _split_big(value)
    pickler.dump(value)


# Reading


def _named_dtype(name: Any) -> DType:
    module, _, label = name.partition(":")
    if module != "paddle" or label.upper() not in DType.__members__:
        raise RefusedError(f"it names the global {name:.200}")
    return DType.__members__[label.upper()]


def _fill_generator(target: GeneratorState, state: Any) -> None:
    if isinstance(state, tuple):  # PaddlePaddle's, whose engine only picks a point in our numbers
        _, seed, _, engine = state
        require(type(engine) is list, "a generator's state is invalid")
        state = {"_seed": seed, "_drawn": zlib.crc32(bytes(engine)) << 24}
    numbers = state["_seed"], state["_drawn"]
    require(all(type(n) is int and n >= 0 for n in numbers), "a generator's state is invalid")
    target._seed, target._drawn = numbers


def _pickled_tensor(array: Any, *facts: Any) -> tuple[str, np.ndarray]:
    """What `pickle.dump` makes of PaddlePaddle's Tensor."""
    require(type(array) is np.ndarray, "a tensor has no elements")
    return "", array


class _ForeignState(GeneratorState):
    __setstate__ = _fill_generator


class _ForeignDType:
    """PaddlePaddle pickles a dtype as an empty object that then gets its number."""

    dtype = dtypes.undefined

    def __setstate__(self, number: Any) -> None:
        require(type(number) is int, "a dtype is invalid")
        self.dtype = DType(number)


_GENERATOR = Recipe(lambda: GeneratorState(0, 0), _fill_generator)
_GLOBALS = {
    "paddle.base.dygraph.math_op_patch._rebuild_tensor": Recipe(_pickled_tensor),
    "paddle.base.libpaddle.GeneratorState": _GENERATOR,
    "paddle.dtype": Recipe(_ForeignDType, _ForeignDType.__setstate__),
    "paddle.tensor.random_state.GeneratorState": _GENERATOR,
    "pkgutil.resolve_name": Recipe(_named_dtype),
}


class _TrustingUnpickler(pickle.Unpickler):
    """It makes tensors at once, since they may lie in objects of any class."""

    def __init__(self, file: Any, convert: Callable[..., Any]) -> None:
        super().__init__(file, encoding="latin1")
        self.convert, self.found_pair = convert, False

    def _tuple(self, items: Any = ()) -> Any:
        if not _is_pair(items):
            return tuple(items)
        self.found_pair = True
        return self.convert(items[1], items[0])

    def find_class(self, module: str, name: str) -> Any:
        match f"{module}.{name}":
            case "builtins.tuple" | "__builtin__.tuple":
                return self._tuple
            case "paddle.base.dygraph.math_op_patch._rebuild_tensor":
                return lambda *facts: self._tuple(_pickled_tensor(*facts))
            case "paddle.base.libpaddle.GeneratorState":
                return _ForeignState
            case "paddle.dtype":
                return _ForeignDType
        return super().find_class(module, name)


def _join_big(saved: dict[Any, Any]) -> None:
    try:
        joined: dict[int, np.ndarray] = {}
        for key, entry in saved.pop(_SPLIT_TABLE).items():
            pieces = [saved.pop(name) for name in entry["slices"]]
            for piece in pieces:
                if type(piece) is not np.ndarray or piece.dtype != pieces[0].dtype:
                    raise TypeError("the pieces are not alike")
                if id(piece) in joined:
                    raise ValueError("a piece is used twice")
                joined[id(piece)] = piece
            whole = np.concatenate(pieces).view(pieces[0].dtype)
            saved[key] = whole.reshape(entry["OriginShape"])
            joined[id(saved[key])] = saved[key]
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise FormatError(
            f"a parameter that was saved in pieces is damaged: {error!r:.200}"
        ) from None


def _replaced(root: Any, wanted: Callable[[Any], bool], convert: Callable[[Any], Any]) -> Any:
    """`root` with what is `wanted` converted. Lists and dicts change in place."""
    done: dict[int, tuple[Any, Any]] = {}  # the first of a pair keeps its id in use

    def visit(value: Any) -> Any:
        if wanted(value):
            return convert(value)
        if not isinstance(value, _CONTAINERS):
            return value
        if id(value) not in done:
            done[id(value)] = value, value
            if isinstance(value, dict):
                for key, item in value.items():
                    value[key] = visit(item)
            elif not isinstance(value, tuple):
                items = list(map(visit, value))
                value.clear()
                value.extend(items)
            else:
                items = list(map(visit, value))
                if any(new is not old for new, old in zip(items, value)):
                    done[id(value)] = value, tuple.__new__(type(value), items)
        return done[id(value)][1]

    try:
        return visit(root) if any(map(wanted, _contents(root))) else root
    except RecursionError:
        raise FormatError("its containers are nested too deeply") from None


def read(reader: Reader, trusted: bool, as_arrays: bool, keep_names: bool) -> Any:
    made: dict[int, tuple[np.ndarray, Any]] = {}

    def convert(array: np.ndarray, name: Any = None) -> Any:
        if id(array) not in made:
            made[id(array)] = array, array if as_arrays else _as_tensor(array, name)
        return made[id(array)][1]

    if trusted:
        unpickler = _TrustingUnpickler(reader.file, convert)
        try:
            value = unpickler.load()
        except (pickle.UnpicklingError, EOFError) as error:
            raise FormatError(f"it is damaged or truncated: {error}") from None
    else:
        value = pickles.read(reader, _GLOBALS)
    value = _replaced(value, lambda item: type(item) is _ForeignDType, lambda item: item.dtype)
    if isinstance(value, dict) and _SPLIT_TABLE in value:
        _join_big(value)
    if isinstance(value, dict) and isinstance(names := value.get(NAME_TABLE), dict):
        for key, entry in value.items():
            if type(entry) is np.ndarray:
                value[key] = convert(entry, names.get(key))
        if not keep_names:
            del value[NAME_TABLE]
        return value
    if (trusted and unpickler.found_pair) or any(map(_is_pair, _contents(value))):
        return _replaced(value, _is_pair, lambda pair: convert(pair[1], pair[0]))
    return _replaced(value, lambda item: type(item) is np.ndarray, convert)
