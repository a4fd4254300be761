"""Reading a pickle without running its code.

`pickle.Unpickler` can restrict globals, but it still sets aside whatever memory a length or a memo
index asks for, and hands any state to any object. So this is an interpreter of its own over
`pickletools`' opcodes, which imports nothing and calls only `Recipe`s.
"""

from __future__ import annotations

import collections
import pickletools
from collections.abc import Mapping
from typing import Any

from oarlock.formats import pickle_globals
from oarlock.formats.files import FormatError, Reader
from oarlock.formats.pickle_globals import Recipe, RefusedError, hashable, require

_WORK_PER_BYTE = 4  # a pickle can name one big value many times, and have it copied each time
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_EMPTY = {"EMPTY_LIST": list, "EMPTY_DICT": dict, "EMPTY_SET": set}
_LITERALS = {
    *("INT", "BININT", "BININT1", "BININT2", "LONG", "LONG1", "LONG4", "FLOAT", "BINFLOAT"),
    *("STRING", "BINSTRING", "SHORT_BINSTRING", "BINBYTES", "SHORT_BINBYTES", "BINBYTES8"),
    *("UNICODE", "BINUNICODE", "SHORT_BINUNICODE", "BINUNICODE8", "BYTEARRAY8"),
}
_SIZED = (bytes, bytearray, str, list, tuple, dict)


class _Machine:
    def __init__(self, size: int, extra: Mapping[str, Recipe]) -> None:
        self.stack: list[Any] = []
        self._below_marks: list[list[Any]] = []
        self._memo: dict[int, Any] = {}
        self._extra = extra
        self._recipes: dict[int, Recipe] = {}  # by the id of what stands for a global
        self._unfilled: dict[int, tuple[Any, Any]] = {}  # objects that await their state
        self._work_left = _WORK_PER_BYTE * size + (1 << 20)

    def _marked(self) -> list[Any]:
        items, self.stack = self.stack, self._below_marks.pop()
        return items

    def _pop(self, count: int) -> list[Any]:
        return [self.stack.pop() for _ in range(count)][::-1]

    def _add(self, items: list[Any]) -> None:
        target = self.stack[-1]
        if isinstance(target, dict):
            for key, value in zip(items[::2], items[1::2], strict=True):
                target[hashable(key)] = value
        elif type(target) is set:
            target.update(map(hashable, items))
        else:
            require(type(target) in (list, collections.deque), "items have no container")
            target.extend(items)

    def _global(self, *path: Any) -> None:
        require(all(type(part) is str for part in path), "a global has no name")
        name = ".".join(path)
        recipe = self._extra.get(name) or pickle_globals.find(name)
        if recipe is None:
            raise RefusedError(f"it names the global {name:.200}")
        self.stack.append(recipe.value or recipe.make)
        self._recipes[id(self.stack[-1])] = recipe

    def _charge(self, arguments: Any) -> None:
        parts = arguments if type(arguments) is tuple else [arguments]
        self._work_left -= sum(len(part) if type(part) in _SIZED else 1 for part in parts)
        require(self._work_left >= 0, "it would unpack to far more than its own size")

    def _call(self, function: Any, arguments: Any) -> None:
        require(id(function) in self._recipes and type(arguments) is tuple, "a call is invalid")
        self._charge(arguments)
        recipe = self._recipes[id(function)]
        self.stack.append(made := recipe.make(*arguments))
        if recipe.fill:
            self._unfilled[id(made)] = made, recipe.fill

    def _build(self, state: Any) -> None:
        if id(self.stack[-1]) not in self._unfilled:
            raise RefusedError(f"it sets attributes of a {type(self.stack[-1]).__name__}")
        self._charge(state)
        target, fill = self._unfilled.pop(id(self.stack[-1]))
        fill(target, state)

    def step(self, opcode: str, argument: Any) -> None:
        if opcode in _LITERALS:
            self.stack.append(argument)
        elif opcode == "MEMOIZE":
            self._memo[len(self._memo)] = self.stack[-1]
        elif opcode in ("BINPUT", "LONG_BINPUT", "PUT"):
            self._memo[argument] = self.stack[-1]
        elif opcode in ("BINGET", "LONG_BINGET", "GET"):
            self.stack.append(self._memo[argument])
        elif opcode in _CONSTANTS:
            self.stack.append(_CONSTANTS[opcode])
        elif opcode in _EMPTY:
            self.stack.append(_EMPTY[opcode]())
        else:
            self._combine(opcode, argument)

    def _combine(self, opcode: str, argument: Any) -> None:
        match opcode:
            case "MARK":
                self._below_marks.append(self.stack)
                self.stack = []
            case "TUPLE1" | "TUPLE2" | "TUPLE3":
                self.stack.append(tuple(self._pop(int(opcode[-1]))))
            case "TUPLE" | "FROZENSET":
                items = self._marked()
                is_tuple = opcode == "TUPLE"
                self.stack.append(tuple(items) if is_tuple else frozenset(map(hashable, items)))
            case "LIST" | "DICT":
                items = self._marked()
                self.stack.append([] if opcode == "LIST" else {})
                self._add(items)
            case "APPEND" | "SETITEM":
                self._add(self._pop(1 if opcode == "APPEND" else 2))
            case "APPENDS" | "SETITEMS" | "ADDITEMS":
                self._add(self._marked())
            case "GLOBAL":
                self._global(*argument.split(" "))
            case "STACK_GLOBAL":
                self._global(*self._pop(2))
            case "REDUCE" | "NEWOBJ":
                self._call(*self._pop(2))
            case "BUILD":
                self._build(self.stack.pop())
            case "POP" if self.stack:
                self.stack.pop()
            case "POP" | "POP_MARK":
                self._marked()
            case "PROTO" | "FRAME" | "STOP":
                pass
            case _:
                raise RefusedError(f"it uses the pickle instruction {opcode}")


def read(reader: Reader, extra: Mapping[str, Recipe]) -> Any:
    """One pickle of containers, NumPy's arrays and scalars, and the globals in `extra`."""
    machine = _Machine(reader.left, extra)
    try:
        for opcode, argument, _ in pickletools.genops(reader):  # type: ignore[arg-type]
            machine.step(opcode.name, argument)
        (result,) = machine.stack
    except (FormatError, OSError, MemoryError):
        raise
    except Exception as error:
        position = reader.size - reader.left
        raise FormatError(f"it is damaged near byte {position:,}: {error!r:.200}") from None
    return result
