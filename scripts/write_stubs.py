"""Write the stubs that show type checkers what Oarlock sets up at run time.

    python scripts/write_stubs.py [--check]

`paddle/__init__.pyi` lists the package's names, the lazy ones too. `paddle/_members.pyi` has the
members that are attached to Tensor, with the signatures of their definitions.
"""

from __future__ import annotations

import ast
import builtins
import functools
import inspect
import sys
from collections import defaultdict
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


def bound_names(tree: ast.AST) -> set[str]:
    """The names that a module or a class defines or assigns, leaving out what it imports."""
    names = set()
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            names.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        else:
            names |= bound_names(node)
    return names


class MemberStub:
    """The text of a class with Tensor's attached members, and the imports that they need."""

    def __init__(self) -> None:
        (declaration,) = ast.parse(inspect.getsource(Tensor)).body
        declared = bound_names(declaration) | {
            *vars(type("Empty", (), {})),
            *Tensor.__slots__,
            "__annotations__",
        }
        self.members = {k: v for k, v in sorted(vars(Tensor).items()) if k not in declared}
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
        yield "self"
        starred = False
        for index, parameter in enumerate(signature.parameters.values()):
            stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind)
            if not (index or stars):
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
        else:
            kind = "None" if value is None else f"builtins.{type(value).__name__}"
            yield f"{name}: {kind if type(value) in LITERALS else 'Any'}"

    def text(self) -> str:
        body = [f"    {line}" for item in self.members.items() for line in self.member(*item)]
        imports = ["import builtins"]
        for (module, name), local in sorted(self.imports.items()):
            line = f"from {module} import {name}" if name else f"import {module}"
            imports.append(line if local == (name or module) else f"{line} as {local}")
        return "\n".join([HEADER, *imports, "", "class Members:", *body, ""])


def home_of(name: str, value: Any) -> tuple[str, str]:
    """The module that defines `value`, and the name there: `name` itself if it is bound to it."""
    for wanted in (name, value.__name__):
        for path, module in sorted(sys.modules.items()):
            is_ours = path.startswith(("paddle.", "oarlock."))
            if (
                is_ours
                and vars(module).get(wanted) is value
                and wanted in bound_names(tree_of(path))
            ):
                return path, wanted
    raise LookupError(f"no module binds paddle.{name} by a statement that a type checker can see")


def public_names() -> dict[str, Any]:
    found = {}
    for name in dir(paddle):
        if name[0] != "_" or name == "__version__":
            try:
                found[name] = getattr(paddle, name)
            except ModuleNotFoundError:  # reserved for a module that is not written yet
                continue
    return found


def package_stub() -> str:
    imports, assignments = defaultdict(list), []
    for name, value in public_names().items():
        if isinstance(value, ModuleType):
            module, _, own = value.__name__.rpartition(".")
        elif callable(value):
            module, own = home_of(name, value)
        else:
            kind = "None" if value is None else f"builtins.{type(value).__name__}"
            assignments.append(f"{name}: {'dtype' if isinstance(value, paddle.dtype) else kind}")
            continue
        imports[module].append(f"{own} as {name if own == name else '_' + name}")
        if own != name:  # only `as` the same name exports
            assignments.append(f"{name} = _{name}")
    lines = [
        f"from {module} import {', '.join(names)}" for module, names in sorted(imports.items())
    ]
    return "\n".join([HEADER, "import builtins", *lines, "", *assignments, ""])


def main() -> None:
    folder = Path(paddle.__file__).parent
    # In this order, since a lazy module may attach members when it loads.
    stubs = {"__init__.pyi": package_stub(), "_members.pyi": MemberStub().text()}
    for name, text in stubs.items():
        path = folder / name
        if "--check" not in sys.argv:
            path.write_text(text, encoding="utf-8")
        elif path.read_text(encoding="utf-8") != text:
            sys.exit(f"paddle/{name} is out of date: run `python scripts/write_stubs.py`")


if __name__ == "__main__":
    main()
