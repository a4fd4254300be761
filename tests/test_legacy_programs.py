"""Paddle 2's protobuf programs: one that 2.6.2 wrote, and damaged ones."""

import random
import struct
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import paddle
from oarlock.formats import legacy
from oarlock.formats.files import FormatError
from oarlock.formats.legacy.table import RULES
from oarlock.formats.model import MAX_NESTING, check
from paddle._exported import ModelError, load
from paddle._exported.registry import find

PREFIX = Path(__file__).with_name("files") / "paddle2" / "tiny"
PROGRAM = PREFIX.with_suffix(".pdmodel").read_bytes()
WEIGHTS = PREFIX.with_suffix(".pdiparams").read_bytes()
BOOL, INT32, FLOAT32 = 0, 2, 5


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, *values):
    def one(value):
        if isinstance(value, int):
            return varint(number << 3) + varint(value)
        if isinstance(value, float):
            return varint(number << 3 | 5) + struct.pack("<f", value)
        data = value.encode() if isinstance(value, str) else value
        return varint(number << 3 | 2) + varint(len(data)) + data

    return b"".join(map(one, values))


def variable(name, shape=(-1, 3), dtype=FLOAT32, persistable=False):
    kind = field(1, 7) + field(3, field(1, field(1, dtype) + field(2, *shape)))
    return field(3, field(1, name) + field(2, kind) + field(3, persistable))


def attribute(name, value):
    kind, number = {int: (0, 3), float: (1, 4), str: (2, 5), list: (3, 6), bool: (6, 10)}[
        type(value)
    ]
    values = value if isinstance(value, list) else [value]
    return field(4, field(1, name) + field(2, kind) + field(number, *values))


def op(kind, inputs="X=x", outputs="Out=y", **attributes):
    def slots(number, text):
        pairs = (pair.split("=") for pair in text.split())
        return field(number, *(field(1, slot) + field(2, *x.split(",")) for slot, x in pairs))

    named = b"".join(attribute(*pair) for pair in attributes.items())
    return field(4, slots(1, inputs) + slots(2, outputs) + field(3, kind) + named)


def program(*parts, blocks=()):
    """From the input x to the output y."""
    first = variable("x") + variable("y") + op("feed", "", "Out=x", col=0) + b"".join(parts)
    bodies = [first + op("fetch", "X=y", "", col=0), *blocks]
    return b"".join(field(1, field(1, index) + body) for index, body in enumerate(bodies))


def branch(block):
    return op("conditional_block", "Cond=c", sub_block=block, is_scalar_condition=True)


TRUE = variable("c", [1], BOOL) + op("fill_constant", "", "Out=c", shape=[1], dtype=BOOL, value=1.0)


def nested(depth):
    blocks = [*map(branch, range(2, depth + 1)), op("exp")]
    return program(TRUE, op("assign"), branch(1), blocks=blocks)


@pytest.mark.parametrize("shape", [(1, 2, 3, 4), (3, 2, 5, 2)])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_program_with_a_branch_and_a_loop(shape, sign):
    x = sign * np.random.default_rng(0).random(shape, "float32")
    y = x.mean((2, 3)) @ np.array([[1, 2], [-1, 0.5]]).T
    expected = (np.tanh(y) if sign > 0 else y * 2) + np.arange(3)[:, None, None]
    (compiled,) = load(PROGRAM, WEIGHTS).compile()(x)
    np.testing.assert_allclose(compiled, expected, rtol=1e-5, atol=1e-6)
    eager = paddle.jit.load(str(PREFIX))(paddle.to_tensor(x))
    np.testing.assert_allclose(eager.numpy(), expected, rtol=1e-5, atol=1e-6)


def test_every_translation_can_be_run():
    assert [rule.name for rule in RULES.values() if not find(rule.name)] == []


def test_variables_are_written_in_place_and_copied_by_value():
    doubling = op("scale", "X=x", "Out=x", scale=2.0)
    data = program(op("assign"), doubling, op("elementwise_add", "X=x Y=y"))
    assert load(data).compile()(np.ones((1, 3), "float32"))[0].tolist() == [[3, 3, 3]]


def test_sizes_stay_vectors_as_releases_before_2_5_declare():
    data = program(
        variable("shape", [2], INT32) + variable("n", [1], INT32) + variable("pair", [2], INT32),
        op("shape", "Input=x", "Out=shape"),
        op("slice", "Input=shape", "Out=n", axes=[0], starts=[0], ends=[1], decrease_axis=[0]),
        op("concat", "X=n,n", "Out=pair", axis=0),
        op("fill_constant", "ShapeTensor=pair", dtype=FLOAT32, str_value="7"),
    )
    assert load(data).compile()(np.ones((2, 3), "float32"))[0].tolist() == [[7, 7], [7, 7]]


