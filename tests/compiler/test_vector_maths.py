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
    "erf": lambda x: special.erf(x.astype("float64")),
    "sin": np.sin,
    "cos": np.cos,
    **{name: getattr(np, name) for name in ["log2", "log10", "tan", "sinh", "cosh"]},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ["sin", "cos", "tan"]},
    **{f"a{name}h": getattr(np, f"arc{name}h") for name in ["sin", "cos", "tan"]},
}
FLOAT64 = [name for name in REFERENCES if name != "sqrt"]
REFERENCES |= {
    "erfinv": lambda x: np.copysign(special.erfinv(x), x),
    "lgamma": lambda x: special.gammaln(np.where(np.isinf(x), 0, x)),
    "digamma": special.psi,
    "trigamma": lambda x: np.where(x > 0, special.zeta(2, abs(x)), reflected_trigamma(x)),
    "i0": lambda x: special.i0(x.clip(-200, 200)),
    "i1": lambda x: np.copysign(special.i1(x.clip(-200, 200)), x),
    "i0e": special.i0e,
    "i1e": lambda x: np.copysign(special.i1e(x), x),
}
SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, 1.0, -1.0, 88.72283, 88.72284, -103.97, -87.34]


WIDER = {"float32": np.float64, "float64": np.longdouble}
needs_long_double = pytest.mark.skipif(
    np.finfo(np.longdouble).nmant < 60, reason="needs a wider long double"
)
both_widths = pytest.mark.parametrize(
    "dtype", ["float32", pytest.param("float64", marks=needs_long_double)]
)


def reflected_trigamma(x):
    return (np.pi / np.sin(np.pi * (x - np.rint(x)))) ** 2 - special.zeta(2, 1 + abs(x))


def compiled(function, *arrays):
    with path(compiled=True):
        return function(*map(paddle.to_tensor, arrays)).numpy()


def check(name, x):
    function = (lambda x: x.polygamma(1)) if name == "trigamma" else getattr(paddle, name)
    check_ulps(function, REFERENCES[name], x)


def check_ulps(function, reference, x, *others):
    got = compiled(function, x, *others)
    with np.errstate(all="ignore"):
        exact = reference(*(array.astype(WIDER[x.dtype.name]) for array in (x, *others)))
        want = exact.astype(x.dtype)
        ordinary = np.isfinite(want)
        ulp = np.spacing(np.minimum(np.abs(want), np.nextafter(np.finfo(x.dtype).max, 0)))
        errors = np.where(ordinary, np.abs(got - exact) / ulp, 0)
    np.testing.assert_array_equal(got[~ordinary], want[~ordinary])
    worst = [array[errors.argmax()] for array in (x, *others)]
    assert errors.max() <= 4, f"{errors.max()} ULP at {worst}"
    np.testing.assert_array_equal(np.signbit(got[exact == 0]), np.signbit(want[exact == 0]))


def floats(start, stop, step):
    return np.arange(start, stop, step, dtype=np.uint64).astype(np.uint32).view(np.float32)


@pytest.mark.parametrize("name", REFERENCES)
def test_float32_across_the_whole_range(name):
    near_zeros = (np.arange(1, 200_000) * (np.pi / 2)).astype("float32")
    edges = np.concatenate([floats(0, 64, 1), floats(0x7F7FFFC0, 0x7F800002, 1)])
    x = [floats(0, 2**32, 4099), np.float32(SPECIAL), edges, -edges, near_zeros]
    check(name, np.concatenate(x))


@pytest.mark.slow
@pytest.mark.parametrize("name", REFERENCES)
def test_every_997th_float32(name):
    for start in range(0, 2**32, 2**28):
        check(name, floats(start, start + 2**28, 997))


@needs_long_double
@pytest.mark.parametrize("name", FLOAT64)
def test_float64(name):
    rng = np.random.default_rng(0)
    anywhere = rng.integers(0, 2**64, 100_000, np.uint64).view(np.float64)
    x = [anywhere, rng.uniform(-750, 750, 50_000), rng.uniform(-2, 2, 50_000), SPECIAL, [5e-324]]
    x += [rng.uniform(-7, 7, 50_000), np.arange(1, 2**23, 401) * (np.pi / 2), [710.47, 710.48]]
    check(name, np.concatenate([*x, 1 + 2.0 ** -np.arange(53), 1 - 2.0 ** -np.arange(54)]))


@needs_long_double
@pytest.mark.parametrize(("low", "high", "ulps"), [(0, 30, 4), (-30, 0, 8)])
def test_float64_trigamma(low, high, ulps):
    x = np.random.default_rng(0).uniform(low, high, 5000)
    z = x.astype(np.longdouble) + 999
    exact = ((x[:, None] + np.arange(999, dtype=np.longdouble)) ** -2).sum(1)
    exact += 1 / z + z**-2 / 2 + z**-3 / 6 - z**-5 / 30
    got = compiled(lambda x: x.polygamma(1), x)
    assert (abs(got - exact) / np.spacing(got)).max() <= ulps


