"""What each thread is doing now, and the settings of the process."""

from __future__ import annotations

import contextvars
import importlib
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

HOST = "cpu"
"""The device of NumPy's arrays."""


class _State(threading.local):
    def __init__(self) -> None:
        self.graph: Any = None  # the Graph that records operators in place of running them
        self.grad = True  # whether autograd records
        self.autocast: Any = None  # the hashable policy by which operators cast their operands
        self.forward_of: Any = None  # gives what a Layer is to call in place of its `forward`
        self.refusal: Exception | None = None  # the first CaptureError of the present trace
        self.stream: Any = None  # of random numbers, if not that of the process
        self.device: Any = None  # that of the public call in progress; see `devices`


class _Settings:
    compile_primitive = 1 << 15  # elements from which an eager primitive runs compiled
    compile_graph = 1 << 11  # the same for a fused composite or a graph
    threads = 0  # of the pool; 0 until the user sets them or the pool starts
    gpus = False  # whether any GPU has been used
    device: Any = HOST  # for new tensors
    debug = os.environ.get("OARLOCK_DEBUG", "0") not in ("", "0")


class _Compiler:
    """The layers above, which dispatch calls into. They load on first use."""

    def __getattr__(self, name: str) -> Any:
        entry = getattr(importlib.import_module("oarlock.runtime.eager"), name)
        setattr(self, name, entry)
        return entry


state = _State()
settings = _Settings()
compiler = _Compiler()

_silent = contextvars.Context()
_silent.run(np.seterr, all="ignore")
quiet = _silent.copy
"""`quiet().run(function, ...)` calls NumPy with its warnings off, faster than errstate does."""


@contextmanager
def using(graph: Any, grad: bool) -> Iterator[None]:
    """Set the recording graph and the autograd switch for a block."""
    before = state.graph, state.grad
    state.graph, state.grad = graph, grad
    try:
        yield
    finally:
        state.graph, state.grad = before
