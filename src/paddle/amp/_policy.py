"""The rule by which operators cast their operands inside `auto_cast`."""

from __future__ import annotations

import functools
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from oarlock.core import dtypes
from oarlock.core.dtypes import DType
from oarlock.core.state import HOST, settings, state
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps

# These choose a dtype or write into an operand, as every in-place twin does too.
_UNTOUCHED = {"assign", "astype", "cast", "to_tensor", "view", "view_as"}
# These take float32 weights and statistics, and give the dtype of their first operand.
_NORMS = {"batch_norm", "instance_norm", "layer_norm"}
_SYMBOLS = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "pow": "pow",
    "matmul": "matmul",
}


def is_available() -> bool:
    return settings.device is not HOST or os.environ.get("OARLOCK_AMP", "0") not in ("", "0")


def warn_unavailable(name: str) -> None:
    message = f"{name} has no effect on the CPU, unless OARLOCK_AMP=1 is in the environment"
    warnings.warn(message, stacklevel=3)


def half_dtype(name: str, dtype: Any) -> DType:
    label = dtype.label if isinstance(dtype, DType) else str(dtype).lower()
    if label not in ("float16", "bfloat16"):
        raise ValueError(f"{name}: dtype must be float16 or bfloat16, got {dtype!r}")
    return getattr(dtypes, label)


def _is_castable(value: Any) -> bool:
    return isinstance(value, Tensor) and (value.dtype is dtypes.float32 or value.dtype.is_half)


def _castable(values: Iterable[Any]) -> Iterator[Tensor]:
    for value in values:
        if type(value) in (list, tuple):
            yield from filter(_is_castable, value)
        elif _is_castable(value):
            yield value


def _cast(value: Any, dtype: DType) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_cast(item, dtype) for item in value)
    if not _is_castable(value) or value.dtype is dtype:
        return value
    return maps.cast(value, dtype) if value.is_dense() else value.astype(dtype)


def _following_policy(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def call(*args: Any) -> Any:
        policy = state.autocast
        return method(*args) if policy is None else policy.run(name, method, args, {})

    return call


@functools.cache
def cover_symbols() -> None:
    """Make `+`, `@` and the like follow the policy. Until one is used, they need not look."""
    for symbol, name in _SYMBOLS.items():
        for method in (f"__{symbol}__", f"__r{symbol}__"):
            setattr(Tensor, method, _following_policy(name, getattr(Tensor, method)))


@dataclass(frozen=True)
class Policy:
    dtype: DType
    level: str
    white: frozenset[str]
    black: frozenset[str]
    promotes: bool

    def _target(self, name: str, given: set[DType]) -> DType | None:
        if not given or name in _UNTOUCHED or name.endswith(("_", "_like")):
            return None
        if name in self.black or name in _NORMS:
            return dtypes.float32
        if name in self.white:
            return self.dtype
        if self.level == "OD":
            return dtypes.float32
        if self.level == "O2" and not self.promotes:
            return self.dtype
        return dtypes.float32 if len(given) > 1 else None

    def run(self, name: str, call: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
        """Call an operator with its operands cast. The operators inside it cast nothing."""
        state.autocast = None
        try:
            inputs = {key: value for key, value in kwargs.items() if key != "out"}
            tensors = list(_castable([*args, *inputs.values()]))
            target = self._target(name, {tensor.dtype for tensor in tensors})
            is_norm = name in _NORMS and name not in self.black
            if target is None or (is_norm and len({tensor.dtype for tensor in tensors}) == 1):
                return call(*args, **kwargs)
            cast = {key: _cast(value, target) for key, value in inputs.items()}
            result = call(*_cast(args, target), **kwargs | cast)
            return _cast(result, tensors[0].dtype) if is_norm else result
        finally:
            state.autocast = self
