"""The product kernel's inner loops keep everything in registers, on processors other than ours too.

A spill costs a third of the speed and changes no result, so only the assembly shows it.
"""

import re

import pytest

from oarlock.core import dtypes
from oarlock.cpu import gemm, host, jit

SPILL = re.compile(r"vmov\w+\s+%[xyz]mm\d+, .*\(")


@pytest.mark.skipif(not host.is_x86(), reason="reads x86 assembly")
@pytest.mark.parametrize(
    ("name", "features", "vector_bytes"),
    [("znver3", "+avx2", 32), ("cascadelake", "+avx512f", 64), ("znver4", "+avx512f", 64)],
)
def test_inner_loops_store_nothing(monkeypatch, name, features, vector_bytes):
    monkeypatch.setattr(host, "cpu_name", lambda: name)
    monkeypatch.setattr(host, "feature_flags", lambda: features)
    monkeypatch.setattr(host, "vector_bytes", lambda: vector_bytes)
    machine = jit._new_machine()
    machine.emit_object = machine.emit_assembly
    monkeypatch.setattr(jit, "_machine", lambda: machine)

    assembly = jit._compile(gemm.generate(dtypes.float32, "product"))

    loops = [block for block in re.split(r"\n\.LBB|\n\tj", assembly) if "vfmadd" in block]
    assert loops
    assert not [spill for loop in loops for spill in SPILL.findall(loop)]
