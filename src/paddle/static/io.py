"""A Program's variables in files: PATH.pdparams for the parameters, PATH.pdopt for the others."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from oarlock.core.errors import AssertedError
from oarlock.core.state import using
from oarlock.core.tensor import Tensor
from paddle.framework import io
from paddle.static import _elements
from paddle.static.program import Program

_SUFFIXES = {"param": ".pdparams", "opt": ".pdopt"}


class _MismatchError(AssertedError, RuntimeError):
    """Paddle raises AssertionError for it, and RuntimeError for a name that a file lacks."""


def _check_program(name: str, program: Any) -> None:
    if not isinstance(program, Program):
        raise TypeError(f"{name}: program must be a Program, got {type(program).__name__}")


def save(program: Program, model_path: str, protocol: int = 4, **configs: Any) -> None:
    """Write the persistable variables, as the global scope holds them."""
    _check_program("save", program)
    if not os.path.basename(model_path := os.fspath(model_path)):
        raise AssertedError(f"save: the path {model_path!r} has no file name")
    # Paddle looks for a scheduled learning rate among the parameters.
    rates = [x for x in program._persistables("opt") if getattr(x, "_is_scheduled", False)]
    with using(None, grad=False):
        for mode, suffix in _SUFFIXES.items():
            arrays = {x.name: _elements.exported(x) for x in program._persistables(mode) + rates}
            io.save(arrays, model_path + suffix, protocol, **configs)


def load_program_state(
    model_path: str, var_list: Sequence[Tensor] | None = None
) -> dict[str, np.ndarray]:
    """What `save` wrote, by name; given `var_list`, only for those variables."""
    prefix, suffix = os.path.splitext(model_path := os.fspath(model_path))
    prefix = prefix if suffix in (*_SUFFIXES.values(), ".pdmodel") else model_path
    if not os.path.exists(first := prefix + _SUFFIXES["param"]):
        if os.path.exists(model_path):
            raise NotImplementedError(
                f"load: reads only what static.save wrote, not {model_path!r}"
            )
        raise _MismatchError(f"load: the file {first!r} does not exist")
    found: dict[str, Any] = {}
    for path in filter(os.path.exists, (prefix + suffix for suffix in _SUFFIXES.values())):
        with using(None, grad=False):
            saved = io.load(path, return_numpy=True, keep_name_table=True)
        if not isinstance(saved, dict):
            raise ValueError(f"load: {path!r} holds a {type(saved).__name__}, not a dict")
        found |= saved
    if var_list is None:
        return found
    names = found.get(_elements.NAME_TABLE, {})
    wanted = {variable.name for variable in var_list}
    return {names.get(k, k): value for k, value in found.items() if names.get(k, k) in wanted}


def _by_name(saved: Mapping[str, Any]) -> dict[str, Any]:
    """A Layer's checkpoint has other keys, and a table of the parameters' names."""
    names = saved.get(_elements.NAME_TABLE, {})
    return {names.get(key, key): v for key, v in saved.items() if key != _elements.NAME_TABLE}


def _assign(name: str, variables: Iterable[Tensor], saved: Mapping[str, Any]) -> None:
    try:
        _elements.assign((x, saved[x.name]) for x in variables if x.name in saved)
    except ValueError as error:
        raise _MismatchError(f"{name}: {error}") from None


def load(
    program: Program,
    model_path: str,
    executor: Any = None,
    var_list: Sequence[Tensor] | None = None,
) -> None:
    """Set the persistable variables, or those of `var_list`, from what `save` wrote."""
    _check_program("load", program)
    saved = _by_name(load_program_state(model_path))
    variables = program._persistables() if var_list is None else var_list
    if missing := [variable.name for variable in variables if variable.name not in saved]:
        raise _MismatchError(f"load: {os.fspath(model_path)!r} lacks {missing}")
    _assign("load", variables, saved)


def set_program_state(program: Program, state_dict: Mapping[str, Any]) -> None:
    """Set the persistable variables that `state_dict` names. It warns of other names."""
    _check_program("set_program_state", program)
    variables, saved = program._persistables(), _by_name(state_dict)
    _assign("set_program_state", variables, saved)
    if unused := sorted(saved.keys() - {variable.name for variable in variables}):
        warnings.warn(f"set_program_state: the Program has no variables {unused}", stacklevel=2)
