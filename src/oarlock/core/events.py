"""Where operators and kernels report their times, while someone listens."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

Listener = Callable[[str, str, int, int], None]
"""Takes a kind, a name, and the start and end from `time.perf_counter_ns`.

It is called in the thread that did the work. The kinds are "operator", "backward", "kernel",
"numpy" (a step of a plan) and "compile".
"""

listeners: list[Listener] = []
inspectors: list[Callable[[str, Any], None]] = []
"""Each takes the name and the result of a timed call, and may raise."""


def report(kind: str, name: str, start: int, end: int) -> None:
    for listener in listeners:
        listener(kind, name, start, end)


def timed(kind: str, name: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call `function`, and report it."""
    start = time.perf_counter_ns()
    result = function(*args, **kwargs)
    report(kind, name, start, time.perf_counter_ns())
    for inspect in inspectors:
        inspect(name, result)
    return result
