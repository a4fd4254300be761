"""What the rows of the elementwise operators cannot say: other names, limits and special values."""

import math

import numpy as np
import pytest
from scipy import special

import paddle
from paths import path, values

INF, NAN = math.inf, math.nan
both_paths = pytest.mark.parametrize("compiled", [False, True])


def with_gradients(function, *operands, dtype="float32"):
    tensors = [paddle.to_tensor(v, dtype, stop_gradient=False) for v in operands]
    result = function(*tensors)
    return [t.numpy() for t in (result, *paddle.grad(result, tensors))]


def test_other_names_of_comparisons():
    x, y = paddle.to_tensor([1, 2, 3]), paddle.to_tensor([2, 2, 2])
    for function, method, want in [
        (paddle.eq, x.eq, [0, 1, 0]),
        (paddle.ne, x.ne, [1, 0, 1]),
        (paddle.lt, x.lt, [1, 0, 0]),
        (paddle.less, x.less, [1, 0, 0]),
        (paddle.le, x.le, [1, 1, 0]),
        (paddle.gt, x.gt, [0, 0, 1]),
        (paddle.greater, x.greater, [0, 0, 1]),
        (paddle.ge, x.ge, [0, 1, 1]),
    ]:
        assert function(input=x, other=y).tolist() == method(y).tolist() == want


def test_other_names_of_arithmetic():
    x, y = paddle.to_tensor([7.0, -7.0]), paddle.to_tensor([2.0, 2.0])
    assert paddle.sub(x, y, alpha=2).tolist() == x.sub(y * 2).tolist() == [3, -11]
    assert paddle.mul(x, y).tolist() == x.mul(y).tolist() == [14, -14]
    assert paddle.div(x, y).tolist() == x.true_divide(other=y).tolist() == [3.5, -3.5]
    assert x.div(y, rounding_mode="trunc").tolist() == [3, -3]
    assert paddle.clamp(input=x, min=0).tolist() == x.clamp(0).tolist() == [7, 0]
    assert paddle.mod(x, y).tolist() == paddle.floor_mod(x, y).tolist() == [1, 1]
    assert x.sub_(y).mul_(y).div_(y * 2, rounding_mode="floor").clamp_(-4) is x
    assert x.tolist() == [2, -4]
    assert paddle.div_(paddle.sub_(x, y), y).tolist() == [0, -3]
    assert (x.__div__(2).tolist(), y.__rdiv__(1).tolist()) == ([0, -1.5], [0.5, 0.5])


def test_bits():
    x = paddle.to_tensor([5, -8], "int8")
    assert paddle.bitwise_invert(x).tolist() == x.bitwise_invert().tolist() == [-6, 7]
    assert paddle.bitwise_invert_(x.clone().bitwise_invert_()).tolist() == [5, -8]
    assert ((x << 1).tolist(), (x >> 1).tolist()) == ([10, -16], [2, -4])
    assert ((1 << x).tolist(), (64 >> x).tolist()) == ([32, 0], [2, 0])
    assert x.__rshift__(1, is_arithmetic=False).tolist() == [2, 124]
    with pytest.raises(TypeError):
        x << 1.5


def test_positive_is_its_operand():
    x = paddle.to_tensor([1.0])
    assert paddle.positive(x) is +x is x
    assert x.is_tensor() is True
    for bad in (x > 0, 1.0):
        with pytest.raises(TypeError, match=r"^positive: "):
            paddle.positive(bad)


def test_broadcast_shapes():
    assert paddle.broadcast_shapes() == []
    assert paddle.broadcast_shapes((2,), [3, 1], [1, 1, 1]) == [1, 3, 2]
    assert paddle.broadcast_shape([-1, -1, 0], [3, 1, 1]) == [3, -1, 0]
    for bad in ([2], [-2]):
        with pytest.raises(ValueError, match=r"^broadcast_shapes: "):
            paddle.broadcast_shapes(bad, [3])


