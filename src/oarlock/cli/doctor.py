"""`oarlock doctor`: the facts that a bug report or a slow run calls for."""

import importlib.util
import os
import platform
import sys
import textwrap
from pathlib import Path

import oarlock
from oarlock.cli.location import paddle_parent
from oarlock.core import cache, system

_LIBRARIES = ("numpy", "llvmlite", "ml_dtypes", "scipy")
_LABEL_WIDTH = 15


def report() -> str:
    """Versions, the CPU, threads, GPUs, the kernel cache and which `paddle` an import gives."""
    # Imported here so that `oarlock run` does not wait for LLVM.
    from oarlock.cpu import host

    features = textwrap.wrap(" ".join(host.cpu_features()), 80, break_on_hyphens=False)
    indent = "\n" + " " * _LABEL_WIDTH
    facts = {
        "oarlock": oarlock.__version__,
        "python": f"{platform.python_version()} ({sys.executable})",
        "system": platform.platform(),
        **{name: _version(name) for name in _LIBRARIES},
        "llvm": host.llvm_version(),
        "cpu": f"{host.cpu_name()}, {8 * host.vector_bytes()}-bit vectors",
        "cpu features": indent.join(features),
        "threads": system.thread_count(),
        "gpus": indent.join(_describe_gpus()),
        "kernel cache": _describe_cache(cache.directory()),
        "import paddle": indent.join(_describe_paddle()),
    }
    return "\n".join(f"{label:<{_LABEL_WIDTH}}{fact}" for label, fact in facts.items())


def _version(distribution: str) -> str:
    from importlib import metadata

    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "not installed"


def _describe_gpus() -> list[str]:
    from oarlock.cuda import gpu, nvrtc

    count, reason = gpu.survey()
    if not count:
        return [f"none: {reason}"]
    found = list(map(gpu.gpu, range(count)))
    return [
        f"{one} is {one.properties['name'].decode()}, {one.architecture}, "
        f"{one.properties['totalGlobalMem'] / 2**30:.1f} GiB"
        for one in found
    ] + [f"CuPy {found[0].cupy.__version__}, NVRTC {'.'.join(map(str, nvrtc.version()))}"]


def _describe_cache(folder: Path) -> str:
    nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        return f"{folder} (not writable: every process compiles its own kernels)"
    try:
        sizes = [path.stat().st_size for path in folder.rglob("*") if path.is_file()]
    except OSError as error:
        return f"{folder} (cannot be listed: {error.strerror})"
    return f"{folder} ({len(sizes)} files, {sum(sizes) / 1e6:.1f} MB)"


def _describe_paddle() -> list[str]:
    advice = "Use `oarlock run SCRIPT` to run a program on Oarlock."
    spec = importlib.util.find_spec("paddle")
    if spec is None or spec.origin is None:
        return [f"finds nothing, since {paddle_parent()} is not on the import path", advice]
    package = Path(spec.origin).parent
    if package.samefile(paddle_parent() / "paddle"):
        return [f"gives Oarlock ({package})"]
    if any(package.glob("base/libpaddle*")):
        return [f"gives PaddlePaddle ({package})", advice]
    return [f"gives another package ({spec.origin})", advice]
