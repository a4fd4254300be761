"""The switch that says whether autograd records."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from oarlock.core.state import state


def is_grad_enabled() -> bool:
    return state.grad


class _GradMode:
    """Sets whether this thread records for autograd, in a `with` block or a decorated function."""

    mode: bool

    def __new__(cls, function: Any = None) -> Any:
        made = super().__new__(cls)
        made._before = []
        return made(function) if callable(function) else made

    _before: list[bool]

    def __enter__(self) -> None:
        self._before.append(state.grad)
        state.grad = self.mode

    def __exit__(self, *_: object) -> None:
        state.grad = self._before.pop()

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def under(step: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
            before, state.grad = state.grad, self.mode
            try:
                return step(*args, **kwargs)
            finally:
                state.grad = before

        def call(*args: Any, **kwargs: Any) -> Any:
            return under(function, *args, **kwargs)

        def generate(*args: Any, **kwargs: Any) -> Any:
            generator, sent = function(*args, **kwargs), None
            try:
                while True:
                    sent = yield under(generator.send, sent)
            except StopIteration as stop:
                return stop.value
            finally:
                under(generator.close)

        return functools.wraps(function)(
            generate if inspect.isgeneratorfunction(function) else call
        )


class no_grad(_GradMode):
    """Nothing is recorded for autograd inside. A context manager and a decorator."""

    mode = False


class enable_grad(_GradMode):
    """Undoes an outer `no_grad`. A context manager and a decorator."""

    mode = True


class set_grad_enabled(_GradMode):
    """Switches recording at once; as a context manager, switches it back afterwards."""

    def __init__(self, mode: bool) -> None:
        self.mode = bool(mode)
        super().__enter__()

    def __new__(cls, mode: bool) -> Any:
        return super().__new__(cls)

    def __enter__(self) -> None:
        if not self._before:
            super().__enter__()

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        self.__exit__()
        return super().__call__(function)
