"""From LLVM IR to a function in this process, by way of the cache."""

from __future__ import annotations

import functools
import hashlib
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm

from oarlock.core import system
from oarlock.cpu import host
from oarlock.kernels.compiling import cached

_lock = threading.RLock()
system.hold_during_fork(_lock)
_loaded: dict[str, int] = {}


def _new_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(host.triple()).create_target_machine(
        cpu=host.cpu_name(), features=host.feature_flags(), opt=2, jit=True
    )


_machine = functools.cache(_new_machine)


@functools.cache
def _engine() -> Any:
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _new_machine())
    engine.close = lambda: None  # workers may still be in its code when the interpreter exits
    return engine


@functools.cache
def _fingerprint() -> Any:
    """A hash of all that an object depends on, beside its own description."""
    facts = host.llvm_version(), host.triple(), host.cpu_name(), host.feature_flags()
    digest = hashlib.sha256(repr((facts, host.vector_bytes())).encode())
    package = Path(__file__).parents[1]
    for source in sorted([*package.glob("cpu/*.py"), *package.glob("kernels/*.py")]):
        digest.update(source.read_bytes())
    return digest


def _compile(source: str) -> bytes:
    module = llvm.parse_assembly(source)
    module.triple, module.data_layout = host.triple(), str(_machine().target_data)
    module.verify()
    tuning = llvm.create_pipeline_tuning_options(speed_level=1)
    tuning.loop_unrolling = tuning.loop_vectorization = tuning.slp_vectorization = False
    builder = llvm.create_pass_builder(_machine(), tuning)
    passes = builder.getModulePassManager()
    passes.run(module, builder)
    code = _machine().emit_object(module)
    for resource in (passes, builder, tuning, module):
        resource.close()
    return code


def load(description: str, generate: Callable[[str], str]) -> int:
    """The address of the function that `generate(name)` defines.

    Equal descriptions must mean equal code; `generate` runs only if the cache lacks it.
    """
    with _lock:
        digest = _fingerprint().copy()
        digest.update(description.encode())
        key = digest.hexdigest()[:40]
        if key not in _loaded:
            name = f"oarlock_{key}"
            code = cached(key, lambda: _compile(generate(name)))
            _engine().add_object_file(llvm.ObjectFileRef.from_data(code))
            _engine().finalize_object()
            _loaded[key] = _engine().get_function_address(name)
        return _loaded[key]
