"""Recorded spans of time, and their Chrome trace file."""

from __future__ import annotations

import json
import os
import threading
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

STEP, USER = "step", "user"  # the profiler's own kinds, beside those of `oarlock.core.events`


class Span(NamedTuple):
    """Times are in nanoseconds."""

    kind: str
    name: str
    start: int
    end: int
    thread: int

    @property
    def duration(self) -> int:
        return self.end - self.start


class Recorder:
    """A listener for `oarlock.core.events`."""

    def __init__(self) -> None:
        self.spans: list[Span] = []

    def __call__(self, kind: str, name: str, start: int, end: int) -> None:
        self.spans.append(Span(kind, name, start, end, threading.get_native_id()))


def write_chrome_trace(spans: Sequence[Span], path: str | os.PathLike[str]) -> None:
    """A reader sees the old file or the whole new one."""
    origin, process = min((span.start for span in spans), default=0), os.getpid()
    records: list[dict[str, Any]] = [
        {
            "name": span.name,
            "cat": span.kind,
            "ph": "X",
            "ts": (span.start - origin) / 1e3,
            "dur": span.duration / 1e3,
            "pid": process,
            "tid": span.thread,
        }
        for span in spans
    ]
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise ValueError(f"Profiler.export: path must name a file, got {os.fspath(path)!r}")
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with temporary.open("x", encoding="utf-8") as file:
            json.dump({"displayTimeUnit": "ms", "traceEvents": records}, file)
        os.replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)
