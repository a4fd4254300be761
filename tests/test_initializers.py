import numpy as np
import pytest
from scipy import stats

import paddle
from paddle import nn
from paddle.nn import functional as F
from paddle.nn import initializer as init
from paths import program


def made(initializer, *shape, dtype="float32"):
    return paddle.create_parameter(shape, dtype, default_initializer=initializer)


@pytest.mark.parametrize(("mean", "std", "a", "b"), [(0, 0.02, -2, 2), (1, 2, 0, 2), (0, 1, 9, 12)])
def test_truncated_normal(mean, std, a, b):
    values = made(init.TruncatedNormal(mean, std, a, b), 2000).numpy()
    law = stats.truncnorm((a - mean) / std, (b - mean) / std, mean, std)
    assert stats.kstest(values, law.cdf).pvalue > 1e-3 and a <= values.min() <= values.max() <= b


@pytest.mark.parametrize("shape", [(3, 5), (5, 3), (4, 2, 2)])
def test_orthogonal(shape):
    matrix = made(init.Orthogonal(2), *shape).numpy().reshape(shape[0], -1)
    np.testing.assert_allclose(np.linalg.svd(matrix).S, 2, rtol=1e-5)
    assert {bool(made(init.Orthogonal(), *shape).flatten()[0] > 0) for _ in range(12)} == {0, 1}


def test_dirac_passes_the_channels_on():
    x = paddle.randn([1, 4, 5])
    assert F.conv1d(x, made(init.Dirac(2), 4, 2, 3), padding=1, groups=2).tolist() == x.tolist()


@pytest.mark.parametrize("factor", [2, 3])
def test_bilinear_enlarges_a_ramp_to_a_ramp(factor):
    size, x = 2 * factor - factor % 2, paddle.arange(16.0).reshape([1, 1, 4, 4])
    large = F.conv2d_transpose(x, made(init.Bilinear(), 1, 1, size, size), stride=factor)
    inner = large.numpy()[0, 0, factor:-factor, factor:-factor]
    np.testing.assert_allclose(np.diff(inner, axis=0), 4 / factor, atol=1e-5)
    np.testing.assert_allclose(np.diff(inner, axis=1), 1 / factor, atol=1e-5)


def test_the_older_classes():
    for seeded in (
        init.NormalInitializer(seed=3),
        init.TruncatedNormalInitializer(seed=3),
        init.XavierInitializer(seed=3),
        init.MSRAInitializer(False, seed=3),
    ):
        assert made(seeded, 3).tolist() == made(seeded, 3).tolist() != [0] * 3
    assert made(init.UniformInitializer(0, 0, 0, 2, 2, 5), 2, 2).tolist() == [[5, 0], [0, 5]]
    assert made(init.ConstantInitializer(3), 1, dtype="int32").tolist() == [3]
    assert made(init.NumpyArrayInitializer(np.ones(1)), 1).tolist() == [1]


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda: made(init.Bilinear(), 1, 1, 2, 3), ValueError),
        (lambda: made(init.Dirac(2), 3, 1, 1), AssertionError),
        (lambda: made(init.Orthogonal(), 3), AssertionError),
        (lambda: made(init.UniformInitializer(diag_num=3, diag_step=2), 2, 2), IndexError),
        (lambda: init.TruncatedNormal(a=1, b=0), ValueError),
        (lambda: init.Constant(None), ValueError),
        (lambda: init.calculate_gain("gelu"), ValueError),
        (lambda: init.set_global_initializer(3), TypeError),
        (lambda: nn.init.eye_(paddle.ones([2])), AssertionError),
    ],
)
def test_refusals(make, error):
    with pytest.raises(error):
        make()


def test_gains():
    assert init.calculate_gain("tanh") == 5 / 3 and init.calculate_gain("leaky_relu", 1) == 1


def test_a_global_initializer_yields_only_to_an_attr():
    init.set_global_initializer(init.Constant(3), lambda bias, block: bias.fill_(4))
    try:
        layers = nn.Sequential(nn.LayerNorm(1), nn.Linear(1, 1, init.Constant(5)))
    finally:
        init.set_global_initializer(None)
    assert [p.item() for p in layers.parameters()] == [3, 4, 5, 4]
    assert [p.item() for p in nn.LayerNorm(1).parameters()] == [1, 0]


@pytest.mark.parametrize(
    ("function", "arguments", "initializer"),
    [
        (nn.init.constant_, (2,), init.Constant(2)),
        (nn.init.ones_, (), init.Constant(1)),
        (nn.init.zeros_, (), init.Constant()),
        (nn.init.dirac_, (2,), init.Dirac(2)),
        (nn.init.orthogonal_, (2,), init.Orthogonal(2)),
        (nn.init.uniform_, (), init.Uniform(0, 1)),
        (nn.init.normal_, (1, 2), init.Normal(1, 2)),
        (nn.init.trunc_normal_, (1, 2, 0, 3), init.TruncatedNormal(1, 2, 0, 3)),
        (nn.init.xavier_uniform_, (2, 3), init.XavierUniform(3, gain=2)),
        (nn.init.xavier_normal_, (2, None, 3), init.XavierNormal(None, 3, 2)),
        (nn.init.kaiming_uniform_, (2,), init.KaimingUniform(None, 2, "leaky_relu")),
        (nn.init.kaiming_normal_, (0, "fan_out"), init.KaimingNormal(mode="fan_out")),
    ],
)
def test_functions_that_fill(function, arguments, initializer):
    x = paddle.full([4, 2, 3], 7.0)
    function(x, *arguments)
    paddle.seed(0)
    assert x.tolist() == made(initializer, 4, 2, 3).tolist()


def test_filling_a_value_of_a_program():
    with program() as main:
        x = nn.init.eye_(paddle.static.data("x", [2, 3]) + 1)
    (got,) = paddle.static.Executor().run(main, {"x": np.ones((2, 3), "float32")}, [x])
    np.testing.assert_array_equal(got, np.eye(2, 3))
