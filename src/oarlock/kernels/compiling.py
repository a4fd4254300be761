"""Compiling by way of the kernel cache, for any back end."""

from __future__ import annotations

import time
from collections.abc import Callable

from oarlock.core import cache, events
from oarlock.core.state import settings
from oarlock.graph.text import report


def cached(key: str, compile_: Callable[[], bytes]) -> bytes:
    """The cache's entry. A missing one is compiled, stored and reported."""
    code = cache.read(key)
    if code is None:
        start = time.perf_counter_ns()
        code = compile_()
        cache.write(key, code)
        end = time.perf_counter_ns()
        events.report("compile", key[:8], start, end)
        if settings.debug:
            report(f"compiled {key[:8]} in {(end - start) / 1e6:.1f} ms")
    return code
