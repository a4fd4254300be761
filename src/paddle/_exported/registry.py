"""The operators of exported programs, by name."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeVar

from paddle._exported import folding

F = TypeVar("F", bound=Callable[..., Any])
Fold = Literal["picks", "maps"] | None

Sizes = tuple[Any, ...]
"""An operand that is read as integers, which may be unknown sizes."""
Size = Any
"""The same for one integer."""
Number = Any
"""An operand that is read as a Python number where it can be, and else is a 0-d tensor."""
Raw = Any
"""An operand as the interpreter holds it: perhaps Folded, or an array of tensors."""

_READERS: dict[str, Callable[[Any], Any]] = {
    "Sizes": folding.sizes_of,
    "Size": folding.size_of,
    "Number": folding.number_of,
    "Raw": lambda value: value,
    "Tensor": folding.tensor_of,
}


class Operator(NamedTuple):
    function: Callable[..., Any]
    readers: list[Callable[[Any], Any]]
    attributes: list[str]
    fold: Fold

    def __call__(self, name: str, operands: list[Any], attributes: dict[str, Any]) -> Any:
        if len(operands) > len(self.readers):
            raise ValueError(f"takes {len(self.readers)} operands, got {len(operands)}")
        named = {key: attributes[key] for key in self.attributes if key in attributes}

        def apply(*values: Any) -> Any:
            return self.function(*[read(x) for read, x in zip(self.readers, values)], **named)

        folded = None
        if self.fold == "picks":
            folded = folding.rearranged(apply, *operands)
        elif self.fold == "maps":
            folded = folding.computed(name, apply, *operands)
        return apply(*operands) if folded is None else folded


_OPERATORS: dict[str, Operator] = {}


def find(name: str) -> Operator | None:
    """An operator that works in place is its twin; the interpreter sees to the writing."""
    return _OPERATORS.get(name) or _OPERATORS.get(name.removesuffix("_"))


def _register(names: str, operator: Operator) -> None:
    for name in names.split():
        assert name not in _OPERATORS, name
        _OPERATORS[name] = operator


def operation(names: str, fold: Fold = None) -> Callable[[F], F]:
    """Register a function under each of `names`. It must not write to its operands.

    Its positional parameters are the operands: tensors, unless annotated Sizes, Size, Number or
    Raw. Its keyword-only ones are the attributes, or `results` for those that the Operation
    declares. It returns a tuple for several results, and a list for a list of tensors.

    fold: whether it only "picks" elements of its first operand, without making many of them, or
        only "maps" or reduces elements. Then it is worked out at once for Folded operands.
    """

    def register(function: F) -> F:
        parameters = inspect.signature(function).parameters.values()
        readers = [
            _READERS.get(str(parameter.annotation).partition(" |")[0], folding.tensor_of)
            for parameter in parameters
            if parameter.kind is not parameter.KEYWORD_ONLY
        ]
        named = [p.name for p in parameters if p.kind is p.KEYWORD_ONLY]
        _register(names, Operator(function, readers, named, fold))
        return function

    return register


def _forwarded(function: Any, count: int, order: list[str], /, *operands: Any, **named: Any) -> Any:
    if missing := [name for name in order if name not in named]:
        raise ValueError(f"lacks the attributes {missing}")
    return function(*operands, *[None] * (count - len(operands)), *map(named.get, order))


def forward(
    names: str,
    function: Callable[..., Any],
    attributes: str = "",
    operands: str = "Tensor",
    fold: Fold = None,
) -> None:
    """Register a function that takes the operands, and then these attributes, by position."""
    readers, order = [_READERS[kind] for kind in operands.split()], attributes.split()
    call = functools.partial(_forwarded, function, len(readers), order)
    _register(names, Operator(call, readers, order, fold))
