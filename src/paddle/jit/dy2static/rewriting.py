"""Branches, loops and calls as calls into `runtime`, which does what the values at hand need."""

from __future__ import annotations

import ast
import itertools
from collections import Counter
from collections.abc import Iterable
from typing import Any

from paddle.jit.dy2static.jumps import PREFIX, fresh, load, lower_jumps, own_nodes

RUNTIME = f"{PREFIX}runtime"
_SUSPENDS = (ast.Yield, ast.YieldFrom, ast.Await)


def _helper(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Attribute(load(RUNTIME), name, ast.Load()), list(arguments), [])


def _parameters(*names: str) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])


def _lazy(value: ast.expr) -> ast.expr:
    return ast.Lambda(_parameters(), value)


def _contains(nodes: Iterable[ast.AST], kinds: Any) -> bool:
    return any(isinstance(node, kinds) for node in own_nodes(nodes))


def _stored(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that these bind in their function's scope."""
    parts = list(own_nodes(nodes))
    loops = [part.target for part in parts if isinstance(part, ast.comprehension)]
    private, names = set(own_nodes(loops)), set()
    for node in parts:
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Load) and node not in private:
                names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif name := getattr(node, "name", None) or getattr(node, "rest", None):
            names.add(name)
    return names


def _reads(node: ast.AST) -> Counter[str]:
    parts = list(ast.walk(node))
    names = [
        part for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load)
    ]
    targets = [part.target for part in parts if isinstance(part, ast.AugAssign)]
    return Counter(name.id for name in (*names, *targets) if isinstance(name, ast.Name))


