"""The dtypes' names, their limits, and those that only store and cast."""

import math
import pickle

import ml_dtypes
import numpy as np
import pytest

import paddle
from paddle.base.core import DataType, VarDesc

FLOAT8 = ["float8_e4m3fn", "float8_e5m2"]
SIZES = [4, 1 << 16]  # on both sides of where kernels are compiled


def test_constants():
    assert (paddle.e, paddle.pi, paddle.inf) == (math.e, math.pi, math.inf)
    assert math.isnan(paddle.nan)
    assert paddle.ones([2])[paddle.newaxis].shape == [1, 2]


def test_nicknames():
    names = ["short", "int", "long", "half", "float", "double", "cfloat", "cdouble"]
    made = [paddle.ones([1], getattr(paddle, name)).numpy().dtype for name in names]
    assert made == ["i2", "i4", "i8", "f2", "f4", "f8", "c8", "c16"]


@pytest.mark.parametrize("dtype", DataType.__members__.values(), ids=str)
def test_a_dtype_is_found_by_name_and_number(dtype):
    assert getattr(paddle.dtype, dtype.name) is paddle.dtype(int(dtype)) is dtype
    assert pickle.loads(pickle.dumps(dtype)) is dtype


def test_the_older_numbering():
    assert paddle.ones([1]).astype(VarDesc.VarType.BF16).dtype is paddle.bfloat16
    assert int(paddle.base.framework.convert_np_dtype_to_proto_type(np.float64)) == 6
    assert paddle.framework.convert_np_dtype_to_dtype_("uint16") is paddle.bfloat16


@pytest.mark.parametrize("dtype", [paddle.pstring, paddle.raw, "uint32", VarDesc.VarType.READER])
def test_what_no_tensor_holds(dtype):
    with pytest.raises(TypeError):
        paddle.ones([1]).astype(dtype)


@pytest.mark.parametrize(
    "name", [*FLOAT8, "float16", "bfloat16", "float32", "float64", "complex64"]
)
def test_finfo(name):
    got, want = paddle.finfo(name), ml_dtypes.finfo(np.dtype(getattr(ml_dtypes, name, name)))
    for field in ("min", "max", "eps", "smallest_normal", "tiny", "bits"):
        assert getattr(got, field) == float(getattr(want, field))
    assert got.dtype == want.dtype.name
    assert got.resolution == (1 if name in FLOAT8 else 10.0**-want.precision)
    assert paddle.finfo(type=name) == got


@pytest.mark.parametrize("name", ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint64"])
def test_iinfo(name):
    got, want = paddle.iinfo(getattr(paddle, name)), np.iinfo(name)
    assert (got.min, got.max, got.bits, got.dtype) == (want.min, want.max, want.bits, name)


def test_limits_print_and_refuse_other_kinds():
    assert repr(paddle.iinfo("int8")) == "paddle.iinfo(min=-128, max=127, bits=8, dtype=int8)"
    for limits, dtype in ((paddle.finfo, "int32"), (paddle.iinfo, "bool")):
        with pytest.raises(ValueError, match=dtype):
            limits(dtype)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", FLOAT8)
def test_casts_to_float8_round_and_saturate(name, size):
    x = paddle.to_tensor(np.resize(np.float32([0.3, -1e6, np.inf, np.nan]), size)).astype(name)
    most = paddle.finfo(name).max
    want = np.resize([0.3125, -most, most, np.nan], size)
    np.testing.assert_array_equal(x.astype("float32").numpy(), want)
    assert x.numpy().dtype == np.int8
    assert paddle.full([2], 1e9, name).tolist() == [most, most]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", [*FLOAT8, "uint16", "uint32", "uint64"])
def test_rare_dtypes_move_and_compute(name, size):
    dtype, array = getattr(paddle, name), np.resize(np.float32([1, 0, 0, 2]), (size // 2, 2))
    x = paddle.to_tensor(array).astype(dtype)
    cases = [
        (x + x, array * 2),
        (x.T.reshape([-1]), array.T.ravel()),
        (paddle.concat([x, paddle.zeros_like(x)]), np.concatenate([array, array * 0])),
        (x @ x[:2], array @ array[:2]),
        (x.max(0), array.max(0)),
        (paddle.where(x > 0, x, x + 1), np.maximum(array, 1)),
    ]
    for got, want in cases:
        assert got.dtype is dtype
        np.testing.assert_array_equal(got.astype("float32").numpy(), want)