def pairs(dtype):
    """Special values against each other, any bits at all, and ordinary sizes."""
    rng, info = np.random.default_rng(0), np.finfo(dtype)
    edges = [0, 0.1, 0.5, 1, 1.5, 2, 3, 1 / info.eps + 1, info.max, info.tiny, np.inf, np.nan]
    edges = np.array([*edges, info.smallest_subnormal], dtype)
    grid = np.reshape(np.meshgrid(*[np.concatenate([edges, -edges])] * 2), (2, -1))
    anywhere = rng.integers(0, 256, (2, 20_000 * info.bits // 8), np.uint8).view(dtype)
    anywhere = np.where(np.isnan(anywhere), np.nan, anywhere)  # quiet ones
    ordinary = rng.normal(0, 1, (2, 50_000)) * 10 ** rng.uniform(-3, 5, (2, 50_000))
    multiples = rng.uniform(0, 9, 9_000).astype(dtype) * [rng.integers(-99, 99, 9_000), [1] * 9_000]
    return np.concatenate([grid, anywhere, ordinary, ordinary.round(), multiples], 1, dtype=dtype)


@both_widths
@pytest.mark.parametrize("name", ["pow", "atan2", "hypot"])
def test_functions_of_two_operands(name, dtype):
    reference = {"pow": np.power, "atan2": np.arctan2, "hypot": np.hypot}[name]
    check_ulps(getattr(paddle, name), reference, *pairs(dtype))


@both_widths
def test_powers_near_the_ends_of_the_range(dtype):
    rng = np.random.default_rng(0)
    x = np.exp(rng.uniform(-1, 1, 100_000) * rng.choice([1e-4, 0.4, 30], 100_000)).astype(dtype)
    x = x[x != 1]
    y = rng.uniform(-1.1, 1.1, x.size) * np.log(np.finfo(dtype).max) / np.log(x)
    check_ulps(paddle.pow, np.power, x, y.astype(dtype))


@both_widths
@pytest.mark.parametrize("exponent", [-3, -2, -1.5, -1, -0.5, 0, 0.5, 1.5, 2.5, 3, 4])
def test_constant_exponents(exponent, dtype):
    def on_numpy(x):
        with path(compiled=False):
            return x**exponent

    for function in (lambda x: x**exponent, on_numpy):
        check_ulps(function, lambda x: np.power(x, np.full_like(x, exponent)), pairs(dtype)[0])


@pytest.mark.parametrize(("dtype", "digits"), [("float32", 24), ("float64", 53)])
def test_whole_results_are_exact(dtype, digits):
    exact = [(b, n, b**n) for b in range(-200, 200) for n in range(53) if abs(b**n) < 2**digits]
    base, count, power = np.array(exact, dtype).T
    np.testing.assert_array_equal(compiled(paddle.pow, base, count), power)
    for function, chosen in [(paddle.log2, base == 2), (paddle.log10, base == 10)]:
        np.testing.assert_array_equal(compiled(function, power[chosen]), count[chosen])


EXACT = {
    "remainder": paddle.remainder,
    "floor_divide": paddle.floor_divide,
    "nextafter": paddle.nextafter,
    "copysign": paddle.copysign,
    "mantissa": lambda x, y: paddle.frexp(x)[0],
    "exponent": lambda x, y: paddle.frexp(x)[1],
    "ldexp": lambda x, y: paddle.ldexp(x, y.trunc()),
}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", EXACT)
def test_exact_functions_equal_numpy(name, dtype):
    got = compiled(EXACT[name], *pairs(dtype))
    with path(compiled=False):
        want = EXACT[name](*map(paddle.to_tensor, pairs(dtype))).numpy()
    np.testing.assert_array_equal(got, want)
    np.testing.assert_array_equal(np.signbit(got[want == 0]), np.signbit(want[want == 0]))


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int32", "int64"])
def test_integer_functions_equal_numpy(dtype):
    rng, info = np.random.default_rng(0), np.iinfo(dtype)
    x, y = rng.integers(info.min, info.max, (2, 4000), dtype) >> np.sort(
        rng.integers(0, info.bits, 4000, dtype)
    )
    count = rng.integers(-3, 70, 4000).astype(dtype)
    for function, reference, other in [
        (paddle.gcd, np.gcd, y),
        (paddle.pow, np.power, y & info.max),
        (paddle.bitwise_left_shift, np.left_shift, count),
        (paddle.bitwise_right_shift, np.right_shift, count),
    ]:
        np.testing.assert_array_equal(compiled(function, x, other), reference(x, other))


def test_a_negative_integer_exponent_is_refused():
    with pytest.raises(ValueError, match="negative"):
        compiled(paddle.pow, np.arange(99), np.arange(99) - 1)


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
