"""Paddle's FLAGS. The check for NaN and infinity and four for GPUs act; the others are hints."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from oarlock.core import devices, errors, events
from oarlock.core.tensor import Tensor
from paddle.framework import _flag_names

# Each one's default, the option of the GPU's libraries that it sets, and that option's unit.
_GPU = {
    "FLAGS_cublas_allow_tf32": (False, "cublas_tf32", 1),
    "FLAGS_cudnn_allow_tf32": (True, "cudnn_tf32", 1),
    "FLAGS_cudnn_deterministic": (False, "deterministic", 1),
    "FLAGS_conv_workspace_size_limit": (512, "convolution_workspace", 1 << 20),
}
_GPU_HINTS = {
    "FLAGS_cudnn_exhaustive_search": False,
    "FLAGS_cudnn_batchnorm_spatial_persistent": False,
}
DEFAULTS = _flag_names.DEFAULTS | _GPU_HINTS | {name: row[0] for name, row in _GPU.items()}
_TRUTH = dict.fromkeys(("1", "true", "t", "yes", "y", "on"), True)
_TRUTH |= dict.fromkeys(("0", "false", "f", "no", "n", "off"), False)
_values: dict[str, Any] = dict(DEFAULTS)


def _check_known(function: str, name: object) -> None:
    if not isinstance(name, str) or name not in DEFAULTS:
        raise ValueError(f"{function}: there is no flag {name!r}")


def get_flags(flags: str | Sequence[str]) -> dict[str, Any]:
    """The value of one flag or of several, by name."""
    if not isinstance(flags, (str, list, tuple)):
        raise TypeError(f"get_flags: needs a name or a list of names, got {flags!r}")
    names = [flags] if isinstance(flags, str) else flags
    for name in names:
        _check_known("get_flags", name)
    return {name: _values[name] for name in names}


def _checked(name: str, value: Any) -> Any:
    _check_known("set_flags", name)
    kind: Any = type(DEFAULTS[name])
    suitable = {str: str, float: (int, float, np.number)}.get(kind, (int, np.integer, np.bool_))
    if not isinstance(value, suitable):  # type: ignore[arg-type]
        raise errors.PreconditionError(f"set_flags: {name} is a {kind.__name__}, got {value!r}")
    return kind(value)


def set_flags(flags: Mapping[str, Any]) -> None:
    """Change flags. If one is unknown or has a value of the wrong type, none changes.

    With FLAGS_check_nan_inf, an eager operator or a gradient that gives NaN or infinity raises
    RuntimeError, or warns if FLAGS_check_nan_inf_level is above 0.
    """
    if not isinstance(flags, Mapping):
        raise TypeError(f"set_flags: needs a dict, got {type(flags).__name__}")
    _values.update({name: _checked(name, value) for name, value in flags.items()})
    if _GPU.keys() & flags.keys():
        from oarlock.cuda.libraries.routines import configure

        configure(**{option: _values[name] * unit for name, (_, option, unit) in _GPU.items()})
    if _values["FLAGS_check_nan_inf"] and _check_finite not in events.inspectors:
        events.inspectors.append(_check_finite)
        events.listeners.append(_ignore)
    elif not _values["FLAGS_check_nan_inf"] and _check_finite in events.inspectors:
        events.inspectors.remove(_check_finite)
        events.listeners.remove(_ignore)


@contextmanager
def flag_guard(flag_name: str, flag_value: Any) -> Iterator[None]:
    """Change a flag for a block."""
    before = get_flags(flag_name)
    set_flags({flag_name: flag_value})
    try:
        yield
    finally:
        set_flags(before)


def _ignore(*event: object) -> None:
    """A listener, since operators report their results only while there is one."""


def _check_finite(name: str, result: Any) -> None:
    if isinstance(result, (tuple, list)):
        for part in result:
            _check_finite(name, part)
    elif isinstance(result, Tensor) and result.dtype.kind in "fc" and result.is_dense():
        array = devices.to_host(result._data)
        if type(array) is np.ndarray and not np.isfinite(array).all():
            counts = f"{np.isnan(array).sum()} NaN and {np.isinf(array).sum()} infinite values"
            message = f"{name}: gave {counts} in {result.dtype.label}{list(array.shape)}"
            if _values["FLAGS_check_nan_inf_level"] < 1:
                raise RuntimeError(message)
            warnings.warn(message, RuntimeWarning, stacklevel=4)


def _read_environment() -> None:
    for name in DEFAULTS.keys() & os.environ.keys():
        text, kind = os.environ[name], type(DEFAULTS[name])
        try:
            set_flags({name: _TRUTH[text.lower()] if kind is bool else kind(text)})
        except (KeyError, ValueError):
            warnings.warn(f"{name}={text!r} is no {kind.__name__}, and is left out", stacklevel=1)


_read_environment()
