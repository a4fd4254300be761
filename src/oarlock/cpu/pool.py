"""The thread pool. Its workers are Python threads parked in a native loop, without the GIL.

A job is cut into chunks that threads claim: the caller from the front, workers from the back, so
that each tends to meet the memory that it touched last time. The caller never waits for a worker
that has claimed nothing. A worker spins briefly between jobs, then sleeps on a lock. A second
caller finds the pool busy, and does its own job alone.
"""

from __future__ import annotations

import ctypes
import functools
import struct
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from oarlock.core import system
from oarlock.core.state import settings
from oarlock.cpu import host, jit

# The pool's state, in 64-bit words. Those that change often have cache lines of their own.
_FIELDS = {
    "claims": 0,  # the next chunk from the front in the high half, from the back in the low half
    "job": 1,
    "buffers": 2,
    "chunks": 3,
    "done": 16,
    "fault": 17,
    "busy": 32,
    "workers": 48,
    "acquire": 49,
    "release": 50,
    "yield": 51,
    "save": 52,
    "restore": 53,
    "boolean": 54,
    "sleepers": 64,  # for each worker: whether it sleeps, and the lock that it sleeps on
}
_PYTHON_API = {
    "acquire": "PyThread_acquire_lock",
    "release": "PyThread_release_lock",
    "save": "PyEval_SaveThread",
    "restore": "PyEval_RestoreThread",
    "boolean": "PyBool_FromLong",
}
_SPINS = 8192
_CHUNKS_PER_THREAD = 8

# A job is: the kernel, its number of items, the most chunks worth making, then its arguments.
_SOURCE = """
define internal i1 @work(ptr %pool, i1 %from_back) nounwind {{
entry:
  {fields}
  br label %look
look:
  %worked = phi i1 [false, %entry], [%worked, %claim], [true, %finished]
  %seen = load atomic i64, ptr %claims seq_cst, align 8
  %front = lshr i64 %seen, 32
  %back = and i64 %seen, 4294967295
  %left = icmp ult i64 %front, %back
  br i1 %left, label %claim, label %leave
claim:
  %step = select i1 %from_back, i64 -1, i64 4294967296
  %wanted = add i64 %seen, %step
  %exchange = cmpxchg ptr %claims, i64 %seen, i64 %wanted seq_cst seq_cst
  %won = extractvalue {{i64, i1}} %exchange, 1
  br i1 %won, label %run, label %look
run:
  %last = sub i64 %back, 1
  %chunk = select i1 %from_back, i64 %last, i64 %front
  %record = load ptr, ptr %job
  %kernel = load ptr, ptr %record
  %items_at = getelementptr i64, ptr %record, i64 1
  %items = load i64, ptr %items_at
  %arguments = getelementptr i64, ptr %record, i64 3
  %table = load ptr, ptr %buffers
  %count = load i64, ptr %chunks
  %low = mul i64 %items, %chunk
  %high = add i64 %low, %items
  %begin = udiv i64 %low, %count
  %end = udiv i64 %high, %count
  %status = call i32 %kernel(ptr %arguments, ptr %table, i64 %begin, i64 %end)
  %failed = zext i32 %status to i64
  atomicrmw or ptr %fault, i64 %failed seq_cst
  br label %finished
finished:
  atomicrmw add ptr %done, i64 1 seq_cst
  br label %look
leave:
  ret i1 %worked
}}
declare void @{pause}({pause_type})
"""

