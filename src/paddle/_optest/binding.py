"""From a case's `op_type`, `python_api`, `inputs` and `attrs` to a call of a Python function.

Cases name things as Paddle's kernels do (`X`, `RepeatsTensor`, `keep_dim`), which often differs
from the function's parameters (`x`, `repeats`, `keepdim`).
"""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import paddle

from .arrays import entries, is_list_slot

# Names that mean the same parameter, as `_key` spells them.
_SYNONYMS = (
    ("x", "input"),
    ("y", "other"),
    ("axis", "dim", "axes", "dims", "perm"),
    ("keepdim", "keepdims"),
    ("dtype", "outdtype"),
    ("epsilon", "eps"),
    ("index", "indices"),
    ("transposex", "transx"),
    ("transposey", "transy"),
)
# Attributes that choose among Paddle's kernels or repeat what the inputs say.
_HINTS = {"usecudnn", "usemkldnn", "useonednn", "mkldnndatatype", "onednndatatype", "indtype"}
_NAMED = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


@dataclass(frozen=True)
class _Input:
    """An argument that is the tensor of this name, or a list of them."""

    names: tuple[str, ...]
    is_list: bool

    def pick(self, tensors: Mapping[str, Any]) -> Any:
        picked = [tensors[name] for name in self.names]
        return picked if self.is_list else picked[0]


@dataclass(frozen=True)
class Call:
    """A function with its arguments placed. Takes named tensors and gives a flat list."""

    function: Callable[..., Any]
    positional: list[Any]
    keywords: dict[str, Any]

    def __call__(self, tensors: Mapping[str, Any]) -> list[Any]:
        def fill(argument: Any) -> Any:
            return argument.pick(tensors) if isinstance(argument, _Input) else argument

        keywords = {name: fill(argument) for name, argument in self.keywords.items()}
        return _flatten(self.function(*map(fill, self.positional), **keywords))


def function_named(op_type: str) -> Callable[..., Any] | None:
    """The public function behind a kernel's name, such as `sum` for `reduce_sum`."""
    name = re.sub(r"^(elementwise|reduce)_|_v2$", "", op_type)
    for module in (paddle, paddle.nn.functional, paddle.linalg):
        if callable(function := getattr(module, name, None)):
            return function
    return None


def bind(function: Callable[..., Any], inputs: Mapping[str, Any], attrs: Mapping[str, Any]) -> Call:
    """Place inputs and attributes by name, and the rest in the order of the free parameters."""
    tensors = {
        slot: _Input(tuple(entries(slot, content)), is_list_slot(content))
        for slot, content in inputs.items()
        if content is not None
    }
    settings = _settings(attrs)
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # a native function
        return Call(function, [*tensors.values(), *settings.values()], {})
    names = [p.name for p in parameters if p.kind in _NAMED]
    required = [p.name for p in parameters if p.kind in _NAMED and p.default is p.empty]
    kinds = {p.kind for p in parameters}

    placed: dict[str, Any] = {}
    settings = _place_by_name(settings, names, placed)
    tensors = _place_by_name(tensors, names, placed)  # so `AxisTensor` overrides `axis`
    if inspect.Parameter.VAR_POSITIONAL in kinds and not required:
        extra, tensors = list(tensors.values()), {}
    else:
        extra = []
    tensors = _place_in_order(tensors, names, placed)
    settings = _place_in_order(settings, required, placed)
    if inspect.Parameter.VAR_KEYWORD in kinds:
        placed, settings = placed | settings, {}

    # A wrapper in the test file may hold attributes in its closure; Paddle's own functions cannot.
    # On a binary operator, axis=-1 asks for the usual broadcasting.
    is_wrapper = not (getattr(function, "__module__", None) or "").startswith("paddle")
    unplaced = [n for n, v in settings.items() if not is_wrapper and (n, v) != ("axis", -1)]
    if tensors or unplaced:
        label = getattr(function, "__name__", repr(function))
        raise TypeError(f"op_test: {label} has no parameter for {[*tensors, *unplaced]}")
    # Leading arguments go by position, which every wrapper and decorator accepts.
    positional = []
    for parameter in parameters:
        if parameter.kind is not parameter.POSITIONAL_OR_KEYWORD or parameter.name not in placed:
            break
        positional.append(placed.pop(parameter.name))
    return Call(function, positional + extra, placed)


def _settings(attrs: Mapping[str, Any]) -> dict[str, Any]:
    settings = {name: value for name, value in attrs.items() if _key(name) not in _HINTS}
    if settings.pop("reduce_all", False):
        settings |= dict.fromkeys(settings.keys() & {"dim", "axis"})
    return settings


def _key(name: str) -> str:
    return re.sub(r"(?<=.)tensor(list)?$", "", name.lower().replace("_", ""))


def _place_by_name(
    values: dict[str, Any], parameters: list[str], placed: dict[str, Any]
) -> dict[str, Any]:
    """Add to `placed` the values that a parameter is named for, and return the others."""
    by_key = {_key(parameter): parameter for parameter in parameters}
    exact = {_key(name) for name in values}
    others = {}
    for name, value in values.items():
        key = _key(name)
        synonyms = next((group for group in _SYNONYMS if key in group), ())
        keys = [key, *(synonym for synonym in synonyms if synonym not in exact)]
        if matches := [by_key[candidate] for candidate in keys if candidate in by_key]:
            placed[matches[0]] = value
        else:
            others[name] = value
    return others


def _place_in_order(
    values: dict[str, Any], parameters: list[str], placed: dict[str, Any]
) -> dict[str, Any]:
    """Give the values to the parameters that are still free, and return what is left over."""
    free = [name for name in parameters if name not in placed and name not in ("name", "out")]
    placed.update(zip(free, values.values()))
    return dict(list(values.items())[len(free) :])


def _flatten(result: Any) -> list[Any]:
    if isinstance(result, (list, tuple)):
        return [leaf for item in result for leaf in _flatten(item)]
    return [] if result is None else [result]
