"""A layer's settings by name: other keywords for them, and their text in its repr."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def aliased(**renames: str) -> Callable[[F], F]:
    """Let a method take each of these keywords for the parameter that it names."""

    def decorate(method: F) -> F:
        @functools.wraps(method)
        def call(self: Any, *args: Any, **kwargs: Any) -> Any:
            for alias in renames.keys() & kwargs.keys() if kwargs else ():
                if renames[alias] in kwargs:
                    both = f"{renames[alias]} and its alias {alias}"
                    raise ValueError(f"{type(self).__name__}: give only one of {both}")
                kwargs[renames[alias]] = kwargs.pop(alias)
            return method(self, *args, **kwargs)

        return cast(F, call)

    return decorate


def alias_of(name: str) -> Any:
    """A property that reads and sets another attribute."""
    return property(lambda self: getattr(self, name), lambda self, new: setattr(self, name, new))


def shown(layer: Any, *always: str, **unless: Any) -> str:
    """`name=value` for these attributes, and for those in `unless` that have another value."""
    names = [*always, *(name for name, usual in unless.items() if getattr(layer, name) != usual)]
    return ", ".join(f"{name.lstrip('_')}={getattr(layer, name)}" for name in names)


def other_name(attribute: str) -> Any:
    """A property that reads and writes `attribute`."""
    return property(
        lambda layer: getattr(layer, attribute),
        lambda layer, value: setattr(layer, attribute, value),
    )