_WORKER = """
define void @{name}(ptr %pool, ptr %sleeping) nounwind {{
entry:
  {fields}
  br label %spin
spin:
  %spins = phi i64 [0, %entry], [%next, %pause], [0, %wait], [0, %found]
  %worked = call i1 @work(ptr %pool, i1 true)
  %more = add i64 %spins, 1
  %next = select i1 %worked, i64 0, i64 %more
  %tired = icmp ugt i64 %next, {spins}
  br i1 %tired, label %announce, label %pause
pause:
  call void @{pause}({pause_argument})
  br label %spin
announce:
  store atomic i64 1, ptr %sleeping seq_cst, align 8
  %late = call i1 @work(ptr %pool, i1 true)
  br i1 %late, label %found, label %wait
found:
  %still = atomicrmw xchg ptr %sleeping, i64 0 seq_cst
  %unwoken = icmp eq i64 %still, 1
  br i1 %unwoken, label %spin, label %wait
wait:
  %lock_at = getelementptr i64, ptr %sleeping, i64 1
  %lock = load ptr, ptr %lock_at
  %take = load ptr, ptr %acquire
  call i32 %take(ptr %lock, i32 1)
  br label %spin
}}
"""

# A segment is its jobs, then a 0. Before each stand its length in words, its number of buffers,
# and for each of those an index into a tuple of NumPy arrays and a byte offset. The arrays'
# addresses are read out of the objects. The entry is a built-in function of Python's, which costs
# a fifth of a call through ctypes. Its `self` is a bytes object that holds the pool's address.
_LAUNCH = """
define ptr @{name}(ptr %self, ptr %given, i64 %count) nounwind {{
entry:
  %pool_at = getelementptr i8, ptr %self, i64 {bytes_size}
  %pool = load ptr, ptr %pool_at
  {fields}
  %text = load ptr, ptr %given
  %segment = getelementptr i8, ptr %text, i64 {bytes_size}
  %arrays_at = getelementptr ptr, ptr %given, i64 1
  %arrays = load ptr, ptr %arrays_at
  %let_go = load ptr, ptr %save
  %thread = call ptr %let_go()
  %status = call i32 @launch(ptr %pool, ptr %segment, ptr %arrays)
  %take_back = load ptr, ptr %restore
  call void %take_back(ptr %thread)
  %wide = zext i32 %status to i64
  %convert = load ptr, ptr %boolean
  %result = call ptr %convert(i64 %wide)
  ret ptr %result
}}

define internal i32 @launch(ptr %pool, ptr %segment, ptr %arrays) nounwind {{
entry:
  %table = alloca ptr, i32 {most_buffers}
  %objects = getelementptr i8, ptr %arrays, i64 {tuple_size}
  br label %next
next:
  %head = phi ptr [%segment, %entry], [%following, %start]
  %status = phi i32 [0, %entry], [%outcome, %start]
  %length = load i64, ptr %head
  %ended = icmp eq i64 %length, 0
  %failed = icmp ne i32 %status, 0
  %stop = or i1 %ended, %failed
  br i1 %stop, label %leave, label %fill
fill:
  %slot = phi i64 [0, %next], [%next_slot, %fill]
  %next_slot = add i64 %slot, 1
  %index_at = getelementptr [2 x i64], ptr %head, i64 %next_slot, i64 0
  %offset_at = getelementptr [2 x i64], ptr %head, i64 %next_slot, i64 1
  %index = load i64, ptr %index_at
  %offset = load i64, ptr %offset_at
  %object_at = getelementptr ptr, ptr %objects, i64 %index
  %object = load ptr, ptr %object_at
  %data_at = getelementptr i8, ptr %object, i64 {object_size}
  %data = load ptr, ptr %data_at
  %address = getelementptr i8, ptr %data, i64 %offset
  %entry_at = getelementptr ptr, ptr %table, i64 %slot
  store ptr %address, ptr %entry_at
  %count_at = getelementptr i64, ptr %head, i64 1
  %count = load i64, ptr %count_at
  %filling = icmp ult i64 %next_slot, %count
  br i1 %filling, label %fill, label %start
start:
  %record = getelementptr i64, ptr %offset_at, i64 1
  %outcome = call i32 @share(ptr %pool, ptr %record, ptr %table)
  %following = getelementptr i64, ptr %head, i64 %length
  br label %next
leave:
  ret i32 %status
}}

define internal i32 @share(ptr %pool, ptr %record, ptr %table) nounwind {{
entry:
  {fields}
  %worth_at = getelementptr i64, ptr %record, i64 2
  %worth = load i64, ptr %worth_at
  %helpers = load i64, ptr %workers
  %large = icmp ugt i64 %worth, 1
  %helped = icmp ugt i64 %helpers, 0
  %parallel = and i1 %large, %helped
  br i1 %parallel, label %enter, label %alone
enter:
  %was_busy = atomicrmw xchg ptr %busy, i64 1 seq_cst
  %free = icmp eq i64 %was_busy, 0
  br i1 %free, label %publish, label %alone
alone:
  %kernel = load ptr, ptr %record
  %items_at = getelementptr i64, ptr %record, i64 1
  %items = load i64, ptr %items_at
  %arguments = getelementptr i64, ptr %record, i64 3
  %status = call i32 %kernel(ptr %arguments, ptr %table, i64 0, i64 %items)
  ret i32 %status
publish:
  %threads = add i64 %helpers, 1
  %most = mul i64 %threads, {chunks_per_thread}
  %count = call i64 @llvm.umin.i64(i64 %most, i64 %worth)
  %needed = call i64 @llvm.umin.i64(i64 %threads, i64 %count)
  store ptr %record, ptr %job
  store ptr %table, ptr %buffers
  store i64 %count, ptr %chunks
  store i64 0, ptr %done
  store i64 0, ptr %fault
  store atomic i64 %count, ptr %claims seq_cst, align 8
  br label %rouse
rouse:
  %worker = phi i64 [0, %publish], [%next_worker, %roused]
  %sleeping = getelementptr [2 x i64], ptr %sleepers, i64 %worker
  %slept = atomicrmw xchg ptr %sleeping, i64 0 seq_cst
  %asleep = icmp eq i64 %slept, 1
  br i1 %asleep, label %wake, label %roused
wake:
  %lock_at = getelementptr i64, ptr %sleeping, i64 1
  %lock = load ptr, ptr %lock_at
  %give = load ptr, ptr %release
  call void %give(ptr %lock)
  br label %roused
roused:
  %next_worker = add i64 %worker, 1
  %awake = add i64 %worker, 2
  %rousing = icmp ult i64 %awake, %needed
  br i1 %rousing, label %rouse, label %join
join:
  call i1 @work(ptr %pool, i1 false)
  br label %check
check:
  %spins = phi i64 [0, %join], [%more, %pause], [%spins, %step_aside]
  %finished = load atomic i64, ptr %done seq_cst, align 8
  %all = icmp eq i64 %finished, %count
  br i1 %all, label %leave, label %wait
wait:
  %more = add i64 %spins, 1
  %tired = icmp ugt i64 %more, {spins}
  br i1 %tired, label %step_aside, label %pause
pause:
  call void @{pause}({pause_argument})
  br label %check
step_aside:
  %give_way = load ptr, ptr %yield
  call i32 %give_way()
  br label %check
leave:
  %faults = load i64, ptr %fault
  %result = trunc i64 %faults to i32
  store atomic i64 0, ptr %busy seq_cst, align 8
  ret i32 %result
}}
declare i64 @llvm.umin.i64(i64, i64)
"""
MOST_BUFFERS = 512
_FASTCALL = 0x80


