"""Where operators and kernels report their times, while someone listens."""

from __future__ import annotations

from collections.abc import Callable

Listener = Callable[[str, str, int, int], None]
"""Takes a kind, a name, and the start and end from `time.perf_counter_ns`.

It is called in the thread that did the work. The kinds are "operator", "backward", "kernel",
"numpy" (a step of a plan) and "compile".
"""

listeners: list[Listener] = []


def report(kind: str, name: str, start: int, end: int) -> None:
    for listener in listeners:
        listener(kind, name, start, end)
