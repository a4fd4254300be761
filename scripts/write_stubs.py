"""Write the stubs that show type checkers what Oarlock sets up at run time.

    python scripts/write_stubs.py [--check]

`paddle/__init__.pyi` lists the package's names, the lazy ones too. `paddle/_members.pyi` has the
members that are attached to Tensor, with the signatures of their definitions.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import functools
import inspect
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import paddle
from paddle import Tensor

HEADER = "# Written by scripts/write_stubs.py; do not edit.\n"
LITERALS = (bool, int, float, str, type(None))


@functools.cache
def tree_of(module: str) -> ast.Module:
    return ast.parse(inspect.getsource(sys.modules[module]))


def import_of(name: str, module: str) -> tuple[str, str]:
    """Where `module` gets `name` from: a module and a name in it, or "" for the module itself."""
    for node in ast.walk(tree_of(module)):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            for alias in node.names:
                if (alias.asname or alias.name) == name:
                    is_module = isinstance(node, ast.Import)
                    return (alias.name, "") if is_module else (node.module, alias.name)
    return module, name


def declared_names(tree: ast.AST) -> set[str]:
    """The names that the body of a class defines or assigns."""
    names = set()
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.FunctionDef):
            names.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        else:
            names |= declared_names(node)
    return names


def home_of(name: str, value: Any) -> str | None:
    """The module in which a `def` or `class` statement gives `value` this name, if there is one."""
    module = getattr(value, "__module__", None)
    if module not in sys.modules or vars(sys.modules[module]).get(name) is not value:
        return None
    definitions = (ast.FunctionDef, ast.ClassDef)
    found = any(isinstance(n, definitions) and n.name == name for n in tree_of(module).body)
    return module if found else None


class Stub:
    """Declarations of the values in `members`, and the imports that those need."""

    def __init__(self, members: dict[str, Any], are_methods: bool) -> None:
        self.members, self.are_methods = members, are_methods
        self.imports = {("oarlock.core.tensor", "Tensor"): "Tensor", ("typing", "Any"): "Any"}

    def local_name(self, name: str, module: str) -> str:
        """What to call, in the stub, the thing that `module` calls `name`."""
        source = import_of(name, module)
        if source == (module, name) and name not in vars(sys.modules[module]):
            return f"builtins.{name}" if name in self.members else name
        if source not in self.imports:
            while name in self.members or name in self.imports.values() or hasattr(builtins, name):
                name = f"_{name}"
            self.imports[source] = name
        return self.imports[source]

    def annotation(self, text: Any, module: str) -> str:
        if not isinstance(text, str):
            return "Any"
        tree = ast.parse(text, mode="eval")
        for node in ast.walk(tree):
            if isinstance(node, ast.Name):
                node.id = self.local_name(node.id, module)
        return ast.unparse(tree)

    def parameters(self, signature: inspect.Signature, module: str) -> Iterator[str]:
        if self.are_methods:
            yield "self"
        starred = False
        for index, parameter in enumerate(signature.parameters.values()):
            stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind)
            if self.are_methods and not (index or stars):
                continue
            if parameter.kind is parameter.KEYWORD_ONLY and not starred:
                yield "*"
            starred = parameter.kind >= parameter.VAR_POSITIONAL
            text = f"{stars or ''}{parameter.name}: {self.annotation(parameter.annotation, module)}"
            if parameter.default is not parameter.empty:
                shown = type(parameter.default) in LITERALS and repr(parameter.default)
                text += f" = {shown if shown and 'inf' not in shown else '...'}"
            yield text

    def function(self, name: str, function: Any) -> Iterator[str]:
        module = inspect.unwrap(function).__globals__["__name__"]
        signature = inspect.signature(function)
        result = self.annotation(signature.return_annotation, module)
        head = f"def {name}({', '.join(self.parameters(signature, module))}) -> {result}:"
        summary = " ".join((function.__doc__ or "").split("\n\n")[0].split())
        yield from [head, f'    """{summary}"""'] if summary else [f"{head} ..."]

    def member(self, name: str, value: Any) -> Iterator[str]:
        if isinstance(value, property):
            yield "@property"
            yield from self.function(name, value.fget)
            if value.fset:
                yield f"@{name}.setter"
                yield from self.function(name, value.fset)
        elif inspect.isfunction(value):
            yield from self.function(name, value)
        elif isinstance(value, paddle.dtype):
            yield f"{name}: dtype"
        elif value is paddle.dtype:
            yield f"{name} = {self.local_name('DType', value.__module__)}"
        elif type(value) in LITERALS:
            yield f"{name}: {'None' if value is None else 'builtins.' + type(value).__name__}"
        else:
            yield f"{name}: Any"

    def text(self, body: list[str]) -> str:
        imports = ["import builtins"]
        for (module, name), local in sorted(self.imports.items()):
            line = f"from {module} import {name}" if name else f"import {module}"
            is_plain = local == (name or module) and local not in self.members
            imports.append(line if is_plain else f"{line} as {local}")
        return "\n".join([HEADER, *imports, "", *body, ""])


def working_member(name: str) -> Any:
    """Tensor's member, or a subclass's if Tensor's only raises, as `values` does unless sparse."""
    member = vars(Tensor)[name]
    if getattr(member, "__annotations__", {}).get("return") == "NoReturn":
        return next((vars(c)[name] for c in Tensor.__subclasses__() if name in vars(c)), member)
    return member


def member_stub() -> str:
    (declaration,) = ast.parse(inspect.getsource(Tensor)).body
    usual = {*vars(type("Empty", (), {})), *Tensor.__slots__, "__annotations__"}
    attached = vars(Tensor).keys() - usual - declared_names(declaration)
    stub = Stub({name: working_member(name) for name in sorted(attached)}, are_methods=True)
    body = [f"    {line}" for item in stub.members.items() for line in stub.member(*item)]
    return stub.text(["class Members:", *body])


def public_names() -> dict[str, Any]:
    found = {}
    for name in dir(paddle):
        if name[0] != "_" or name == "__version__":
            with contextlib.suppress(AttributeError):  # a lazy name whose source is absent
                found[name] = getattr(paddle, name)
    return found


def package_stub() -> str:
    """Imports what has a definition of its own, and declares what other functions have made."""
    stub, imports, body = Stub(public_names(), are_methods=False), [], []
    for name, value in stub.members.items():
        if value is Tensor:  # which every stub imports
            continue
        is_module = isinstance(value, ModuleType)
        if module := value.__name__.rpartition(".")[0] if is_module else home_of(name, value):
            imports.append(f"from {module} import {name} as {name}")
        else:
            body += stub.member(name, value)
    return stub.text([*sorted(imports), "", *body])


def main() -> None:
    folder = Path(paddle.__file__).parent
    # In this order, since a lazy module may attach members when it loads.
    stubs = {"__init__.pyi": package_stub(), "_members.pyi": member_stub()}
    for name, text in stubs.items():
        path = folder / name
        if "--check" not in sys.argv:
            path.write_text(text, encoding="utf-8")
        elif path.read_text(encoding="utf-8") != text:
            sys.exit(f"paddle/{name} is out of date: run `python scripts/write_stubs.py`")


if __name__ == "__main__":
    main()
