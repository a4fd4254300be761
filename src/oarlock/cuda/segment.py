"""Launches that follow each other on a stream, and their replay as a CUDA graph."""

from __future__ import annotations

import array
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from oarlock.cuda import nvrtc
from oarlock.cuda.calls import Call
from oarlock.cuda.gpu import Gpu
from oarlock.kernels.expr import Buffer

Locate = Callable[[Buffer], tuple[int, int]]
"""Places a buffer: at which of a run's addresses, and how many bytes after it."""

WORTH_A_GRAPH = 8  # launches
_GRAPHS_KEPT = 8
_RUNS_REMEMBERED = 64
_REPLAYS_PER_CAPTURE = 8  # beyond the first `_GRAPHS_KEPT`, captures must be earned


class VendorCall(NamedTuple):
    """A library's routine. Its last buffer is its workspace."""

    routine: Any
    buffers: list[Buffer]
    offsets: list[int]  # in bytes


def _function(gpu: Gpu, call: Call) -> int:
    if call.entry not in gpu.functions:
        binary, module = nvrtc.cubin(call.source, gpu.architecture), gpu.cuda.Module()
        gpu.activate()
        module.load(binary)
        gpu.functions.setdefault(call.entry, module.get_function(call.entry))
    return gpu.functions[call.entry].ptr


class _Launch:
    """A kernel with its parameters, of which only the addresses change."""

    def __init__(self, gpu: Gpu, call: Call, locate: Locate) -> None:
        self._places = list(enumerate(map(locate, call.buffers)))
        self._words = array.array("q", [*[0] * len(call.buffers), *call.arguments])
        first, count = self._words.buffer_info()
        self._table = array.array("Q", range(first, first + 8 * count, 8))
        self._parameters = self._table.buffer_info()[0]
        self._head = _function(gpu, call), *call.grid, *call.block, 0
        self._launch = gpu.cuda.driver.launchKernel

    def __call__(self, addresses: Sequence[int], stream: int) -> None:
        words = self._words
        for word, (slot, offset) in self._places:
            words[word] = addresses[slot] + offset
        self._launch(*self._head, stream, self._parameters, 0)


class _Vendor:
    def __init__(self, call: VendorCall, locate: Locate) -> None:
        self._run, found = call.routine.run, zip(map(locate, call.buffers), call.offsets)
        self._places = [(slot, start + offset) for (slot, start), offset in found]

    def __call__(self, addresses: Sequence[int], stream: int) -> None:
        *own, workspace = [addresses[slot] + offset for slot, offset in self._places]
        self._run(own, workspace, stream)


class Segment:
    """A CUDA graph has its addresses baked in, so one is captured for addresses that come again.

    `Homes` see to it that they do. A graph itself holds no memory, and does just what the launches
    would.
    """

    def __init__(self, gpu: Gpu, calls: Iterable[Call | VendorCall], locate: Locate) -> None:
        self._gpu, self._lock = gpu, threading.Lock()
        self._launches = [
            _Vendor(call, locate) if isinstance(call, VendorCall) else _Launch(gpu, call, locate)
            for call in calls
        ]
        self._replayable = len(self._launches) >= WORTH_A_GRAPH
        self._seen: dict[tuple[int, ...], None] = {}
        self._graphs: dict[tuple[int, ...], Any] = {}
        self._credit: float = _GRAPHS_KEPT * _REPLAYS_PER_CAPTURE

    def run(self, addresses: Sequence[int], stream: Any) -> bool:
        """Whether it lacked a graph that it could have used."""
        with self._lock:
            if self._replayable and (graph := self._graph(addresses)) is not None:
                graph.launch(stream)
                return False
            for launch in self._launches:
                launch(addresses, stream.ptr)
            return self._replayable

    def _graph(self, addresses: Sequence[int]) -> Any:
        key = threading.get_ident(), *addresses  # a library starts up in each thread's first run
        if (graph := self._graphs.pop(key, None)) is not None:
            self._credit += 1
        elif key in self._seen and self._credit >= _REPLAYS_PER_CAPTURE:
            self._credit -= _REPLAYS_PER_CAPTURE
            graph = self._capture(addresses)
        if graph is None:
            self._credit += 1 / _REPLAYS_PER_CAPTURE
            _keep(self._seen, key, None, _RUNS_REMEMBERED)
        else:
            _keep(self._graphs, key, graph, _GRAPHS_KEPT)
        return graph

    def _capture(self, addresses: Sequence[int]) -> Any:
        """None if CUDA refuses. Nothing runs meanwhile, so the launches can still be made."""
        stream = self._gpu.cuda.Stream(non_blocking=True)  # the default stream cannot capture
        try:
            stream.begin_capture()
            try:
                for launch in self._launches:
                    launch(addresses, stream.ptr)
            finally:
                graph = stream.end_capture()
        except RuntimeError:
            self._replayable = False
            return None
        return graph


def _keep(table: dict[Any, Any], key: Any, value: Any, limit: int) -> None:
    table[key] = value
    if len(table) > limit:
        del table[next(iter(table))]
