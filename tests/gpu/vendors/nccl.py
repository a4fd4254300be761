"""CuPy's NCCL module over MPI. Every call is carried out at once, or when its group ends."""

import os

import numpy as np

from gpu.vendors.memory import array_at, enqueue

available = True
NCCL_UINT8, NCCL_INT32, NCCL_INT64, NCCL_FLOAT32, NCCL_FLOAT64 = 1, 2, 4, 7, 8
NCCL_SUM, NCCL_PROD, NCCL_MAX, NCCL_MIN, NCCL_AVG = range(5)

_DTYPES = {1: np.uint8, 2: np.int32, 4: np.int64, 7: np.float32, 8: np.float64}
_FOLDS = [np.sum, np.prod, np.max, np.min, np.mean]
_called = []  # the name of each operation
_groups = []  # for each open group, its operations


class NcclError(RuntimeError):
    pass


def get_version():
    return 22800


def get_unique_id():
    from paddle.distributed._mpi import connection

    return bytes([connection().rank]) + os.urandom(127)


def groupStart():
    _groups.append([])


def groupEnd():
    _carry_out(_groups.pop())


def _carry_out(operations):
    """Each is a generator that starts its messages, yields, and then completes."""
    for operation in operations:
        next(operation)
    for operation in operations:
        next(operation, None)


class NcclCommunicator:
    """Its ranks find each other by the first one's place in the job, which is in the id."""

    def __init__(self, ndev, commId, rank, config=None):
        from paddle.distributed._mpi import connection

        assert type(commId) is bytes and len(commId) == 128
        self._link, tag = connection(), 1000 + commId[1]
        world = self._link.world
        with self._link.lock:
            if rank:
                world.send((rank, world.rank), commId[0], tag)
                members = world.recv(source=commId[0], tag=tag)
            else:
                found = dict(world.recv(tag=tag) for _ in range(ndev - 1))
                members = [world.rank, *(found[place] for place in range(1, ndev))]
                for member in members[1:]:
                    world.send(members, member, tag)
            self._comm = world.Create_group(world.group.Incl(members), tag)

    def _start(self, name, stream, operation):
        _called.append(name)

        def steps():
            with self._link.lock:
                work = operation()
                next(work)
                yield
                enqueue(stream, lambda: next(work, None))

        _groups[-1].append(steps()) if _groups else _carry_out([steps()])

    def _fold(self, name, sendbuf, recvbuf, count, datatype, op, root, stream):
        def operation():
            yield
            parts = self._comm.allgather(array_at(sendbuf, [count], [1], _DTYPES[datatype]))
            if root in (None, self._comm.rank):
                array_at(recvbuf, [count], [1], _DTYPES[datatype])[...] = _FOLDS[op](parts, 0)

        self._start(name, stream, operation)

    def allReduce(self, sendbuf, recvbuf, count, datatype, op, stream):
        self._fold("allReduce", sendbuf, recvbuf, count, datatype, op, None, stream)

    def reduce(self, sendbuf, recvbuf, count, datatype, op, root, stream):
        self._fold("reduce", sendbuf, recvbuf, count, datatype, op, root, stream)

    def bcast(self, buff, count, datatype, root, stream):
        def operation():
            yield
            self._comm.Bcast(array_at(buff, [count], [1], _DTYPES[datatype]), root)

        self._start("bcast", stream, operation)

    def _message(self, name, post, address, count, datatype, peer, stream):
        def operation():
            request = post(array_at(address, [count], [1], _DTYPES[datatype]), peer)
            yield
            request.Wait(status := self._link.mpi.Status())
            wanted = count * np.dtype(_DTYPES[datatype]).itemsize
            assert name == "send" or status.Get_count() == wanted, "NCCL would hang"

        assert _groups, "a send outside a group waits for its receiver"
        self._start(name, stream, operation)

    def send(self, sendbuf, count, datatype, peer, stream):
        self._message("send", self._comm.Isend, sendbuf, count, datatype, peer, stream)

    def recv(self, recvbuf, count, datatype, peer, stream):
        self._message("recv", self._comm.Irecv, recvbuf, count, datatype, peer, stream)

    def abort(self):
        self._comm = None
