"""The machine's float32 peak: a loop of independent multiply-adds, on every thread at once."""

import ctypes
import time
from concurrent.futures import ThreadPoolExecutor

import llvmlite.binding as llvm
import numpy as np

_ITERATIONS = 10_000_000
_TRIES = 8


def _source(lanes: int, chains: int) -> str:
    """Each chain starts from its own memory and ends there, so none can be folded away."""
    vector = f"<{lanes} x float>"
    fma = f"{vector} @llvm.fmuladd.v{lanes}f32"

    def each(line: str) -> str:
        return "\n".join(line.replace("#", str(chain)) for chain in range(chains))

    return f"""
        declare {fma}({vector}, {vector}, {vector})
        define void @spin(ptr %memory, i64 %count) "min-legal-vector-width"="{32 * lanes}" {{
        entry:
            {each(f"%at# = getelementptr {vector}, ptr %memory, i64 #")}
            {each(f"%first# = load {vector}, ptr %at#, align 4")}
            br label %loop
        loop:
            %index = phi i64 [0, %entry], [%next, %loop]
            {each(f"%old# = phi {vector} [%first#, %entry], [%new#, %loop]")}
            {each(f"%new# = call {fma}({vector} %old#, {vector} %first0, {vector} %first0)")}
            %next = add i64 %index, 1
            %more = icmp slt i64 %next, %count
            br i1 %more, label %loop, label %done
        done:
            {each(f"store {vector} %new#, ptr %at#, align 4")}
            ret void
        }}"""


def fma_peak(threads: int) -> float:
    """Floating-point operations a second, at the best of a few tries."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, features = llvm.get_process_triple(), llvm.get_host_cpu_features()
    lanes = 16 if features.get("avx512f") else 8 if features.get("avx") else 4
    chains = 12 if triple.startswith("x86") and lanes < 16 else 24  # of 16 or 32 registers
    machine = llvm.Target.from_triple(triple).create_target_machine(
        cpu=llvm.get_host_cpu_name(), features=features.flatten(), jit=True
    )
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(_source(lanes, chains)), machine)
    engine.finalize_object()
    signature = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64)
    spin = signature(engine.get_function_address("spin"))
    memory = np.full((threads, chains, lanes), 0.5, np.float32)

    times = []
    with ThreadPoolExecutor(threads) as pool:
        for _ in range(_TRIES):
            started = time.perf_counter()
            list(pool.map(lambda part: spin(part.ctypes.data, _ITERATIONS), memory))
            times.append(time.perf_counter() - started)
    return 2 * memory.size * _ITERATIONS / min(times)