def _native(template: str) -> int:
    pause, pause_type, pause_argument = "llvm.donothing", "", ""
    if host.is_x86():
        pause = "llvm.x86.sse2.pause"
    elif host.is_arm():
        pause, pause_type, pause_argument = "llvm.aarch64.isb", "i32", "i32 15"
    fields = (f"%{name} = getelementptr i64, ptr %pool, i64 {at}" for name, at in _FIELDS.items())
    source = functools.partial(
        (_SOURCE + template).format,
        fields="\n".join(fields),
        pause=pause,
        pause_type=pause_type,
        pause_argument=pause_argument,
        spins=_SPINS,
        chunks_per_thread=_CHUNKS_PER_THREAD,
        most_buffers=MOST_BUFFERS,
        object_size=object.__basicsize__,
        tuple_size=tuple.__basicsize__,
        bytes_size=bytes.__basicsize__ - 1,
    )
    return jit.load(source(name=""), lambda name: source(name=name))


def _builtin(function: int, pool: int) -> Callable[[bytes, tuple[np.ndarray, ...]], bool]:
    """The method table that it needs is never freed."""
    table = (ctypes.c_uint64 * 5).from_address(_allocate(5, 8))
    table[:3] = [ctypes.addressof(table) + 32, function, _FASTCALL]  # its name is the empty string
    make = ctypes.PYFUNCTYPE(ctypes.py_object, _WORD, ctypes.py_object, _WORD)
    return make(("PyCFunction_NewEx", ctypes.pythonapi))(table, struct.pack("P", pool), None)


