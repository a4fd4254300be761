"""Exceptions, and the operator's name in their messages."""

from __future__ import annotations

from oarlock.core.state import state


class ArgumentError(TypeError, ValueError):
    """A wrong type of argument: Paddle raises ValueError for it eagerly, TypeError in a graph."""


class AssertedError(ValueError, AssertionError):
    """A wrong value, for which Paddle raises AssertionError."""


class RangeError(ValueError, IndexError):
    """An index or axis that does not fit: Paddle raises either type, depending on the operator."""


class PreconditionError(ValueError, RuntimeError):
    """A wrong value, for which Paddle raises RuntimeError."""


class CaptureError(TypeError):
    """Something that needs a tensor's value was asked of a tensor that is being traced."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        if state.graph is not None and state.graph.aliasing:
            state.refusal = state.refusal or self


class DivisionByZeroError(ZeroDivisionError, ValueError):
    """An integer was divided by zero."""


def label(error: Exception, name: str) -> None:
    """Start the message with `name`, in place of the name of any inner operator."""
    if len(error.args) == 1 and isinstance(error.args[0], str):
        message = error.__dict__.setdefault("_unlabelled", error.args[0])
        error.args = (f"{name}: {message}",)
    if (note := getattr(name, "note", None)) and note not in getattr(error, "__notes__", ()):
        error.add_note(note)  # in a Program, the line that built the operator
