"""What compiled kernels promise beyond their values."""

import itertools
import operator

import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from oarlock.core.state import settings
from oarlock.cpu import kernel
from paths import path, program, values

N = 100_003


@pytest.fixture
def steps(monkeypatch, capsys):
    """Calls a function, and returns the steps that OARLOCK_DEBUG reports as run."""

    def run(function):
        capsys.readouterr()
        monkeypatch.setattr(settings, "debug", True)
        function()
        lines = capsys.readouterr().err.splitlines()
        return [line.split(" us  ")[1].split()[0] for line in lines if " us  " in line]

    return run


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.var(1),
        lambda x: F.softmax(x),
        lambda x: F.softmax(x, 0),
        lambda x: F.gelu(x),
        lambda x: F.layer_norm(x, [203], x[0], x[1]),
        lambda x: x.logsumexp(1),
        paddle.jit.to_static(lambda x: (x[paddle.arange(50) * 2].exp() * x[0] + 1).sum(1)),
    ],
)
def test_composites_are_one_kernel(function, steps):
    x = paddle.randn([101, 203])
    assert steps(lambda: function(x)) == ["kernel"]


def test_new_sizes_and_constants_compile_nothing():
    def work(rows, columns, factor):
        x = paddle.ones([rows, columns]).contiguous() * factor
        x.stop_gradient = False
        F.softmax(x * factor).var(1).sum().backward()

    work(300, 200, 0.3)
    compiled = kernel._address.cache_info().currsize
    for rows, columns in [(301, 203), (517, 129), (400, 1001)]:
        work(rows, columns, rows / 7)
    assert kernel._address.cache_info().currsize == compiled


