"""Python's operators on Tensors, in which gradient rules and composites are written."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from oarlock.core import devices, dtypes, events
from oarlock.core.state import state
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives import arithmetic as a
from oarlock.primitives.creation import from_array
from oarlock.primitives.elementary import power
from oarlock.primitives.maps import SCALARS
from oarlock.primitives.reductions import conform
from oarlock.primitives.transfers import transfer

_OPERANDS = (Tensor, *SCALARS)


def import_array(array: np.ndarray) -> np.ndarray:
    """`array` in a dtype of ours. As in Paddle, uint16 holds the bits of bfloat16."""
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    return array.view(dtypes.bfloat16.numpy) if array.dtype == np.uint16 else np.asarray(array)


def export_array(array: np.ndarray) -> np.ndarray:
    """The reverse of `import_array`. As in Paddle, float8 leaves as its bits in int8."""
    dtype = dtypes.of(array.dtype)
    if dtype.is_rare and dtype.kind == "f":
        return array.view(np.int8)
    return array.view(np.uint16) if dtype is dtypes.bfloat16 else array


def binary_method(function: Callable[[Any, Any], Tensor], reflected: bool = False) -> Any:
    """`function` as an operator method, which takes a NumPy array for a tensor."""

    name = getattr(function, "name", "")
    call: Any = function.__call__  # type: ignore[operator]  # a bound method is quicker to call

    def method(self: Tensor, other: Any) -> Any:
        if not isinstance(other, _OPERANDS):
            if isinstance(other, (list, tuple, str)) and function is a.multiply and not reflected:
                # Python would go on to repeat the sequence, since a tensor can be an index.
                raise TypeError(f"multiply: cannot multiply a Tensor by a {type(other).__name__}")
            if not isinstance(other, np.ndarray):
                return NotImplemented
            other = devices.beside(self, from_array, import_array(other).copy())
        x, y = (other, self) if reflected else (self, other)
        if events.listeners and name and state.graph is None:
            return events.timed("operator", name, function, x, y)
        return call(x, y)

    return method


def _unshared(self: Tensor) -> Tensor:
    """The same elements in a tensor that copies them before it is first written to."""
    data = self._data
    if type(data) in devices.ARRAYS:
        data = data.view()
        data.setflags(write=False)
    return wrap(data, self._node, type(self))


def _positive(self: Tensor) -> Tensor:
    if self.dtype.kind == "b":
        raise TypeError("positive: not defined for bool tensors")
    return self


def _shift_method(arithmetic: Any, logical: Any, reflected: bool = False) -> Any:
    """Paddle's `<<` and `>>` take a flag when called by name."""
    methods = binary_method(logical, reflected), binary_method(arithmetic, reflected)
    return lambda self, y, is_arithmetic=True: methods[bool(is_arithmetic)](self, y)


def install() -> None:
    arithmetic = {
        "add": a.add,
        "sub": a.subtract,
        "mul": a.multiply,
        "truediv": a.divide,
        "floordiv": a.floor_divide,
        "mod": a.remainder,
        "pow": power,
        "and": a.bitwise_and,
        "or": a.bitwise_or,
        "xor": a.bitwise_xor,
        "div": a.divide,
    }
    comparisons = {
        "eq": a.equal,
        "ne": a.not_equal,
        "lt": a.less,
        "le": a.less_equal,
        "gt": a.greater,
        "ge": a.greater_equal,
    }
    methods: dict[str, Any] = {
        "__neg__": lambda self: a.negative(self),
        "__pos__": _positive,
        "__abs__": lambda self: a.absolute(self),
        "__invert__": lambda self: a.bitwise_not(self),
        "_conform": conform,
        "_transfer": transfer,
        "_unshared": _unshared,
    }
    function: Any
    for name, function in (arithmetic | comparisons).items():
        methods[f"__{name}__"] = binary_method(function)
        if name in arithmetic:
            methods[f"__r{name}__"] = binary_method(function, reflected=True)
    shifts = {"lshift": (a.left_shift,) * 2, "rshift": (a.right_shift, a.logical_right_shift)}
    for name, (signed, logical) in shifts.items():
        methods[f"__{name}__"] = _shift_method(signed, logical)
        methods[f"__r{name}__"] = _shift_method(signed, logical, reflected=True)
    for name, method in methods.items():
        setattr(Tensor, name, method)