def _check_object_layout() -> None:
    arrays = (np.empty(1),)
    found = ctypes.c_void_p.from_address(id(arrays) + tuple.__basicsize__).value
    data = ctypes.c_void_p.from_address(id(arrays[0]) + object.__basicsize__).value
    text = ctypes.string_at(id(b"text") + bytes.__basicsize__ - 1, 4)
    if (found, data, text) != (id(arrays[0]), arrays[0].ctypes.data, b"text"):
        raise RuntimeError("compiled kernels need a 64-bit CPython with its usual object layout")


def _address(function: Any) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0


class _Pool:
    """Its memory is never freed, since workers outlive the interpreter's objects."""

    def __init__(self) -> None:
        _check_object_layout()
        words = _FIELDS["sleepers"] + 2 * system.MOST_THREADS
        self._address = (_allocate(words + 16, 8) + 127) & -128
        self._fields = (ctypes.c_uint64 * words).from_address(self._address)
        self._fields[_FIELDS["yield"]] = system.yield_address()
        self._started = self.threads = 0
        for name, symbol in _PYTHON_API.items():
            self._fields[_FIELDS[name]] = _address(getattr(ctypes.pythonapi, symbol))
        self.launch = _builtin(_native(_LAUNCH), self._address)

    def resize(self, threads: int) -> None:
        """Workers beyond the number are no longer woken."""
        with suppress(RuntimeError):  # no more threads are to be had: go on with fewer
            while self._started < threads - 1:
                slot = _FIELDS["sleepers"] + 2 * self._started
                self._fields[slot + 1] = _new_lock()
                _acquire(self._fields[slot + 1], 1)
                serve = ctypes.CFUNCTYPE(None, _WORD, _WORD)(_native(_WORKER))
                arguments = self._address, self._address + 8 * slot
                threading.Thread(target=serve, args=arguments, name="oarlock", daemon=True).start()
                self._started += 1
        self._fields[_FIELDS["workers"]] = min(self._started, threads - 1)
        self.threads = threads


_WORD = ctypes.c_void_p
_allocate = ctypes.PYFUNCTYPE(_WORD, ctypes.c_size_t, ctypes.c_size_t)(
    ("PyMem_RawCalloc", ctypes.pythonapi)
)
_new_lock = ctypes.PYFUNCTYPE(_WORD)(("PyThread_allocate_lock", ctypes.pythonapi))
_acquire = ctypes.PYFUNCTYPE(ctypes.c_int, _WORD, ctypes.c_int)(
    ("PyThread_acquire_lock", ctypes.pythonapi)
)
_pool: _Pool | None = None
_changing = threading.Lock()


def _forget() -> None:
    global _pool, _changing
    _pool, _changing = None, threading.Lock()


system.after_fork(_forget)


def thread_count() -> int:
    settings.threads = settings.threads or system.thread_count()
    return settings.threads


def run(segment: bytes, arrays: tuple[np.ndarray, ...]) -> bool:
    """Do the jobs that `segment` describes on `arrays`. True if one of their checks failed."""
    global _pool
    if _pool is None or _pool.threads != settings.threads:
        with _changing:
            _pool = _pool or _Pool()
            _pool.resize(thread_count())
    return _pool.launch(segment, arrays)