@pytest.mark.parametrize("bad", [7, -8, 2**40, -(2**63)])
@pytest.mark.parametrize("where", [0, N // 2, N - 1])
@pytest.mark.parametrize("axis", [0, 1])
def test_index_out_of_range(bad, where, axis):
    x, index = paddle.ones([7, 7]), np.zeros(N, "int64")
    index[where] = bad
    with pytest.raises(IndexError, match=f"index {bad} is out of range for an axis of size 7"):
        x[(*[slice(None)] * axis, paddle.to_tensor(index))]
    assert x[paddle.to_tensor(index * 0)].sum().item() == 7 * N


def test_bad_label_in_a_fused_graph():
    labels = paddle.zeros([999], "int64")
    labels[-1] = 10
    with pytest.raises(IndexError, match=r"^cross_entropy: .*10"):
        F.cross_entropy(paddle.randn([999, 10]), labels)


@pytest.mark.parametrize("divide", [operator.floordiv, operator.mod])
@pytest.mark.parametrize("dtype", ["uint8", "int8", "int32", "int64"])
def test_integer_division(divide, dtype):
    limits = np.iinfo(dtype)
    edges = [limits.min, limits.max, 1, 2, 7, *([-1, -2, -7] if limits.min else [])]
    a, b = np.array([(a, b) for a, b in itertools.product(edges, edges) if b], dtype).T
    with path(compiled=True), np.errstate(over="ignore"):
        got = divide(paddle.to_tensor(a), paddle.to_tensor(b))
        np.testing.assert_array_equal(got.numpy(), divide(a, b), strict=True)
        b[-1] = 0
        with pytest.raises(ZeroDivisionError, match="division by zero"):
            divide(paddle.to_tensor(a), paddle.to_tensor(b))


@pytest.mark.parametrize(
    "function",
    [
        *(paddle.maximum, paddle.minimum, paddle.less_equal, paddle.not_equal, paddle.divide),
        *(lambda x, y, f=f: f(x) for f in (paddle.sign, paddle.round, paddle.isfinite, F.relu)),
        lambda x, y: paddle.stack([x, y]).max(0),
        lambda x, y: paddle.stack([x, y], 1).min(1),
        lambda x, y: paddle.stack([x, y], 1).sum(1),
        lambda x, y: x.cast("bool"),
    ],
)
def test_special_values_match_numpy(function):
    edges = [0.0, -0.0, np.inf, -np.inf, np.nan, 1e-45, -2.5, 3e38]
    x, y = paddle.to_tensor(list(itertools.product(edges, edges))).unbind(1)
    with path(compiled=True):
        got = function(x, y).numpy()
    np.testing.assert_array_equal(got, function(x, y).numpy(), strict=True)


@pytest.mark.parametrize("source", ["bool", "uint8", "int16", "int64", "bfloat16", "float64"])
def test_casts_match_numpy(source):
    x = paddle.to_tensor(np.linspace(-120.7, 120.7, 53)).cast(source)
    for target in ["bool", "int8", "int32", "int64", "float16", "float32", "float64"]:
        with path(compiled=True):
            got = values(x.cast(target))
        np.testing.assert_array_equal(got, values(x.cast(target)), strict=True)


@pytest.mark.parametrize("shape", [(3_000_001,), (1_000_003, 3), (3, 1_000_003), (1501, 2003)])
def test_long_float32_sums_stay_accurate(shape):
    a = np.random.default_rng(0).uniform(1000, 1001, shape).astype("float32")
    x, exact = paddle.to_tensor(a), a.astype("float64")
    for axis in [None, *range(a.ndim)]:
        np.testing.assert_allclose(x.sum(axis).numpy(), exact.sum(axis), 1e-6)
        if a.shape[axis or 0] > 3 or axis is None:
            np.testing.assert_allclose(x.var(axis).numpy(), exact.var(axis, ddof=1), 1e-5)


def test_a_long_graph_compiles_and_reuses_its_kernels():
    with program() as main, path(compiled=True):
        y = x = paddle.static.data("x", [-1], "float64")
        x.stop_gradient = False
        for _ in range(1500):
            y = (y * 0.5).tanh() + y * 0.5
        (g,) = paddle.static.gradients(y, x)
        compiled = kernel._address.cache_info().currsize
        got = paddle.static.Executor().run(main, {"x": np.zeros(9)}, [y, g])
    np.testing.assert_allclose(got, [np.zeros(9), np.ones(9)])
    assert kernel._address.cache_info().currsize - compiled < 60


def test_second_derivative_through_a_fused_composite():
    a = np.random.default_rng(0).standard_normal((37, 101))

    def hessian_product():
        x = paddle.to_tensor(a, stop_gradient=False)
        y = F.layer_norm(x, [101], x[0], x[1] * x[2])
        (g,) = paddle.grad(F.softmax(y).square().sum(), x, create_graph=True)
        return paddle.grad(g.square().sum(), x)[0].numpy()

    got = hessian_product()
    with path(compiled=False):
        np.testing.assert_allclose(got, hessian_product(), 1e-8, 1e-12)


def test_fused_composite_refuses_an_overwritten_operand():
    x = paddle.randn([300, 300], requires_grad=True) * 2
    y = x.var(1)
    x.add_(paddle.ones([300]))
    with pytest.raises(RuntimeError, match="overwritten"):
        y.sum().backward()


def test_a_short_last_axis_joins_those_before_it(monkeypatch, capsys):
    array = np.random.default_rng(0).random((300, 200, 3), np.float32)
    x = paddle.to_tensor(array)
    monkeypatch.setattr(settings, "debug", True)
    np.testing.assert_array_equal((x[:, 1:] * x[:, :-1]).numpy(), array[:, 1:] * array[:, :-1])
    assert "kernel [300, 597]" in capsys.readouterr().err


@pytest.mark.parametrize("dtype", ["bool", "float16", "float32", "int64"])
def test_every_other_element(dtype):
    for width in (7, 15, 16, 33, 55):
        array = np.random.default_rng(width).integers(0, 5, (3, width)).astype(dtype)
        x, result = paddle.to_tensor(array), paddle.zeros(array.shape, dtype)
        with path(compiled=True):
            result[:, ::2] = x[:, ::2].clone()
            largest = x[:, 1::2].cast("float64").max(1)
        np.testing.assert_array_equal(result.numpy()[:, ::2], array[:, ::2])
        assert not result.numpy()[:, 1::2].any()
        np.testing.assert_array_equal(largest.numpy(), array[:, 1::2].max(1))
