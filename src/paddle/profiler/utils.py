"""Naming a stretch of one's own code in a profile."""

from __future__ import annotations

import threading
import time
from contextlib import ContextDecorator

from oarlock.core import events
from paddle.profiler._trace import USER


class RecordEvent(ContextDecorator):
    """A named span in whichever profilers are recording: a context manager and a decorator.

    In a `to_static` function it marks the tracing only, since later calls run no Python.
    """

    def __init__(self, name: str, event_type: None = None) -> None:
        if not isinstance(name, str):
            raise TypeError(f"RecordEvent: name must be a string, got {name!r}")
        if event_type is not None:
            raise NotImplementedError(f"RecordEvent: event_type={event_type!r} is not built")
        self.name = name
        self._starts: dict[int, list[int]] = {}  # by thread; a decorated function may recurse

    def begin(self) -> None:
        """Open the span."""
        self._starts.setdefault(threading.get_ident(), []).append(time.perf_counter_ns())

    def end(self) -> None:
        """Close the span that this thread opened last, if there is one."""
        now, thread = time.perf_counter_ns(), threading.get_ident()
        if starts := self._starts.get(thread):
            events.report(USER, self.name, starts.pop(), now)
            if not starts:
                del self._starts[thread]

    def __enter__(self) -> RecordEvent:
        self.begin()
        return self

    def __exit__(self, *exception: object) -> None:
        self.end()
