"""Tensors as text, in Paddle's layout."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oarlock.core import devices
from oarlock.core.tensor import Tensor

__all__ = ["set_printoptions"]

_options: dict[str, Any] = {
    "precision": 8,
    "threshold": 1000,
    "edgeitems": 3,
    "sci_mode": False,
    "linewidth": 80,
}


class _OptionError(TypeError, RuntimeError):
    """An option of the wrong type, for which Paddle raises RuntimeError."""


def set_printoptions(
    precision: int | None = None,
    threshold: int | None = None,
    edgeitems: int | None = None,
    sci_mode: bool | None = None,
    linewidth: int | None = None,
) -> None:
    """Change how tensors print. Above `threshold` elements, only `edgeitems` at each end show."""
    given = dict(zip(_options, (precision, threshold, edgeitems, sci_mode, linewidth)))
    given = {name: value for name, value in given.items() if value is not None}
    for name, value in given.items():
        kind = type(_options[name])
        if not isinstance(value, (np.integer, kind) if kind is int else kind):
            raise _OptionError(f"set_printoptions: {name} must be {kind.__name__}, got {value!r}")
        if name in ("precision", "edgeitems") and value < 0:
            raise ValueError(f"set_printoptions: {name} must not be negative, got {value}")
    _options.update(given)


def _number(value: Any) -> str:
    style = f".{_options['precision']}{'e' if _options['sci_mode'] else 'f'}"
    if isinstance(value, complex):
        return f"({value.real:{style}}{'' if value.imag < 0 else '+'}{value.imag:{style}}j)"
    if not isinstance(value, float):
        return str(value)
    is_whole = value.is_integer() or abs(value) == float("inf")
    return f"{value:.0f}." if is_whole and not _options["sci_mode"] else f"{value:{style}}"


def _is_negative(value: Any) -> bool:
    return (value.real, value.imag) < (0, 0)


def _shown(array: np.ndarray, summary: bool) -> Any:
    """Nested lists of numbers, with None for what is left out."""
    edge, length = _options["edgeitems"], len(array)
    if summary and length > 2 * edge:
        return [*_shown(array[:edge], True), None, *_shown(array[length - edge :], True)]
    return array.tolist() if array.ndim == 1 else [_shown(part, summary) for part in array]


def _numbers(shown: Any) -> list[Any]:
    if not isinstance(shown, list):
        return [shown]
    return [number for item in shown if item is not None for number in _numbers(item)]


def format_array(array: np.ndarray, indent: int) -> str:
    """The elements in brackets, for text that starts in column `indent`."""
    if array.ndim == 0:
        return _number(array.item())
    corners = _numbers(_shown(array, summary=True))  # as in Paddle, they alone set the columns
    signed = any(map(_is_negative, corners))
    width = max((len(_number(value)) for value in corners), default=0)

    def cell(value: Any) -> str:
        if value is None:
            return "..."
        text = _number(value)
        if len(text) < width and signed and not _is_negative(value):
            text = f" {text}"
        return text.ljust(width)

    def layout(items: list[Any], depth: int) -> str:
        margin = " " * (indent + depth + 1)
        if depth < array.ndim - 1:
            parts = ["..." if item is None else layout(item, depth + 1) for item in items]
            return "[" + ("," + "\n" * (array.ndim - depth - 1) + margin).join(parts) + "]"
        count = max(1, (_options["linewidth"] - indent - depth) // (width + 2))
        lines = (", ".join(map(cell, items[i : i + count])) for i in range(0, len(items), count))
        return "[" + f",\n{margin}".join(lines) + "]"

    places = math.prod(size or 1 for size in array.shape)  # for elements, or for empty brackets
    return layout(_shown(array, places > _options["threshold"]), 0)


def tensor_to_string(x: Tensor) -> str:
    facts = f"shape={list(x._shape)}, dtype={x.dtype.label}"
    if type(x._data) not in devices.ARRAYS:
        return f"Value({facts}, stop_gradient={x.stop_gradient})"
    head = f"Tensor({facts}, place={x.place}, stop_gradient={x.stop_gradient},"
    return f"{head}\n       {format_array(devices.to_host(x._data), 7)})"
