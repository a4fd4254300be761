"""A model that is damaged, mismatched or beyond the limits is refused when it is loaded."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from exported.samples import Builder, sample
from oarlock.core import dtypes
from oarlock.formats import model as formats
from oarlock.formats.model import Block
from paddle._exported import ModelError, load

GOOD = sample("attending")


@pytest.mark.parametrize(
    ("suffix", "content", "cause"),
    [
        ("json", b"", "has 0 bytes"),
        ("json", GOOD.program[:-9], "truncated"),
        ("json", b'{"a": 1}', "structure of a program"),
        ("json", GOOD.program.replace(b'"version":1', b'"version":99'), "version is 99"),
        ("json", GOOD.program.replace(b'"I":[{"%":', b'"I":[{"%":99', 1), "before any operator"),
        ("json", GOOD.program.replace(b'"N":"perm"', b'"N":"order"'), "transpose: lacks.*perm"),
        ("pdiparams", b"", "holds 0 tensors, and the program needs 15"),
        ("pdiparams", GOOD.parameters[:-1], "truncated"),
        ("pdiparams", GOOD.parameters + b"\0", "1 bytes after"),
        ("pdiparams", sample("decoder").parameters, r"needs float32\[4\]"),
        ("pdiparams", None, "No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_error_names_the_file_and_the_cause(tmp_path, suffix, content, cause):
    prefix = GOOD.write(tmp_path)
    path = tmp_path / f"model.{suffix}"
    path.unlink() if content is None else path.write_bytes(content)
    with pytest.raises(ModelError, match=rf"model\.{suffix}': .*{cause}"):
        load(f"{prefix}.json", f"{prefix}.pdiparams")


def test_unsupported_operators_are_listed_at_once():
    model = sample("branching")
    program = model.program.replace(b"1.conv2d", b"1.conv9d").replace(b"1.scale", b"1.grow")
    with pytest.raises(ModelError, match=r"unsupported operators: conv9d, grow$"):
        load(program, model.parameters)


def test_operators_that_do_not_fit_each_other():
    builder = Builder(-1, 3)
    weight = builder.parameter("weight", np.ones((4, 2), "float32"))
    product = builder.add("matmul", builder.x, weight, transpose_x=False, transpose_y=False)
    with pytest.raises(ModelError, match=r"matmul: .*\[4, 2\]"):
        load(*builder.files(product))


def test_a_value_cannot_leave_its_block():
    builder, block = Builder(1), Block()
    block.results = [builder.add("relu", builder.x, into=block)]
    builder.add("if", builder.x, blocks=[block, Block(results=[builder.x])])
    with pytest.raises(ModelError, match="not defined"):
        load(*builder.files(block.results[0]))


def nested(depth):
    builder = Builder(1)
    holds = builder.add("cast", builder.x, dtype=dtypes.bool_)
    inner = Block(results=[builder.x])
    for _ in range(depth):
        outer, other = Block(), Block()
        other.results = [builder.add("exp", builder.x, into=other)]
        outer.results = [builder.add("if", holds, blocks=[inner, other], into=outer)]
        inner = outer
    builder.model.operations += inner.operations
    return builder.files(inner.results[0])


def test_the_limit_of_nesting():
    compiled = load(*nested(formats.MAX_NESTING)).compile()
    assert [compiled(np.float32([x]))[0].item() for x in (5, 0)] == [5, 1]
    with pytest.raises(ModelError, match="nested more than"):
        load(*nested(formats.MAX_NESTING + 1))


def test_the_limit_of_axes():
    builder = Builder(*[1] * (formats.MAX_RANK + 1))
    with pytest.raises(ModelError, match="'x' has the shape"):
        load(*builder.files(builder.x))


def test_the_limit_of_size(tmp_path):
    with open(path := tmp_path / "model.json", "wb") as file:
        file.truncate(formats.MAX_PROGRAM_BYTES + 1)
    with pytest.raises(ModelError, match=f"to {formats.MAX_PROGRAM_BYTES:,}"):
        load(path)


@pytest.mark.skipif(sys.platform != "linux", reason="it caps the address space")
@pytest.mark.parametrize("count", [160, pytest.param(3000, marks=pytest.mark.slow)])
def test_mutations_under_a_memory_cap(count):
    line = [sys.executable, "-m", "exported.mutations", "0", str(count)]
    done = subprocess.run(
        line, cwd=Path(__file__).parents[1], capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stderr[-3000:]
    outcomes = json.loads(done.stdout)
    assert outcomes["refused"] > count / 4
    assert outcomes["ran"] > count / 20
