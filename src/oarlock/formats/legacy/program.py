"""A program as Paddle 2 stores it: numbered blocks, each with variables and operators.

An operator has slots, which name the variables that it reads and writes. A variable may be written
many times, also from inner blocks. The numbers in this file are those of protobuf fields.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from oarlock.core.dtypes import DType
from oarlock.formats.dense_tensor import CODES
from oarlock.formats.files import FormatError
from oarlock.formats.legacy.wire import Message
from oarlock.formats.model import MAX_OPERATIONS, MAX_RANK

TENSOR, ARRAY = 7, 13  # kinds of variable
DTYPES = {code: dtype for dtype, code in CODES.items()}
_ANNOTATIONS = ("op_callstack", "op_namescope", "op_role", "op_role_var", "op_device")


@dataclass(eq=False, slots=True)
class Variable:
    name: str
    kind: int
    shape: tuple[int, ...] | None
    dtype: DType | None
    persistable: bool
    stop_gradient: bool


class Named(NamedTuple):
    """An attribute whose value is in a variable."""

    name: str


@dataclass(slots=True)
class Op:
    type: str
    inputs: dict[str, list[str]]
    outputs: dict[str, list[str]]
    attributes: dict[str, Any]


@dataclass(slots=True)
class Body:
    variables: dict[str, Variable]
    ops: list[Op]


def _scalar(message: Message) -> Any:
    kind = message.integer(1)
    if kind == 4:
        return complex(message.message(5).real(1, "d"), message.message(5).real(2, "d"))
    return {1: bool(message.integer(2)), 2: message.integer(3)}.get(kind, message.real(4, "d"))


_ATTRIBUTES: dict[int, Callable[[Message], Any]] = {
    0: lambda m: m.integer(3),
    1: lambda m: m.real(4, "f"),
    2: lambda m: m.string(5),
    3: lambda m: m.integers(6),
    4: lambda m: m.floats(7, "f"),
    5: lambda m: m.strings(8),
    6: lambda m: bool(m.integer(10)),
    7: lambda m: list(map(bool, m.integers(11))),
    8: lambda m: m.integer(12),  # a block
    9: lambda m: m.integer(13),
    10: lambda m: m.integers(14),  # blocks
    11: lambda m: m.integers(15),
    12: lambda m: m.floats(16, "d"),
    13: lambda m: Named(m.string(17)),
    14: lambda m: list(map(Named, m.strings(18))),
    15: lambda m: m.real(19, "d"),
    16: lambda m: _scalar(m.message(20)),
    17: lambda m: list(map(_scalar, map(Message, m.chunks(21)))),
}


def _slots(chunks: list[bytes]) -> dict[str, list[str]]:
    return {slot.string(1): slot.strings(2) for slot in map(Message, chunks) if 2 in slot}


def _op(message: Message) -> Op:
    op = Op(message.string(3), _slots(message.chunks(1)), _slots(message.chunks(2)), {})
    if not op.type:
        raise FormatError("it has an operator without a name")
    for attribute in map(Message, message.chunks(4)):
        name, kind = attribute.string(1), attribute.integer(2)
        if kind not in _ATTRIBUTES:
            raise FormatError(f"the attribute {name!r:.80} is of the unknown kind {kind}")
        if name not in _ANNOTATIONS:
            op.attributes[name] = _ATTRIBUTES[kind](attribute)
    return op


def _variable(message: Message) -> Variable:
    name, declared = message.string(1), message.message(2)
    if not name:
        raise FormatError("it has a variable without a name")
    kind, shape, dtype = declared.integer(1), None, None
    if kind in (TENSOR, ARRAY):
        tensor = declared.message(3 if kind == TENSOR else 4).message(1)
        shape, dtype = tuple(tensor.integers(2)), DTYPES.get(tensor.integer(1))
        if len(shape) > MAX_RANK:
            raise FormatError(f"{name!r:.80} has {len(shape):,} axes, more than {MAX_RANK}")
    return Variable(name, kind, shape, dtype, bool(message.integer(3)), bool(message.integer(6)))


def parse(data: bytes) -> list[Body]:
    """The blocks. The first is the outermost."""
    bodies: list[Body] = []
    count = 0
    for block in map(Message, Message(data).chunks(1)):
        if 1 not in block or block.integer(1) != len(bodies):
            raise FormatError("it is no program of Paddle 2: its blocks are not numbered in order")
        if (count := count + 1 + len(block.chunks(4))) > MAX_OPERATIONS:
            raise FormatError(f"it has more than {MAX_OPERATIONS:,} operators")
        variables = map(_variable, map(Message, block.chunks(3)))
        ops = map(_op, map(Message, block.chunks(4)))
        bodies.append(Body({variable.name: variable for variable in variables}, list(ops)))
    if not bodies:
        raise FormatError("it is no program of Paddle 2: it has no blocks")
    return bodies
