"""An exported program, apart from the file that held it.

Operations have the names, the order of operands and results, and the attributes of Paddle 3's
operators, without the dialect: `conv2d`, `batch_norm_`, `if`. Each Value is assigned once.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from oarlock.core.dtypes import DType
from oarlock.formats.files import FormatError

MAX_PROGRAM_BYTES = 2**27
MAX_OPERATIONS = 10**6
MAX_NESTING = 32
MAX_RANK = 32


@dataclass(eq=False, slots=True)
class Value:
    """A tensor, or if `is_array` a growing list of such tensors. An unknown size is -1.

    A reader that does not know the shape or the dtype of an intermediate result leaves it None.
    """

    shape: tuple[int, ...] | None = None
    dtype: DType | None = None
    is_array: bool = False
    stop_gradient: bool = False


@dataclass(eq=False, slots=True)
class Operation:
    """One use of an operator.

    An operand is a Value, a list of Values, or None where an optional one is left out. In place of
    a constant Value (an axis, a shape, a factor) it may be a plain number or a list of numbers.
    A result is a Value, a list of Values or None; those at the end may be left out.
    An attribute is a number, a string, a DType, None (no dtype) or a list of such.

    `if` has the condition as its operand, and two blocks. `while` has the condition and the
    first values as operands, and one block from the values to the next condition and values.
    """

    name: str
    operands: list[Any]
    results: list[Any]
    attributes: dict[str, Any] = field(default_factory=dict)
    blocks: list[Block] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Block:
    """Operations in order. They may use any Value that is made before them, here or outside."""

    arguments: list[Value] = field(default_factory=list)
    operations: list[Operation] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Model:
    """A whole program. Its file of parameters holds `parameters` in the order of their names.

    A parameter that is not trained, such as a running mean, has `stop_gradient`.
    """

    inputs: dict[str, Value] = field(default_factory=dict)
    outputs: dict[str, Value] = field(default_factory=dict)
    parameters: dict[str, Value] = field(default_factory=dict)
    operations: list[Operation] = field(default_factory=list)


def walk(operations: Sequence[Operation]) -> Iterator[Operation]:
    """Every operation, each before those in its blocks."""
    for operation in operations:
        yield operation
        for block in operation.blocks:
            yield from walk(block.operations)


def values_in(items: Sequence[Any]) -> Iterator[Value]:
    """The Values among operands or results."""
    for item in items:
        if type(item) is Value:
            yield item
        elif type(item) is list:
            yield from values_in(item)


def _check_block(block: Block, defined: set[Value], depth: int) -> None:
    if depth > MAX_NESTING:
        raise FormatError(f"its blocks are nested more than {MAX_NESTING} deep")
    own = list(block.arguments)
    defined.update(own)
    for operation in block.operations:
        if not defined.issuperset(values_in(operation.operands)):
            raise FormatError(f"its operator {operation.name} uses a value that is not defined")
        for inner in operation.blocks:
            _check_block(inner, defined, depth + 1)
        own += values_in(operation.results)
        defined.update(values_in(operation.results))
    if not defined.issuperset(values_in(block.results)):
        raise FormatError("one of its results is not defined")
    defined.difference_update(own)


def check(model: Model) -> None:
    """Raise unless each Value is made before it is used, and the program is within the limits."""
    given = model.inputs | model.parameters
    for name, value in given.items():
        if value.shape is None or value.dtype is None or value.is_array:
            raise FormatError(f"its input or parameter {name!r:.80} is not a tensor")
        if len(value.shape) > MAX_RANK or min(value.shape, default=0) < -1:
            raise FormatError(f"{name!r:.80} has the shape {list(value.shape)!s:.80}")
    if not model.outputs:
        raise FormatError("it has no outputs")
    whole = Block(list(given.values()), model.operations, list(model.outputs.values()))
    _check_block(whole, set(), 0)
    if sum(1 for _ in walk(model.operations)) > MAX_OPERATIONS:
        raise FormatError(f"it has more than {MAX_OPERATIONS:,} operators")
