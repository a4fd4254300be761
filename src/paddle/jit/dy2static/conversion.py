"""From a user's function to its rewritten twin, which shares its globals and cells."""

from __future__ import annotations

import ast
import copy
import functools
import importlib
import inspect
import linecache
import types
from collections.abc import Iterator
from typing import Any

from paddle.jit._surroundings import LIBRARIES
from paddle.jit.dy2static.jumps import PREFIX
from paddle.jit.dy2static.rewriting import RUNTIME, rewrite

_TWIN = f"{PREFIX}twin"
_ANNOTATIONS = 0x1000000  # the flag of `from __future__ import annotations`


class options:
    ignored: set[str] = set()  # modules whose functions stay as they are
    show_code = False


@functools.lru_cache(16)
def _definitions(source: str) -> list[tuple[Any, str | None]]:
    """Each function of a file, with the name of the class that it stands in."""

    def search(node: ast.AST, owner: str | None) -> Iterator[tuple[Any, str | None]]:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, (ast.FunctionDef, ast.Lambda)):
                yield child, owner
            yield from search(child, child.name if isinstance(child, ast.ClassDef) else owner)

    try:
        return list(search(ast.parse(source), None))
    except SyntaxError:
        return []


def _is_source_of(node: Any, code: types.CodeType) -> bool:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    names = tuple(argument.arg for argument in node.args.posonlyargs + node.args.args)
    facts = first, getattr(node, "name", "<lambda>"), names
    if facts != (code.co_firstlineno, code.co_name, code.co_varnames[: code.co_argcount]):
        return False
    if not isinstance(node, ast.Lambda):
        return True
    body = node.body  # several can stand on one line
    span = body.lineno, body.end_lineno, body.col_offset, body.end_col_offset
    places: Any = [place for place in code.co_positions() if place[2] != place[3]]
    return all(
        (span[0], span[2]) <= (p[0], p[2]) and (p[1], p[3]) <= (span[1], span[3]) for p in places
    )


def _inner_codes(code: types.CodeType) -> Iterator[types.CodeType]:
    for item in code.co_consts:
        if isinstance(item, types.CodeType):
            yield item
            yield from _inner_codes(item)


@functools.lru_cache(4096)
def _rewritten(code: types.CodeType, filename: str) -> tuple[types.CodeType, str] | None:
    """New code and its source. None if the source of `code` is not to be had."""
    found = _definitions("".join(linecache.getlines(filename)))
    matches = [(node, owner) for node, owner in found if _is_source_of(node, code)]
    if not matches:
        return None
    node, owner = copy.deepcopy(matches[-1])
    rewrite(node)
    node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
    # The factory's parameters become free variables, and the class mangles private names.
    free = ", ".join([*(name for name in code.co_freevars if name != "__class__"), RUNTIME])
    module: Any = ast.parse(f"def factory({free}):\n class ___{owner or ''}: pass")
    if isinstance(node, ast.FunctionDef):
        node.name, node.decorator_list = _TWIN, []
    module.body[0].body[0].body = [node if isinstance(node, ast.stmt) else ast.Expr(node)]
    ast.fix_missing_locations(module)
    compiled = compile(module, filename, "exec", code.co_flags & _ANNOTATIONS, dont_inherit=True)
    made = next(c for c in _inner_codes(compiled) if c.co_name in (_TWIN, "<lambda>"))
    vars(node)["name"] = code.co_name
    source = ast.unparse(node)
    if options.show_code:
        print(source)
    return made.replace(co_name=code.co_name, co_qualname=code.co_qualname), source


def _like(function: Any, code: types.CodeType, cells: dict[str, types.CellType]) -> Any:
    closure = tuple(cells.get(name) or types.CellType() for name in code.co_freevars)
    twin = types.FunctionType(code, function.__globals__, None, function.__defaults__, closure)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


def converted(function: Any) -> Any:
    """The twin of a user's function or method; anything else as it is."""
    if type(function) is types.MethodType:
        return types.MethodType(converted(function.__func__), function.__self__)
    if getattr(type(function), "_is_compiled", False):
        return converted(function.dygraph_function)
    if type(function) is not types.FunctionType or vars(function).get("_not_to_static"):
        return function
    code, module = function.__code__, function.__globals__.get("__name__") or ""
    cells = dict(zip(code.co_freevars, function.__closure__ or ()))
    if RUNTIME in cells or any(f"{module}.".startswith(f"{name}.") for name in options.ignored):
        return function
    if module.partition(".")[0] in LIBRARIES:  # perhaps a decorator, such as no_grad
        inner = vars(function).get("__wrapped__")
        if (twin := converted(inner)) is inner:
            return function
        changed = {
            name: types.CellType(twin) for name, cell in cells.items() if _holds(cell, inner)
        }
        return _like(function, code, cells | changed)
    linecache.lazycache(code.co_filename, function.__globals__)
    if (found := _rewritten(code, code.co_filename)) is None:
        return function
    runtime = importlib.import_module("paddle.jit.dy2static.runtime")
    return _like(function, found[0], cells | {RUNTIME: types.CellType(runtime)})


def _holds(cell: types.CellType, value: Any) -> bool:
    try:
        return cell.cell_contents is value
    except ValueError:
        return False


def source_of(function: Any) -> str:
    """The source of its twin."""
    code = inspect.unwrap(getattr(function, "__func__", function)).__code__
    if (found := _rewritten(code, code.co_filename)) is None:
        raise OSError(f"the source of {code.co_qualname} is not to be had")
    return found[1]
