"""The compiled elementary functions, against float64 or long double."""

import numpy as np
import pytest
from scipy import special

import paddle
from paths import path, values

REFERENCES = {
    "exp": np.exp,
    "expm1": np.expm1,
    "log": np.log,
    "log1p": np.log1p,
    "tanh": np.tanh,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "sqrt": np.sqrt,
    "erf": special.erf,
    "sin": np.sin,
    "cos": np.cos,
}
SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, 1.0, -1.0, 88.72283, 88.72284, -103.97, -87.34]


def check(name, x, wider):
    with path(compiled=True):
        got = getattr(paddle, name)(paddle.to_tensor(x)).numpy()
    with np.errstate(all="ignore"):
        exact = REFERENCES[name](x.astype(wider))
        want = exact.astype(x.dtype)
        ordinary = np.isfinite(want)
        ulp = np.spacing(np.minimum(np.abs(want), np.nextafter(np.finfo(x.dtype).max, 0)))
        errors = np.where(ordinary, np.abs(got - exact) / ulp, 0)
    np.testing.assert_array_equal(got[~ordinary], want[~ordinary])
    assert errors.max() <= 4, f"{errors.max()} ULP at {x[errors.argmax()]!r}"
    np.testing.assert_array_equal(np.signbit(got[exact == 0]), np.signbit(want[exact == 0]))


def floats(start, stop, step):
    return np.arange(start, stop, step, dtype=np.uint64).astype(np.uint32).view(np.float32)


@pytest.mark.parametrize("name", REFERENCES)
def test_float32_across_the_whole_range(name):
    near_zeros = (np.arange(1, 200_000) * (np.pi / 2)).astype("float32")
    edges = np.concatenate([floats(0, 64, 1), floats(0x7F7FFFC0, 0x7F800002, 1)])
    x = [floats(0, 2**32, 4099), np.float32(SPECIAL), edges, -edges, near_zeros]
    check(name, np.concatenate(x), np.float64)


@pytest.mark.slow
@pytest.mark.parametrize("name", REFERENCES)
def test_every_61st_float32(name):
    for start in range(0, 2**32, 2**28):
        check(name, floats(start, start + 2**28, 61), np.float64)


@pytest.mark.skipif(np.finfo(np.longdouble).nmant < 60, reason="needs a wider long double")
@pytest.mark.parametrize("name", ["exp", "expm1", "log", "log1p", "tanh", "sigmoid"])
def test_float64(name):
    rng = np.random.default_rng(0)
    anywhere = rng.integers(0, 2**64, 100_000, np.uint64).view(np.float64)
    x = [anywhere, rng.uniform(-750, 750, 50_000), rng.uniform(-2, 2, 50_000), SPECIAL, [5e-324]]
    check(name, np.concatenate(x), np.longdouble)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_conversions_are_exact(dtype):
    every = np.arange(2**16, dtype=np.uint16)
    halves = paddle.to_tensor(every.view(np.float16) if dtype == "float16" else every)
    singles = paddle.to_tensor(np.concatenate([floats(0, 2**32, 4096), floats(0, 2**32, 4099)]))
    for x, target in [(halves, "float32"), (singles, dtype)]:
        with path(compiled=True):
            got = values(x.cast(target))
        with path(compiled=False):
            want = values(x.cast(target))
        np.testing.assert_array_equal(got, want)
        np.testing.assert_array_equal(np.signbit(got[got == 0]), np.signbit(want[want == 0]))
