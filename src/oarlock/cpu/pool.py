"""The thread pool. Its workers are Python threads parked in a native loop, without the GIL.

A job is cut into chunks that threads claim: the caller from the front, workers from the back, so
that each tends to meet the memory that it touched last time. The caller never waits for a worker
that has claimed nothing. A worker spins briefly between jobs, then sleeps on a lock. A second
caller finds the pool busy, and does its own job alone.
"""

from __future__ import annotations

import ctypes
import functools
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from oarlock.core import system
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
    "sleepers": 64,  # for each worker: whether it sleeps, and the lock that it sleeps on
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

# It takes a tuple of NumPy arrays, and reads their addresses out of the objects.
_LAUNCH = """
define i32 @{name}(ptr %pool, ptr %record, ptr %arrays) nounwind {{
entry:
  {fields}
  %table = alloca ptr, i32 {most_buffers}
  %length_at = getelementptr i8, ptr %arrays, i64 {object_size}
  %length = load i64, ptr %length_at
  %objects = getelementptr i8, ptr %arrays, i64 {tuple_size}
  br label %fill
fill:
  %slot = phi i64 [0, %entry], [%next_slot, %fill]
  %object_at = getelementptr ptr, ptr %objects, i64 %slot
  %object = load ptr, ptr %object_at
  %data_at = getelementptr i8, ptr %object, i64 {object_size}
  %data = load ptr, ptr %data_at
  %entry_at = getelementptr ptr, ptr %table, i64 %slot
  store ptr %data, ptr %entry_at
  %next_slot = add i64 %slot, 1
  %filling = icmp ult i64 %next_slot, %length
  br i1 %filling, label %fill, label %decide
decide:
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
MOST_BUFFERS = 1024


def _native(template: str, prototype: Any) -> Any:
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
    )
    return prototype(jit.load(source(name=""), lambda name: source(name=name)))


def _check_object_layout() -> None:
    arrays = (np.empty(1),)
    found = ctypes.c_void_p.from_address(id(arrays) + tuple.__basicsize__).value
    data = ctypes.c_void_p.from_address(id(arrays[0]) + object.__basicsize__).value
    if (found, data) != (id(arrays[0]), arrays[0].ctypes.data):
        raise RuntimeError("compiled kernels need a 64-bit CPython with its usual object layout")


def _address(function: Any) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def _start() -> Callable[[int, int], int]:
    """A new pool. Its memory is never freed, since workers outlive the interpreter's objects."""
    _check_object_layout()
    word, api, workers = ctypes.c_void_p, ctypes.pythonapi, system.thread_count() - 1
    allocate = ctypes.PYFUNCTYPE(word, ctypes.c_size_t, ctypes.c_size_t)(("PyMem_RawCalloc", api))
    new_lock = ctypes.PYFUNCTYPE(word)(("PyThread_allocate_lock", api))
    acquire = ctypes.PYFUNCTYPE(ctypes.c_int, word, ctypes.c_int)(("PyThread_acquire_lock", api))
    words = _FIELDS["sleepers"] + 2 * workers
    pool = (allocate(words + 16, 8) + 127) & -128
    fields = (ctypes.c_uint64 * words).from_address(pool)
    fields[_FIELDS["acquire"]] = _address(acquire)
    fields[_FIELDS["release"]] = _address(api.PyThread_release_lock)
    fields[_FIELDS["yield"]] = system.yield_address()
    serve = _native(_WORKER, ctypes.CFUNCTYPE(None, word, word)) if workers else None
    with suppress(RuntimeError):  # no more threads are to be had: go on with fewer
        for slot in range(_FIELDS["sleepers"], words, 2):
            fields[slot + 1] = new_lock()
            acquire(fields[slot + 1], 1)
            arguments = pool, pool + 8 * slot
            threading.Thread(target=serve, args=arguments, name="oarlock", daemon=True).start()
            fields[_FIELDS["workers"]] += 1
    launch = _native(_LAUNCH, ctypes.CFUNCTYPE(ctypes.c_int, word, word, word))
    return functools.partial(launch, pool)


_launch: Callable[[int, int], int] | None = None
_starting = threading.Lock()


def _forget() -> None:
    global _launch, _starting
    _launch, _starting = None, threading.Lock()


system.after_fork(_forget)


def run(job: int, arrays: tuple[np.ndarray, ...]) -> bool:
    """Do the job at this address on `arrays`. True if one of its checks failed."""
    global _launch
    if _launch is None:
        with _starting:
            _launch = _launch or _start()
    return bool(_launch(job, id(arrays)))
