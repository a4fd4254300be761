"""Tensors as text, in Paddle's layout."""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core.tensor import Tensor

__all__ = ["set_printoptions"]

_options: dict[str, Any] = {
    "precision": 8,
    "threshold": 1000,
    "edgeitems": 3,
    "sci_mode": False,
    "linewidth": 80,
}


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
        if not isinstance(value, type(_options[name])):
            kind = type(_options[name]).__name__
            raise TypeError(f"set_printoptions: {name} must be {kind}, got {value!r}")
    _options.update(given)


def _number(value: Any) -> str:
    style = f".{_options['precision']}{'e' if _options['sci_mode'] else 'f'}"
    if isinstance(value, complex):
        return f"({value.real:{style}}{value.imag:+{style}}j)"
    if not isinstance(value, float):
        return str(value)
    is_whole = value.is_integer() or abs(value) == float("inf")
    return f"{value:.0f}." if is_whole and not _options["sci_mode"] else f"{value:{style}}"


def _shown(array: np.ndarray, summary: bool) -> Any:
    """Nested lists of texts, with None for what is left out."""
    if array.ndim == 0:
        return _number(array.item())
    edge, length = _options["edgeitems"], len(array)
    cut = summary and length > 2 * edge
    kept = [*range(edge), None, *range(length - edge, length)] if cut else range(length)
    return [None if index is None else _shown(array[index, ...], summary) for index in kept]


def _texts(shown: Any) -> list[str]:
    if isinstance(shown, str):
        return [shown]
    return [text for item in shown if item is not None for text in _texts(item)]


def format_array(array: np.ndarray, indent: int) -> str:
    """The elements in brackets, for text that starts in column `indent`."""
    if array.size == 0:
        return "[]"
    shown = _shown(array, array.size > _options["threshold"])
    if array.ndim == 0:
        return shown
    texts = _texts(shown)
    signed = any(text.startswith(("-", "(-")) and text != "-0." for text in texts)
    width = max(map(len, texts), default=0)

    def cell(text: str | None) -> str:
        if text is None:
            return "..."
        if len(text) < width and signed and not text.startswith(("-", "(-")):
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

    return layout(shown, 0)


def tensor_to_string(x: Tensor) -> str:
    facts = f"shape={list(x._shape)}, dtype={x.dtype.label}"
    if type(x._data) is not np.ndarray:
        return f"Value({facts}, stop_gradient={x.stop_gradient})"
    head = f"Tensor({facts}, place={x.place}, stop_gradient={x.stop_gradient},"
    return f"{head}\n       {format_array(x._data, 7)})"