class _Rewriter(ast.NodeTransformer):
    """For one function. Its variables stay its own: the parts reach them as `nonlocal`."""

    def __init__(self, function: ast.FunctionDef | ast.Lambda) -> None:
        self._function, self._reads, self._loops = function, _reads(function), 0
        self._declared: dict[str, Any] = {}
        for node in own_nodes(function.body if isinstance(function.body, list) else []):
            if isinstance(node, (ast.Global, ast.Nonlocal)):
                self._declared |= dict.fromkeys(node.names, type(node))

    def rewrite(self) -> None:
        function = self._function
        if isinstance(function, ast.Lambda):
            function.body = self.visit(function.body)
            return
        variables = sorted(_stored(function.body) - self._declared.keys())
        head: list[ast.stmt] = [kind([name]) for name, kind in self._declared.items()]
        head += [
            ast.AnnAssign(ast.Name(n, ast.Store()), ast.Constant(0), None, 1) for n in variables
        ]
        function.body = head + self._block(function.body)

    def _block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return self.generic_visit(ast.Module(statements, [])).body  # type: ignore[attr-defined]

    def _part(self, body: list[ast.stmt], names: set[str], place: ast.AST, *given: str) -> Any:
        head = [self._declared.get(name, ast.Nonlocal)([name]) for name in sorted(names)]
        fields: Any = {"args": _parameters(*given), "decorator_list": [], "type_params": []}
        part = ast.FunctionDef(name=fresh("part"), body=[*head, *body, ast.Pass()], **fields)
        return ast.copy_location(part, place)

    def _wanted(self, node: ast.stmt, names: set[str]) -> ast.expr:
        """Those of `names` that may be read after `node`."""
        later = (
            self._reads if self._loops and isinstance(node, ast.If) else self._reads - _reads(node)
        )
        return ast.Constant(tuple(sorted(n for n in names if n in later or "stop" in n)))  # type: ignore[arg-type]

    def _statement(self, node: ast.stmt, name: str, parts: list[Any], *more: ast.expr) -> Any:
        call = _helper(name, *(load(part.name) for part in parts), *more)
        return [*parts, ast.copy_location(ast.Expr(call), node)]

    def _truth(self, node: ast.expr) -> ast.expr:
        """An expression of which only the truth counts."""
        if isinstance(node, ast.BoolOp):
            node.values = [_helper("truth", value) for value in node.values]
        return self.visit(node)

    def visit_If(self, node: ast.If) -> Any:
        names = _stored([*node.body, *node.orelse])
        wanted = self._wanted(node, names)
        parts = [self._part(self._block(side), names, node) for side in (node.body, node.orelse)]
        return self._statement(node, "if_", parts, self._truth(node.test), wanted)

    def _loop_parts(self, node: Any, test: ast.expr, first: list[ast.stmt], *given: str) -> Any:
        if stop := getattr(node, "stop", None):
            going = ast.UnaryOp(ast.Not(), load(stop))
            test = (
                going
                if isinstance(test, ast.Constant) and test.value
                else ast.BoolOp(ast.And(), [going, test])
            )
        names = _stored([test, *first, *node.body])
        wanted = self._wanted(node, names)
        self._loops += 1
        body = self._part(self._block([*first, *node.body]), names, node, *given)
        self._loops -= 1
        return [self._part([ast.Return(self._truth(test))], names, node), body], wanted

    def visit_While(self, node: ast.While) -> Any:
        return self._statement(node, "while_", *self._loop_parts(node, node.test, []))

    def visit_For(self, node: ast.For) -> Any:
        item = fresh("item")
        first = ast.copy_location(ast.Assign([node.target], load(item)), node)
        parts, wanted = self._loop_parts(node, ast.Constant(True), [first], item)
        return self._statement(node, "for_", parts, self.visit(node.iter), wanted)

    def visit_Assert(self, node: ast.Assert) -> Any:
        if _contains([node], ast.NamedExpr):
            return node
        message = _lazy(self.visit(node.msg) if node.msg else ast.Constant(None))
        return self._statement(node, "assert_", [], self._truth(node.test), message)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        """A `nonlocal` name cannot be annotated."""
        plain = ast.Assign([node.target], node.value) if node.value else ast.Pass()
        return self.visit(ast.copy_location(plain, node))

    def visit_Global(self, node: Any) -> Any:
        return ast.copy_location(ast.Pass(), node)

    visit_Nonlocal = visit_Global

    def visit_ClassDef(self, node: ast.ClassDef) -> Any:
        return node

    visit_AsyncFunctionDef = visit_ClassDef  # type: ignore[assignment]

    def visit_FunctionDef(self, node: Any) -> Any:
        rewrite(node)
        return node

    visit_Lambda = visit_FunctionDef

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        self.generic_visit(node)
        if _contains([node], ast.NamedExpr):
            return node
        result = node.values[-1]
        for value in reversed(node.values[:-1]):
            result = _helper(
                "and_" if isinstance(node.op, ast.And) else "or_", value, _lazy(result)
            )
        return ast.copy_location(result, node)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        if not isinstance(node.op, ast.Not):
            return self.generic_visit(node)
        return ast.copy_location(_helper("not_", self._truth(node.operand)), node)

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        if _contains([node], ast.NamedExpr):
            return self.generic_visit(node)
        sides = [_lazy(self.visit(side)) for side in (node.body, node.orelse)]
        return ast.copy_location(_helper("either", self._truth(node.test), *sides), node)

    def visit_Compare(self, node: ast.Compare) -> Any:
        """A chain is taken apart if that evaluates nothing twice but names."""
        if len(node.ops) == 1 or not all(isinstance(n, ast.Name) for n in node.comparators[:-1]):
            return self.generic_visit(node)
        pairs = zip(node.ops, itertools.pairwise([node.left, *node.comparators]))
        links: list[ast.expr] = [ast.Compare(left, [op], [right]) for op, (left, right) in pairs]
        return self.visit(ast.copy_location(ast.BoolOp(ast.And(), links), node))

    def visit_Call(self, node: ast.Call) -> Any:
        self.generic_visit(node)
        called, own = node.func, self._function.args
        if isinstance(called, ast.Name) and called.id == "super":
            if not node.args and (positional := own.posonlyargs + own.args):
                node.args = [load("__class__"), load(positional[0].arg)]
        elif not (isinstance(called, ast.Attribute) and getattr(called.value, "id", "") == RUNTIME):
            node.func = ast.copy_location(_helper("callee", called), node)
        return node


def rewrite(function: ast.FunctionDef | ast.Lambda) -> None:
    """Change it in place. A generator stays as it is."""
    if _contains(function.body if isinstance(function.body, list) else [function.body], _SUSPENDS):
        return
    if isinstance(function, ast.FunctionDef):
        lower_jumps(function)
    _Rewriter(function).rewrite()