@pytest.mark.parametrize("mode", ["constant", "reflect", "edge"])
def test_pad2d_for_which_2_6_has_no_kernel(mode):
    lifted = op("unsqueeze2", axes=[0, 1])
    data = program(lifted, op("pad2d", "X=y", paddings=[1, 0, 0, 2], mode=mode))
    x = np.arange(6, dtype="float32").reshape(2, 3)
    assert load(data).compile()(x)[0][0, 0].tolist() == np.pad(x, [(1, 0), (0, 2)], mode).tolist()


def test_causal_softmax_for_which_2_6_has_no_kernel():
    data = program(op("fused_softmax_mask_upper_triangle"))
    (y,) = load(data).compile()(np.ones((3, 3), "float32"))
    np.testing.assert_allclose(y, np.tri(3) / [[1], [2], [3]], rtol=1e-6)


def test_assertions_and_printing_take_effect(capfd):
    shown = op("print", "In=x", first_n=-1, message="seen", summarize=3, print_phase="BOTH")
    flag = variable("c", [], BOOL) + op("is_empty", outputs="Out=c")
    run = load(program(shown, flag, op("assert", "Cond=c", ""))).compile()
    assert run(np.ones((0, 3), "float32"))[0].shape == (0, 3)
    assert "seen" in "".join(capfd.readouterr())
    with pytest.raises(ValueError, match="assertion"):
        run(np.ones((1, 3), "float32"))


def test_unsupported_operators_are_listed_at_once():
    data = program(op("sequence_pool"), TRUE, branch(1), op("hardswish"), blocks=[op("warpctc")])
    with pytest.raises(
        ModelError, match=r"unsupported operators: hardswish.*sequence_pool.*warpctc"
    ):
        load(data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (PROGRAM[:500], "cut short"),
        (b"\x80\x04pickled", "cut short|protobuf"),
        (field(4, field(1, 0)), "no blocks"),
        (field(1, field(1, 1)), "not numbered in order"),
        (program(op("relu", "X=y")), "relu .* reads 'y', which nothing has written"),
        (program(op("relu", "X=z")), "'z' is not declared"),
        (program(op("relu", "")), "relu is not valid: it lacks X"),
        (program(op("relu", outputs="")), "relu is not valid: it lacks Out"),
        (program(op("relu", "X=x,x")), "X must be one variable, got 2"),
        (program(op("relu", "X=x Bias=x")), r"inputs \['Bias'\] are not supported"),
        (program(op("relu6", threshold=3.0)), "only threshold=6 is supported, got 3.0"),
        (program(op("cast", out_dtype=99)), "99 is not the number of a dtype"),
        (program(op("transpose2", axis=[0, 1, 2])), "transpose"),
        (program(variable("w", [1] * 33), op("relu")), "33 axes"),
        (program(op("relu"), op("fetch", "X=x", "", col=0)), "column 0 is taken"),
        (program(TRUE, branch(0)), "block 0 does not exist, or belongs to another"),
        (program(TRUE, branch(1), branch(1), blocks=[op("exp")]), "block 1 does not exist, or"),
        (nested(MAX_NESTING + 1), "nested more than 32 deep"),
        (nested(1500), "nested more than 32 deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_program_is_refused_with_its_file_and_the_cause(tmp_path, data, cause):
    (path := tmp_path / "bad.pdmodel").write_bytes(data)
    with pytest.raises(ModelError, match=f"bad.pdmodel.*({cause})"):
        load(path)


def test_blocks_nest_up_to_the_limit():
    (y,) = load(nested(MAX_NESTING)).compile()(np.zeros((1, 3), "float32"))
    assert y.tolist() == [[1, 1, 1]]


@pytest.mark.parametrize(
    ("data", "weights"),
    [
        (varint(1 << 3 | 2) + varint(2**62), None),
        (program(variable("w", [2**20, 2**20], persistable=True), op("relu", "X=w")), WEIGHTS),
    ],
    ids=["length", "shape"],
)
def test_claimed_sizes_allocate_nothing(data, weights):
    tracemalloc.start()
    try:
        with pytest.raises(ModelError):
            load(data, weights)
        assert tracemalloc.get_traced_memory()[1] < 2**22
    finally:
        tracemalloc.stop()


def mutated(seed):
    dice, data = random.Random(seed), bytearray(PROGRAM)
    for _ in range(dice.choice([1, 1, 2, 5])):
        at, other, length = dice.randrange(len(data)), dice.randrange(len(data)), dice.randint(1, 9)
        if dice.random() < 0.8:
            data[at] = dice.choice([0, 1, 2, 127, 255, data[at] ^ 1, dice.randrange(256)])
        else:
            data[at : at + length] = data[other : other + dice.choice([0, length, length])]
    return bytes(data)


@pytest.mark.parametrize("count", [120, pytest.param(10_000, marks=pytest.mark.slow)])
def test_mutations_raise_only_the_loaders_errors(count):
    refused = 0
    for data in map(mutated, range(count)):
        try:
            check(legacy.read(data))
            load(data, WEIGHTS)
        except (FormatError, ModelError):
            refused += 1
    assert 0.2 * count < refused < count
