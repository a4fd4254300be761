"""Attributes of a module that are imported on first use."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping
from typing import Any


def load_on_use(namespace: dict[str, Any], sources: Mapping[str, str]) -> Callable[[str], Any]:
    """The `__getattr__` for a module with the globals `namespace` and the lazy names `sources`.

    A source is a module's path below `paddle`. A name stands for that module if it is the last
    part of the path, and otherwise for the module's attribute.
    """

    def load(name: str) -> Any:
        absent = AttributeError(f"module {namespace['__name__']!r} has no attribute {name!r}")
        if name not in sources:
            raise absent
        path = f"paddle.{sources[name]}"
        try:
            module = importlib.import_module(path)
        except ModuleNotFoundError as error:
            if not f"{path}.".startswith(f"{error.name}."):  # it lacks a library that it needs
                raise
            raise absent from None
        is_module = sources[name].rpartition(".")[2] == name
        namespace[name] = module if is_module else getattr(module, name)
        return namespace[name]

    namespace["__dir__"] = lambda: sorted({*namespace, *sources})
    return load
