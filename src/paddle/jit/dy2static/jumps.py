"""`break`, `continue` and `return` as flags, since a branch or a loop's body becomes a function."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterable, Iterator

PREFIX = "_oarlock_"
_RESULT, _RETURNED = f"{PREFIX}result", f"{PREFIX}returned"
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_LOOPS = (ast.While, ast.For)
_serials = itertools.count()


def fresh(what: str) -> str:
    return f"{PREFIX}{what}{next(_serials)}"


def own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """These and their parts, without the insides of inner functions and classes."""
    for node in nodes:
        yield node
        if not isinstance(node, SCOPES):
            yield from own_nodes(ast.iter_child_nodes(node))


def load(name: str) -> ast.expr:
    return ast.Name(name, ast.Load())


def _assign(name: str, value: ast.expr | bool, place: ast.AST) -> ast.stmt:
    value = ast.Constant(value) if isinstance(value, bool) else value
    return ast.copy_location(ast.Assign([ast.Name(name, ast.Store())], value), place)


def _unless(flag: str, statements: list[ast.stmt]) -> ast.stmt:
    return ast.copy_location(
        ast.If(ast.UnaryOp(ast.Not(), load(flag)), statements, []), statements[0]
    )


def _sets(statement: ast.AST, flag: str) -> bool:
    names = (node for node in own_nodes([statement]) if isinstance(node, ast.Name))
    return any(name.id == flag and isinstance(name.ctx, ast.Store) for name in names)


class _Lowering:
    """Within a loop, `skip` says that the rest of this step is left out; `stop`, all later ones."""

    def __init__(self, skip: str, stop: str | None) -> None:
        self.skip, self.stop = skip, stop

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        done: list[ast.stmt] = []
        for index, statement in enumerate(statements):
            made = self._statement(statement)
            done += made
            if isinstance(statement, (ast.Break, ast.Continue, ast.Return)):
                break
            if statements[index + 1 :] and any(_sets(part, self.skip) for part in made):
                return [*done, _unless(self.skip, self.block(statements[index + 1 :]))]
        return done

    def _leave(self, place: ast.AST) -> list[ast.stmt]:
        return [_assign(flag, True, place) for flag in (self.skip, self.stop) if flag]

    def _statement(self, node: ast.stmt) -> list[ast.stmt]:
        if isinstance(node, ast.Continue):
            return [_assign(self.skip, True, node)]
        if isinstance(node, ast.Break):
            return self._leave(node)
        if isinstance(node, ast.Return):
            result = _assign(_RESULT, node.value or ast.Constant(None), node)
            return [result, _assign(_RETURNED, True, node), *self._leave(node)]
        if isinstance(node, _LOOPS):
            return self._loop(node)
        if isinstance(node, SCOPES):
            return [node]
        for part in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
            for field in ("body", "orelse", "finalbody"):
                if hasattr(part, field):
                    setattr(part, field, self.block(getattr(part, field)))
        if (
            isinstance(node, ast.Try)
            and node.orelse
            and any(_sets(s, self.skip) for s in node.body)
        ):
            node.orelse = [_unless(self.skip, node.orelse)]
        return [node]

    def _loop(self, node: ast.While | ast.For) -> list[ast.stmt]:
        """A loop that can end early gets the attribute `stop`."""
        skip, stop = fresh("skip"), fresh("stop")
        node.body, after, node.orelse = (
            _Lowering(skip, stop).block(node.body),
            self.block(node.orelse),
            [],
        )
        if _sets(node, skip):
            node.body.insert(0, _assign(skip, False, node))
        if not _sets(node, stop):
            return [node, *after]
        vars(node)["stop"] = stop
        made = [_assign(stop, False, node), node]
        if self.stop and _sets(node, _RETURNED):
            made.append(ast.copy_location(ast.If(load(_RETURNED), self._leave(node), []), node))
        return [*made, _unless(stop, after)] if after else made


def _breaks(statements: Iterable[ast.AST]) -> bool:
    for node in statements:
        inside = node.orelse if isinstance(node, _LOOPS) else ast.iter_child_nodes(node)
        if isinstance(node, ast.Break) or _breaks(inside):
            return True
    return False


def _never_ends(statements: list[ast.stmt]) -> bool:
    """Whether it is plain that nothing after these statements runs."""
    last = statements[-1] if statements else None
    if isinstance(last, ast.While):
        return (
            isinstance(last.test, ast.Constant) and bool(last.test.value) and not _breaks(last.body)
        )
    if isinstance(last, ast.If):
        return _never_ends(last.body) and _never_ends(last.orelse)
    return isinstance(last, (ast.Return, ast.Raise))


def _fold_rest_into_branches(statements: list[ast.stmt]) -> list[ast.stmt]:
    """What follows an `if` of which one side never ends goes into the other side."""
    for index, node in enumerate(statements):
        if isinstance(node, ast.If) and any(isinstance(n, ast.Return) for n in own_nodes([node])):
            rest, sides = statements[index + 1 :], (node.body, node.orelse)
            open_sides = [side for side in sides if not _never_ends(side)]
            if len(open_sides) == 1:
                open_sides[0] += rest
                node.body, node.orelse = map(_fold_rest_into_branches, sides)
                return statements[: index + 1]
    return statements


def lower_jumps(function: ast.FunctionDef) -> None:
    """Afterwards it has no `break` or `continue`, and its only `return` stands last."""
    last = function.body[-1]
    ending = [] if _never_ends(function.body) else [ast.copy_location(ast.Return(None), last)]
    body = _Lowering(_RETURNED, None).block(_fold_rest_into_branches(function.body + ending))
    function.body = [_assign(_RETURNED, False, function), *body, ast.Return(load(_RESULT))]
    ast.copy_location(function.body[-1], last)
