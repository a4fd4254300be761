"""The processor that code is generated for."""

from __future__ import annotations

import functools

import llvmlite.binding as llvm


@functools.cache
def triple() -> str:
    return llvm.get_process_triple()


@functools.cache
def cpu_name() -> str:
    return llvm.get_host_cpu_name()


@functools.cache
def feature_flags() -> str:
    """As LLVM writes them: "+avx2,-avx512f,..."."""
    try:
        return llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot tell on this system, and goes by the name
        return ""


def cpu_features() -> list[str]:
    return [flag[1:] for flag in feature_flags().split(",") if flag.startswith("+")]


def is_x86() -> bool:
    return triple().startswith("x86_64")


def is_arm() -> bool:
    return triple().startswith(("aarch64", "arm64"))


@functools.cache
def vector_bytes() -> int:
    features = cpu_features()
    return 64 if "avx512f" in features else 32 if "avx" in features else 16


@functools.cache
def converts_float16() -> bool:
    """Whether there are instructions between float16 and float32."""
    return is_arm() or "f16c" in cpu_features()


def llvm_version() -> str:
    return ".".join(map(str, llvm.llvm_version_info))
