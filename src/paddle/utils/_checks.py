"""Checks of the installation, and the mark on deprecated functions."""

from __future__ import annotations

import functools
import importlib
import re
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar, cast

import numpy as np

import paddle
from paddle.version import full_version

F = TypeVar("F", bound=Callable[..., Any])


def _numbers(version: Any, parameter: str) -> list[int]:
    if not isinstance(version, str):
        raise TypeError(f"{parameter} must be a string, got {version!r}")
    if not re.fullmatch(r"\d+(\.\d+){0,3}", version):
        raise ValueError(f"{parameter} must be up to four numbers with dots, got {version!r}")
    return [*map(int, version.split(".")), 0, 0, 0][:4]


def require_version(min_version: str, max_version: str | None = None) -> None:
    """Raise an error unless the API's version lies between these two, which are included."""
    own = _numbers(full_version, "the version")
    least = _numbers(min_version, "require_version: min_version")
    most = own if max_version is None else _numbers(max_version, "require_version: max_version")
    if not least <= own <= most:
        wanted = f"{min_version} to {max_version}" if max_version else f"{min_version} or later"
        raise RuntimeError(f"require_version: needs version {wanted}, and this is {full_version}")


def try_import(module_name: str, err_msg: str | None = None) -> ModuleType:
    """Import a module, or raise ImportError with `err_msg` or with advice."""
    try:
        return importlib.import_module(module_name)
    except ImportError as error:
        advice = f"cannot import {module_name}; install the package that provides it"
        raise ImportError(err_msg or advice, name=module_name) from error


def deprecated(
    update_to: str = "", since: str = "", reason: str = "", level: int = 0
) -> Callable[[F], F]:
    """Mark a function as deprecated in its docstring.

    With `level` 1 a call warns too, once version `since` is reached; with 2 it raises RuntimeError.
    """
    if level not in (0, 1, 2):
        raise AssertionError(f"deprecated: level must be 0, 1 or 2, got {level!r}")
    is_due = [int(n) for n in re.findall(r"\d+", since)][:3] <= _numbers(full_version, "")[:3]

    def decorate(function: F) -> F:
        notice = f"{function.__module__}.{function.__name__} is deprecated"
        notice += f" since {since}." if since else "."
        notice += f" Use {update_to}." if update_to else ""
        notice += f" Reason: {reason}" if reason else ""

        @functools.wraps(function)
        def marked(*args: Any, **kwargs: Any) -> Any:
            if level == 2:
                raise RuntimeError(notice)
            if is_due:
                warnings.warn(notice, np.exceptions.VisibleDeprecationWarning, stacklevel=2)
            return function(*args, **kwargs)

        result = marked if level else function
        result.__doc__ = f"Warning: {notice}\n\n{function.__doc__ or ''}"
        return cast(F, result)

    return decorate


def _check_product(place: str) -> None:
    left, right = np.random.default_rng(0).standard_normal((2, 64, 64))
    with paddle.base.dygraph.guard(paddle.device.as_place(place)), paddle.enable_grad():
        x = paddle.to_tensor(left, stop_gradient=False)
        product = x @ paddle.to_tensor(right)
        (gradient,) = paddle.grad(product.sum(), x)
        right_product = np.allclose(product.numpy(), left @ right)
        if not (right_product and np.allclose(gradient.numpy(), right.sum(1))):
            raise RuntimeError(f"run_check: a product is wrong on {place}; run `oarlock doctor`")


def run_check() -> None:
    """Hold a compiled product and its gradient against NumPy's, on every device."""
    gpus = paddle.device.get_available_device()
    for place in ("cpu", *gpus):
        _check_product(place)
    where = " and ".join(["the CPU", *gpus])
    print(f"Oarlock works on {where}, with Paddle's API at version {full_version}.")
