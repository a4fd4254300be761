"""Runs CUDA C on the host: g++ compiles the same source, and fibers stand in for a block's threads.

It refuses what a GPU would punish: accesses that are misaligned or out of bounds, barriers and
shuffles that some threads miss, signed overflow, and launches beyond CUDA's limits. The size of
shared memory is for NVRTC to check.
"""

import ctypes
import functools
import hashlib
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from numpy.lib.array_utils import byte_bounds

from oarlock.core import cache

HERE = Path(__file__).parent
MOST_PARAMETER_BYTES = 32764
_COMMON = ("-std=c++17", "-shared", "-fPIC", "-pipe", "-w", "-fno-exceptions", "-ffp-contract=off")
_CHECKED = (
    *("-O0", "-fno-strict-aliasing", "-nostdlib", "-fno-asynchronous-unwind-tables"),
    "-fno-threadsafe-statics",
    "-fsanitize=kernel-address,alignment,bounds,shift-exponent",
    "-fsanitize=signed-integer-overflow,integer-divide-by-zero",
    "--param=asan-instrumentation-with-call-threshold=0",
)
_lock = threading.RLock()
_functions = {}


class Violation(AssertionError):
    """A kernel or a launch that is wrong on a GPU."""


def available():
    return sys.platform == "linux" and shutil.which("g++") is not None


@functools.cache
def _folder():
    folder = cache.directory() / "shim"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return Path(tempfile.mkdtemp())
    return folder


def _path(text, flags):
    return _folder() / f"{hashlib.sha256(repr((text, flags)).encode()).hexdigest()[:40]}.so"


def _build(text, flags, paths):
    """One library, under each of these names."""
    with tempfile.TemporaryDirectory(dir=_folder()) as folder:
        made = Path(folder, "made.so")
        command = ["g++", *_COMMON, *flags, "-x", "c++", "-", "-o", str(made)]
        done = subprocess.run(command, input=text, capture_output=True, text=True)
        if done.returncode:
            raise Violation(f"g++ refuses the source:\n{done.stderr[:4000]}")
        for path in paths:
            os.link(made, Path(folder, "link"))
            os.replace(Path(folder, "link"), path)


@functools.cache
def _runtime():
    text, flags = (HERE / "runtime.cpp").read_text(), ("-O2", "-Wl,-Bsymbolic-functions")
    if not (path := _path(text, flags)).exists():
        _build(text, flags, [path])
    ctypes.CDLL("libm.so.6", ctypes.RTLD_GLOBAL)
    library = ctypes.CDLL(str(path), ctypes.RTLD_GLOBAL)
    library.shim_run.restype = ctypes.c_char_p
    return library


@functools.cache
def _header():
    return (HERE / "cuda.h").read_text()


def _signature(source, entry):
    """The most threads that a kernel allows, and the types of its parameters."""
    found = re.search(rf"(?:__launch_bounds__\((\d+)\)\s*)?\b{entry}\(([^)]*)\)", source)
    types = [re.sub(r"\w+$", "", part.strip()) for part in found[2].split(",") if part.strip()]
    return int(found[1] or 1024), types


def _with_starter(source, entry):
    words = ", ".join(f"({kind})w[{n}]" for n, kind in enumerate(_signature(source, entry)[1]))
    start = f'extern "C" SHIM_UNCHECKED void start_{entry}'
    return f"{source}\n{start}(const long long* w) {{ {entry}({words}); }}\n"


def prepare(kernels):
    """Compile those of the (source, entry) pairs that the cache lacks, in one unit."""
    with _lock:
        _runtime()
        texts = {pair: _with_starter(*pair) for pair in kernels if pair not in _functions}
        paths = {pair: _path(_header() + text, _CHECKED) for pair, text in texts.items()}
        if missing := [pair for pair, path in paths.items() if not path.exists()]:
            unit = _header() + "".join(texts[pair] for pair in missing)
            _build(unit, _CHECKED, [paths[pair] for pair in missing])
        for (source, entry), path in paths.items():
            function = getattr(ctypes.CDLL(str(path)), f"start_{entry}")
            _functions[source, entry] = function, *_signature(source, entry)


def launch(source, entry, grid, block, words, spans=None):
    """`words` are the addresses and then the arguments. `spans` are the (address, bytes) of the
    memory that the kernel may touch; without them, it may touch any."""
    prepare([(source, entry)])
    function, most_threads, types = _functions[source, entry]
    grid, block = ((*sizes, 1, 1)[:3] for sizes in (grid, block))
    limits = (2**31 - 1, 65535, 65535, 1024, 1024, 64)
    if not all(0 < size <= limit for size, limit in zip((*grid, *block), limits)):
        raise Violation(f"a grid of {grid} with blocks of {block}")
    if math.prod(block) > most_threads:
        raise Violation(f"blocks of {block} for a kernel of {most_threads} threads at most")
    if len(words) != len(types) or 8 * len(words) > MOST_PARAMETER_BYTES:
        raise Violation(f"{len(words)} arguments for {len(types)} parameters")
    if not all(-(2**63) <= word < 2**63 for word in words):
        raise Violation(f"an argument does not fit 64 bits: {words}")
    flat = [number for span in spans or () for number in span]
    with _lock:
        problem = _runtime().shim_run(
            function,
            (ctypes.c_uint * 6)(*grid, *block),
            (ctypes.c_int64 * len(words))(*words),
            (ctypes.c_size_t * len(flat))(*flat),
            -1 if spans is None else len(spans),
        )
    if problem:
        raise Violation(f"{entry}: {problem.decode()}")


def span_of(array):

    low, high = byte_bounds(array)
    return low, high - low


def run(call, arrays):
    """A `Call`, with a NumPy array for each of its buffers."""
    words = [*(array.ctypes.data for array in arrays), *call.arguments]
    launch(call.source, call.entry, call.grid, call.block, words, list(map(span_of, arrays)))
