"""Collectives among GPUs on NCCL, through CuPy. They take dense vectors."""

from __future__ import annotations

import collections
from collections.abc import Callable, Mapping
from typing import Any

from oarlock.core.device_array import DeviceArray

# NCCL's type, and how many of it make an element.
TYPES = {
    "int32": ("NCCL_INT32", 1),
    "int64": ("NCCL_INT64", 1),
    "float32": ("NCCL_FLOAT32", 1),
    "float64": ("NCCL_FLOAT64", 1),
    "complex64": ("NCCL_FLOAT32", 2),
    "complex128": ("NCCL_FLOAT64", 2),
}


def _module() -> Any:
    try:
        from cupy.cuda import nccl
    except ImportError:
        return None
    return nccl if nccl.available else None


def version() -> int | None:
    return _module() and _module().get_version()


def unique_id() -> bytes:
    """One rank makes it, and all give it to their Communicators."""
    return _module().get_unique_id()


def bus_of(gpu: Any) -> str:
    """What tells a machine's GPUs apart, however each process numbers them."""
    return gpu.cuda.Device(gpu.index).pci_bus_id


class Communicator:
    """Its operations run on a stream of their own, after what the current stream holds.

    Each returns the event of its end, which `join` makes the current stream wait for.
    """

    def __init__(self, gpu: Any, size: int, identity: bytes, rank: int) -> None:
        self.gpu, self._rank, self._nccl = gpu, rank, _module()
        self._busy: collections.deque[tuple[Any, Any]] = collections.deque()
        gpu.activate()
        self._stream = gpu.cuda.Stream(non_blocking=True)
        self._comm = self._nccl.NcclCommunicator(size, identity, rank)

    def _launch(self, buffers: Any, calls: Callable[[int], None]) -> Any:
        """The pool would give the buffers out again at once, so they are kept until the end."""
        if self._comm is None:
            raise RuntimeError("NCCL was stopped in this group after an earlier error")
        self._stream.wait_event(self.gpu.stream().record())
        self._nccl.groupStart()
        try:
            calls(self._stream.ptr)
        finally:
            self._nccl.groupEnd()
        self._busy.append((end := self._stream.record(), buffers))
        while self._busy and self._busy[0][0].done:
            self._busy.popleft()
        return end

    def join(self, end: Any) -> None:
        self.gpu.stream().wait_event(end)
        self._busy = collections.deque(entry for entry in self._busy if entry[0] is not end)

    def abort(self) -> None:
        """End operations that the other ranks will never match."""
        if self._comm is not None:
            self._comm.abort()
            self._comm = None

    def reduce(self, parts: Mapping[Any, DeviceArray], op: str) -> Any:
        """In place: each on the rank that is its key; if None, on all."""

        def calls(stream: int) -> None:
            for root, flat in parts.items():
                kind, each = TYPES[flat.dtype.name]
                what = (flat.address, flat.address, len(flat) * each, getattr(self._nccl, kind))
                combine = getattr(self._nccl, f"NCCL_{op}")
                if len(flat) and root is None:
                    self._comm.allReduce(*what, combine, stream)
                elif len(flat):
                    self._comm.reduce(*what, combine, root, stream)

        return self._launch(parts, calls)

    def broadcast(self, flat: DeviceArray, root: int) -> Any:
        def calls(stream: int) -> None:
            if len(flat):
                self._comm.bcast(flat.address, flat.nbytes, self._nccl.NCCL_UINT8, root, stream)

        return self._launch(flat, calls)

    def exchange(self, sends: Mapping[int, Any], receives: Mapping[int, Any]) -> Any:
        """To and from the other ranks, whose sizes must match."""

        def calls(stream: int) -> None:
            for post, flats in (self._comm.send, sends), (self._comm.recv, receives):
                for peer, flat in flats.items():
                    if peer != self._rank and len(flat):
                        post(flat.address, flat.nbytes, self._nccl.NCCL_UINT8, peer, stream)

        return self._launch((sends, receives), calls)
