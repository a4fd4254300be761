import operator

import numpy as np
import pytest

import paddle

# The products' dtypes in PaddlePaddle 3.3.1: beside a vector, a 0-d tensor, and True, 2, 2.5, 1j.
TABLE = """
b1  b1 -- -- -- -- -- c4  b1 i4 i8 bf f4 f8 c4  b1 i8 f4 c4
i4  -- i4 -- -- -- -- c4  i4 i4 i4 bf f4 f8 c4  i4 i4 f4 c4
i8  -- -- i8 -- -- -- c4  i8 i8 i8 bf f4 f8 c4  i8 i8 f4 c4
bf  -- -- -- bf f4 f8 c4  bf bf bf bf bf bf c4  bf bf bf c4
f4  -- -- -- f4 f4 f8 c4  f4 f4 f4 f4 f4 f4 c4  f4 f4 f4 c4
f8  -- -- -- f8 f8 f8 c8  f8 f8 f8 f8 f8 f8 c8  f8 f8 f8 c8
c4  c4 c4 c4 c4 c4 c8 c4  c4 c4 c4 c4 c4 c8 c4  c4 c4 c4 c4
"""
NAMES = {"b1": "bool", "i4": "int32", "i8": "int64", "bf": "bfloat16", "f4": "float32"}
NAMES |= {"f8": "float64", "c4": "complex64", "c8": "complex128"}


@pytest.mark.parametrize("line", TABLE.strip().splitlines())
def test_result_dtypes(line):
    own, *results = map(NAMES.get, line.split())
    x = paddle.ones([2], own)
    others = [paddle.ones(shape, dtype) for shape in ([2], []) for dtype in [*NAMES.values()][:7]]
    for other, want in zip([*others, True, 2, 2.5, 1j], results, strict=True):
        if want is None:
            with pytest.raises(TypeError, match="cannot mix"):
                x * other
        else:
            assert (x * other).dtype == (other * x).dtype == getattr(paddle, want)


@pytest.mark.parametrize(
    "name",
    [
        "add",
        "sub",
        "mul",
        "truediv",
        "floordiv",
        "mod",
        "pow",
        "lt",
        "and_",
        "xor",
        "lshift",
        "rshift",
    ],
)
def test_operators_with_numbers_and_arrays(name):
    function, a = getattr(operator, name), np.array([1, 2, 5])
    x = paddle.to_tensor(a)
    for other in (3, np.int64(3), a[::-1]):
        np.testing.assert_allclose(function(x, other).numpy(), function(a, other), 1e-6)
        np.testing.assert_allclose(function(other, x).numpy(), function(other, a), 1e-6)
    for other in ("a", None, [1]):
        with pytest.raises(TypeError):
            function(x[:1], other)


def test_dtypes_of_integer_operands():
    x = paddle.to_tensor([1, 2, 3], "int32")
    assert x.exp().dtype == x.std().dtype == (x**2.0).dtype == paddle.float32
    assert x.pow(2.0).dtype == x.mean().dtype == paddle.int32
    assert (x < 2**40).all()
