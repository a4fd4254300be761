"""A stand-in for CuPy, on the host's memory. It has only what Oarlock calls, and is as strict."""

from cupy import cuda
from cupy._array import from_dlpack, ndarray
from cupy.cuda.memory import get_default_memory_pool

__version__ = "14 (stand-in)"
__all__ = ["cuda", "from_dlpack", "get_default_memory_pool", "ndarray"]
