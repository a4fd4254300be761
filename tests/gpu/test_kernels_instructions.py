"""Every instruction in CUDA C against NumPy, on special values, and every cast."""

import itertools
import operator
from unittest import mock

import numpy as np
import pytest

import paddle
from gpu.kernels import compare, kinds, on_numpy, own_kernels, sample, slow
from oarlock.core import dtypes
from oarlock.cuda import forms, instructions
from oarlock.kernels.expr import INSTRUCTIONS

DTYPES = ["bool", "uint8", "int8", "int16", "int32", "int64"]
DTYPES += ["float16", "bfloat16", "float32", "float64"]
COMMON = "add multiply maximum minimum equal not_equal less_than less_equal greater_than"
COMMON += " greater_equal subtract floor_divide remainder pow"


def named(names):
    return [getattr(paddle, name) for name in names.split()]


def check_all(dtype, unary, binary, x, y, **tolerances):
    """Returns the instructions for this dtype that did not come up."""

    def every(x, y):
        return [f(x) for f in unary] + [f(x, y) for f in binary]

    forms.generate.cache_clear()
    with mock.patch.object(instructions, "apply", side_effect=instructions.apply) as spy:
        compare(every, x, y, **tolerances)
    wanted = {op for op, (types, _) in INSTRUCTIONS.items() if dtypes.convert(dtype) in types}
    return wanted - {call.args[0] for call in spy.call_args_list}


@pytest.mark.parametrize("dtype", ["float32", slow("float64")])
def test_float_instructions(dtype):
    info = np.finfo(dtype)
    edges = [0, 0.1, 0.5, 1, 1.5, 2, 3, 10, 77.7, info.max, info.tiny, np.inf, np.nan]
    x, y = np.reshape(np.meshgrid(*[np.array([*edges, *np.negative(edges)], dtype)] * 2), (2, -1))
    unary = named("abs neg floor ceil trunc round sqrt exp expm1 log log2 log10 log1p erf")
    unary += named("sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh")
    unary += named("erfinv lgamma digamma i0 i0e i1 i1e")
    unary += [lambda x: x.polygamma(1), lambda x: paddle.frexp(x)[1]]
    binary = named(f"{COMMON} divide copysign nextafter hypot atan2")
    binary += [lambda x, y: paddle.ldexp(x, y.trunc())]
    missed = check_all(dtype, unary, binary, x, y, rtol=32 * info.eps, atol=info.tiny)
    assert missed <= {"fma"}


@pytest.mark.parametrize("dtype", ["int8", *map(slow, ["uint8", "int16", "int32", "int64"])])
def test_integer_instructions(dtype):
    info = np.iinfo(dtype)
    edges = np.array([info.min, info.max, 0, 1, 2, 7, 12, 31, 64, -1, -2, -7]).astype(dtype)
    x, y = np.array([(a, b) for a, b in itertools.product(edges, edges) if b], dtype).T.copy()
    binary = named(COMMON)[:-1] + named("gcd bitwise_and bitwise_or bitwise_xor")
    binary += [
        *(operator.lshift, operator.rshift, lambda x, y: x ** (y & info.max)),
        lambda x, y: paddle.bitwise_right_shift(x, y, is_arithmetic=False),
    ]
    missed = check_all(dtype, named("abs neg bitwise_not"), binary, x, y)
    assert missed <= {"philox", *["shift_in_signs"] * (dtype == "uint8")}


@pytest.mark.slow
def test_bool_instructions():
    x, y = np.array(list(itertools.product([False, True], repeat=2))).T.copy()
    binary = named(COMMON)[:10] + named("logical_and logical_or logical_xor")
    assert not check_all("bool", named("abs logical_not"), binary, x, y)


@pytest.mark.parametrize("source", [d if d == "float32" else slow(d) for d in DTYPES])
def test_casts(source):
    compare(lambda x: [x.cast(target) for target in DTYPES], sample(500, source))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_conversions_are_exact(dtype):
    every = np.arange(2**16, dtype=np.uint16)
    compare(lambda x: x.cast("float32"), every.view(np.float16) if dtype == "float16" else every)
    bits = np.concatenate([np.arange(0, 2**32, step) for step in (2**15, 2**12 * 33, 65_537)])
    compare(lambda x: x.cast(dtype), bits.astype(np.uint32).view(np.float32))


@pytest.mark.parametrize(
    "draw, tolerance",
    [
        (lambda: paddle.rand([3, 7000]), 0),
        slow(lambda: paddle.randn([999], "float64"), 1e-12),
        slow(lambda: paddle.randint(-5, 1000, [999]), 0),
        slow(lambda: paddle.nn.functional.dropout(paddle.ones([999]), 0.5), 0),
    ],
)
def test_random_numbers_are_those_of_the_cpu(draw, tolerance):
    with on_numpy():
        paddle.seed(5)
        want = [draw().numpy() for _ in range(2)]
    with own_kernels() as calls:
        paddle.seed(5)
        got = [draw().numpy() for _ in range(2)]
    np.testing.assert_allclose(got, want, 0, tolerance, strict=True)
    assert "map" in kinds(calls)
