"""Moving and reducing flat arrays among some of the ranks: on MPI, or from GPUs on NCCL."""

from __future__ import annotations

import os
import pickle
import platform
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from oarlock.core import devices
from oarlock.core.devices import HOST, DeviceArray
from oarlock.core.errors import CaptureError
from oarlock.core.state import state
from oarlock.core.tensor import Tensor
from paddle.distributed._mpi import Transfer, connection

PIECE = 1 << 30  # the most bytes in one message; before version 4, MPI counts in 32 bits
_HEADER = 120  # bytes in which a rank says which collective it has called
_COLLECTIVE, _DIRECT = range(2)  # tags

Arrays = Mapping[int, Any]
Posted = tuple[list[Any], list[tuple[int, int, int]]]
"""Requests; and for those that receive, their index, their source and the bytes expected."""


def refuse_in_graph(name: str) -> None:
    if state.graph is not None:
        raise CaptureError(f"{name}: communication among ranks cannot be part of a graph")


def _pieces(flat: np.ndarray) -> list[np.ndarray]:
    step = PIECE // flat.itemsize
    return [flat[start : start + step] for start in range(0, max(flat.size, 1), step)]


class Operation:
    """Something that the ranks have started together. With no transfer, it is done."""

    def __init__(
        self,
        transfer: Transfer | None = None,
        receipts: Sequence[tuple[int, int, int]] = (),
        agree: Callable[[], None] | None = None,
    ) -> None:
        self._transfer, self._receipts, self._agree = transfer, receipts, agree

    def is_done(self) -> bool:
        return self._transfer is None or self._transfer.poll()

    def wait(self) -> None:
        if (transfer := self._transfer) is None:
            return
        if self._agree:
            self._agree()
        transfer.wait()
        with connection().lock:
            for index, source, wanted in self._receipts:
                if (got := transfer.statuses[index].Get_count()) != wanted:
                    raise ValueError(
                        f"{transfer.name}: rank {source} sent {got} bytes, "
                        f"and the tensor here takes {wanted}"
                    )


class _Queued(Operation):
    """One on NCCL. Waiting for it holds up the GPU's current stream, and not this process."""

    def __init__(self, header: Transfer, agree: Callable[[], None], nccl: Any, end: Any) -> None:
        self._header, self._compare, self._nccl, self._end = header, agree, nccl, end

    def _check(self) -> None:
        try:
            self._compare()
        except BaseException:
            self._nccl.abort()
            raise

    def is_done(self) -> bool:
        if not self._header.poll():
            return False
        self._check()
        return self._end.done

    def wait(self) -> None:
        self._check()
        self._nccl.join(self._end)


def _on_gpu(*flats: Any) -> bool:
    return any(type(flat) is DeviceArray for flat in flats)


