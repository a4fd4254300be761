from cupy.cuda import driver, runtime
from cupy.cuda.driver import Module
from cupy.cuda.memory import MemoryPointer, UnownedMemory, alloc, alloc_pinned_memory
from cupy.cuda.stream import Event, Stream, get_current_stream, get_elapsed_time

__all__ = [
    "Event",
    "MemoryPointer",
    "Module",
    "Stream",
    "UnownedMemory",
    "alloc",
    "alloc_pinned_memory",
    "driver",
    "get_current_stream",
    "get_elapsed_time",
    "runtime",
]