@both_paths
@pytest.mark.parametrize(
    ("name", "operands", "wanted"),
    [
        ("fmax", ([1, NAN, 1], [1, 2, NAN]), ([1, 2, 1], [1, 0, 1], [0, 1, 0])),
        ("fmin", ([1, NAN, 1], [1, 2, NAN]), ([1, 2, 1], [1, 0, 1], [0, 1, 0])),
        ("heaviside", ([0, NAN, 2], [5, 5, NAN]), ([5, NAN, 1], [0, 0, 0], [1, 0, 0])),
        ("hypot", ([0, 3e30], [0, 4e30]), ([0, 5e30], [0, 0.6], [0, 0.8])),
        ("atan2", ([0, 1e-30], [0, 0]), ([0, math.pi / 2], [0, 0], [0, -1e30])),
        ("logaddexp", ([-INF, INF], [-INF, 0]), ([-INF, INF], [0.5, 1], [0.5, 0])),
        ("copysign", ([0, 2], [-1, -0.0]), ([0, -2], [0, -1], [0, 0])),
        ("ldexp", ([2.0**-140], [200]), ([2.0**60], [INF], [2.0**60 * math.log(2)])),
        ("asinh", ([1e30],), ([math.asinh(1e30)], [1e-30])),
        ("sinc", ([0, 1e-5],), ([1, 1], [0, -1e-5 * math.pi**2 / 3])),
        ("i1", ([0],), ([0], [0.5])),
        ("i1e", ([0],), ([0], [0.5])),
        ("logit", ([-1, 0, 0.5],), ([NAN, -INF, 0], [NAN, INF, 4])),
        ("gammainc", ([1, 2, 2], [0, 0, INF]), ([0, 0, 1], [0, 0, 0], [1, 0, 0])),
    ],
)
def test_values_and_gradients_at_special_points(name, operands, wanted, compiled):
    with path(compiled):
        found = with_gradients(getattr(paddle, name), *operands)
    np.testing.assert_allclose(found, wanted, rtol=1e-6)


@both_paths
def test_signs_and_infinities(compiled):
    x = paddle.to_tensor([-0.0, 0.0, INF, -INF, NAN], "float16")
    with path(compiled):
        assert paddle.signbit(x).tolist() == [1, 0, 0, 1, 0]
        assert paddle.isposinf(x).tolist() == [0, 0, 1, 0, 0]
        assert paddle.isneginf(x).tolist() == [0, 0, 0, 1, 0]
        assert paddle.nan_to_num(x).tolist() == [0, 0, 65504, -65504, 0]
        assert paddle.isreal(paddle.to_tensor([1 + 0j, 1j])).tolist() == [1, 0]


@both_paths
@pytest.mark.parametrize(("dtype", "digits"), [("float16", 10), ("bfloat16", 7), ("float32", 23)])
def test_nextafter_steps_in_the_operands_own_dtype(dtype, digits, compiled):
    with path(compiled):
        found = paddle.nextafter(paddle.ones([2], dtype), paddle.to_tensor([2, 0], dtype))
    assert values(found).tolist() == [1 + 2.0**-digits, 1 - 2.0 ** -(digits + 1)]


def test_lerp_is_exact_at_both_ends():
    x, y = paddle.to_tensor([1e8]), paddle.to_tensor([0.1])
    assert (x.lerp(y, 0.0).item(), x.lerp(y, 1.0).item()) == (x.item(), y.item())


def test_gammainc_in_its_shape_over_many_magnitudes():
    a, ratio = np.meshgrid([1e-3, 0.1, 0.9, 1, 3, 50, 2000], [0.01, 0.5, 0.99, 1, 1.1, 3, 900])
    x, step = a * ratio, 1e-6 * np.minimum(a, 1)
    _, got, _ = with_gradients(paddle.gammainc, a, x, dtype="float64")
    lower, upper = (
        (f(a + step, x) - f(a - step, x)) / (2 * step)
        for f in (special.gammainc, special.gammaincc)
    )
    want = np.where(special.gammainc(a, x) < 0.5, lower, -upper)
    np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-300)


def test_polygamma_far_below_zero():
    found = paddle.polygamma(paddle.to_tensor([-1e12 - 0.5], "float64"), 3)
    assert found.item() == pytest.approx(2 * math.pi**4)