class Channel:
    """An ordered line among `ranks`. Its methods count ranks by their place in that list.

    A `call` is the name of a collective, then in brackets all that the ranks must agree on.
    """

    def __init__(self, key: Hashable, ranks: Sequence[int], rank: int, timeout: float) -> None:
        self.ranks, self.size, self.rank = tuple(ranks), len(ranks), ranks.index(rank)
        self._key, self._timeout = (key, self.ranks), timeout
        self._nccl: Any = None  # False once it is known that this channel cannot have it
        if self.size > 1:
            self._link = connection()
            self._comm = self._open()

    def _open(self) -> Any:
        """Creating a communicator blocks, so the members first make sure that all have come."""
        link, nothing = self._link, np.empty(0, np.uint8)
        others = [rank for rank in self.ranks if rank != link.rank]
        with link.lock:
            posts = link.world.Isend, link.world.Irecv
            requests = [post(nothing, rank, _DIRECT) for rank in others for post in posts]
        self._together("new_group", requests, nothing).wait()
        with link.lock:
            return link.world.Create_group(link.world.group.Incl(self.ranks))

    def place_for(self, tensor: Tensor) -> Any:
        """Where the arrays of a collective on `tensor` must lie. All ranks ask together."""
        device = devices.of(tensor._data)
        if device is HOST or self.size == 1:
            return device
        if self._nccl is None:
            self._nccl = self._open_nccl(device)
        return self._nccl.gpu if self._nccl else HOST

    def _open_nccl(self, gpu: Any) -> Any:
        """False if a rank lacks NCCL, or if two share a GPU, which NCCL refuses."""
        from oarlock.cuda.libraries import nccl

        own = nccl.version() and (platform.node(), nccl.bus_of(gpu))
        gpus = self.all_gather_objects("a collective on GPUs", own)
        if not all(gpus) or len(set(gpus)) < self.size:
            return False
        identities = self.all_gather_objects("NCCL", None if self.rank else nccl.unique_id())
        return nccl.Communicator(gpu, self.size, identities[0], self.rank)

    def _together(self, name: str, requests: list[Any], buffers: Any) -> Transfer:
        needs = [(rank, self._key) for rank in self.ranks]
        return Transfer(name, requests, buffers, needs, self._timeout)

    def _check_usable(self, name: str) -> None:
        refuse_in_graph(name)
        if os.getpid() != self._link.pid:
            raise RuntimeError(f"{name}: a forked process, such as a loader's worker, is no rank")

    def _announce(self, call: str, sync: bool) -> tuple[Transfer, Callable[[], None]]:
        """The ranks' calls on their way, and a function that compares them.

        With `sync` it is called at once, so that no data moves unless all made the same call.
        """
        self._check_usable(name := call.partition("(")[0])
        calls = np.full(self.size, call, f"S{_HEADER}")
        with self._link.lock:
            request = self._comm.Iallgather(self._link.mpi.IN_PLACE, calls.view(np.uint8))
        header = self._together(name, [request], calls)

        def agree() -> None:
            header.wait()
            for rank, theirs in zip(self.ranks, calls):
                if theirs != calls[self.rank]:
                    raise ValueError(
                        f"{name}: rank {self._link.rank} called {call}, "
                        f"and rank {rank} called {theirs.decode()}"
                    )

        if sync:
            agree()
        return header, agree

    def _collective(
        self, call: str, post: Callable[[], Posted], buffers: Any, sync: bool
    ) -> Operation:
        if self.size == 1:
            return Operation()
        header, agree = self._announce(call, sync)
        with self._link.lock:
            requests, receipts = post()
        operation = Operation(self._together(header.name, requests, buffers), receipts, agree)
        return self._started(operation, sync)

    def _queued(self, call: str, launch: Callable[[], Any], sync: bool) -> Operation:
        if self.size == 1:
            return Operation()
        header, agree = self._announce(f"{call} on GPUs", sync)
        return self._started(_Queued(header, agree, self._nccl, launch()), sync)

    def _started(self, operation: Operation, sync: bool) -> Operation:
        if sync:
            operation.wait()
        else:
            self._link.hasten()
        return operation

    def _post(self, sends: Arrays, receives: Arrays, tag: int) -> Posted:
        requests: list[Any] = []
        receipts = []
        for rank, flat in receives.items():
            for piece in _pieces(flat.view(np.uint8)) if rank != self.rank else ():
                receipts.append((len(requests), self.ranks[rank], piece.size))
                requests.append(self._comm.Irecv(piece, rank, tag))
        for rank, flat in sends.items():
            if rank != self.rank:
                requests += [self._comm.Isend(p, rank, tag) for p in _pieces(flat.view(np.uint8))]
        return requests, receipts

    def exchange(self, call: str, sends: Arrays, receives: Arrays, sync: bool = True) -> Operation:
        """A collective in which each rank sends to some ranks and receives from some."""
        if self.rank in sends:
            receives[self.rank][...] = sends[self.rank]
        if _on_gpu(*sends.values(), *receives.values()):
            return self._queued(call, lambda: self._nccl.exchange(sends, receives), sync)
        return self._collective(
            call, lambda: self._post(sends, receives, _COLLECTIVE), (sends, receives), sync
        )

    def exchange_unequal(self, call: str, sends: Arrays, receives: Arrays, sync: bool) -> Operation:
        """Among all ranks, with sizes that `call` does not give. NCCL would hang on a misfit."""
        if self.size > 1 and _on_gpu(*sends.values()):
            name = call.partition("(")[0]
            own = [[side[rank].nbytes for rank in range(self.size)] for side in (sends, receives)]
            sizes = np.array(self.all_gather_objects(f"{name} on GPUs", own))
            for source, target in np.argwhere(sizes[:, 0] != sizes[:, 1].T):
                raise ValueError(
                    f"{name}: rank {self.ranks[source]} sent {sizes[source, 0, target]} bytes, and "
                    f"the tensor of rank {self.ranks[target]} takes {sizes[target, 1, source]}"
                )
        return self.exchange(call, sends, receives, sync)

    def direct(self, name: str, flat: np.ndarray, peer: int, sends: bool, sync: bool) -> Operation:
        """Send `flat` to one other rank, or fill it from that rank."""
        self._check_usable(name)
        sides = ({peer: flat}, {}) if sends else ({}, {peer: flat})
        with self._link.lock:
            requests, receipts = self._post(*sides, _DIRECT)
        route = (self._key, self.rank, peer) if sends else (self._key, peer, self.rank)
        transfer = Transfer(name, requests, flat, [(self.ranks[peer], route)], self._timeout)
        return self._started(Operation(transfer, receipts), sync)

    def broadcast(self, call: str, flat: Any, root: int, sync: bool = True) -> Operation:
        if _on_gpu(flat):
            return self._queued(call, lambda: self._nccl.broadcast(flat, root), sync)

        def post() -> Posted:
            return [self._comm.Ibcast(piece, root) for piece in _pieces(flat.view(np.uint8))], []

        return self._collective(call, post, flat, sync)

    def reduce(self, call: str, parts: Mapping[Any, Any], op: str, sync: bool = True) -> Operation:
        """Combine each array in place by `op`: on the rank that is its key; if None, all."""
        if _on_gpu(*parts.values()):
            return self._queued(call, lambda: self._nccl.reduce(parts, op), sync)

        def start(root: int | None, piece: np.ndarray) -> Any:
            in_place, combine = self._link.mpi.IN_PLACE, getattr(self._link.mpi, op)
            if root is None:
                return self._comm.Iallreduce(in_place, piece, combine)
            buffers = (in_place, piece) if root == self.rank else (piece, None)
            return self._comm.Ireduce(*buffers, combine, root)

        def post() -> Posted:
            return [start(root, p) for root, flat in parts.items() for p in _pieces(flat)], []

        return self._collective(call, post, parts, sync)

    def exchange_objects(
        self, call: str, objects: Mapping[int, Any], sources: Sequence[int]
    ) -> list[Any]:
        """Send each object to the rank that is its key. Returns those that come from `sources`."""
        distinct = {id(value): value for value in objects.values()}
        packed = {key: pickled(value) for key, value in distinct.items()}
        sends = {rank: packed[id(value)] for rank, value in objects.items()}
        sizes = {rank: np.zeros(1, np.int64) for rank in sources}
        self.exchange(call, {r: np.array([a.size], np.int64) for r, a in sends.items()}, sizes)
        receives = {rank: np.empty(size[0], np.uint8) for rank, size in sizes.items()}
        self.exchange(call, sends, receives)
        return [pickle.loads(flat.data) for flat in receives.values()]

    def all_gather_objects(self, name: str, value: Any) -> list[Any]:
        everyone = range(self.size)
        return self.exchange_objects(f"{name}()", dict.fromkeys(everyone, value), everyone)


def pickled(value: Any) -> np.ndarray:
    return np.frombuffer(pickle.dumps(value, pickle.HIGHEST_PROTOCOL), np.uint8)
