"""Samples against their distributions, under a fixed seed."""

import numpy as np
import pytest
from scipy import special, stats

import paddle
from paths import path

N = 20_000
CONTINUOUS = {
    "rand": (lambda x: paddle.rand(N, dtype=x.dtype), stats.uniform()),
    "rand_like": (paddle.rand_like, stats.uniform()),
    "uniform": (lambda x: paddle.uniform([N], x.dtype, x[0] - 2, x[:1]), stats.uniform(-1, 2)),
    "uniform_": (lambda x: x.uniform_(-1, 2), stats.uniform(-1, 3)),
    "randn": (lambda x: paddle.randn([N], x.dtype), stats.norm()),
    "randn_like": (paddle.randn_like, stats.norm()),
    "standard_normal": (lambda x: paddle.standard_normal([N], x.dtype), stats.norm()),
    "gaussian": (lambda x: paddle.tensor.gaussian([N], 1, 3, 0, x.dtype), stats.norm(1, 3)),
    "normal": (lambda x: paddle.normal(x[0] * 2, 0.5, size=[N]), stats.norm(2, 0.5)),
    "normal_": (lambda x: paddle.normal_(x, 1, 0.5), stats.norm(1, 0.5)),
    "log_normal": (lambda x: paddle.log_normal(x), stats.lognorm(2, scale=np.e)),
    "log_normal_": (lambda x: paddle.log_normal_(x, 0, 0.5), stats.lognorm(0.5)),
    "exponential_": (lambda x: x.exponential_(lambd=4), stats.expon(scale=0.25)),
    "cauchy_": (lambda x: paddle.cauchy_(x, x[:1] * 3, 2), stats.cauchy(3, 2)),
    "small gamma": (lambda x: paddle.standard_gamma(x * 0.2), stats.gamma(0.2)),
    "large gamma": (lambda x: paddle.standard_gamma(x * 30), stats.gamma(30)),
}
DISCRETE = {
    "randint": (lambda x: paddle.randint(-1, 4, [N]), stats.randint(-1, 4)),
    "wide randint": (lambda x: paddle.randint(0, 3 * 2**61, [N]) // 2**61, stats.randint(0, 3)),
    "randint_like": (lambda x: paddle.randint_like(x, 7), stats.randint(0, 7)),
    "random_": (lambda x: x.random_(2, 5, generator=paddle.Generator()), stats.randint(2, 5)),
    "random_ up to": (lambda x: x.random_(3), stats.randint(0, 3)),
    "random_ of bytes": (lambda x: x.astype("uint8").random_(), stats.randint(0, 256)),
    "random_ of halves": (lambda x: x.astype("bfloat16").random_(), stats.randint(0, 257)),
    "geometric_": (lambda x: paddle.geometric_(x, 0.3), stats.geom(0.3)),
    "small poisson": (lambda x: paddle.poisson(x * 0.5), stats.poisson(0.5)),
    "large poisson": (lambda x: paddle.poisson(x * 400), stats.poisson(400)),
    "binomial": (
        lambda x: paddle.binomial(paddle.full([], 9, "int32"), x / 4),
        stats.binom(9, 0.25),
    ),
    "large binomial": (lambda x: paddle.binomial(x * 500, x * 0.75), stats.binom(500, 0.75)),
}


@pytest.mark.parametrize(("dtype", "compiled"), [("float32", True), ("float64", False)])
@pytest.mark.parametrize("name", CONTINUOUS)
def test_continuous(name, dtype, compiled):
    draw, distribution = CONTINUOUS[name]
    with path(compiled):
        sample = draw(paddle.ones([N], dtype)).numpy()
    assert (sample.dtype, sample.shape) == (dtype, (N,))
    assert stats.kstest(sample, distribution.cdf).pvalue > 1e-3


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("name", CONTINUOUS)
def test_half_precision(name, dtype):
    draw, distribution = CONTINUOUS[name]
    with path(compiled=False):
        sample = draw(paddle.ones([N], dtype))
    assert sample.dtype == getattr(paddle, dtype)
    shares = distribution.cdf(np.quantile(sample.astype("float64").numpy(), [0.25, 0.5, 0.75]))
    assert shares == pytest.approx([0.25, 0.5, 0.75], abs=0.02)


@pytest.mark.parametrize("name", DISCRETE)
def test_discrete(name):
    draw, distribution = DISCRETE[name]
    sample = draw(paddle.ones([N])).astype("float64").numpy()
    assert distribution.pmf(sample).all()
    spread = sample - np.random.default_rng(0).random(N)  # which makes the distribution continuous
    below = np.floor(spread)
    shares = distribution.cdf(below) + (spread - below) * distribution.pmf(below + 1)
    assert stats.kstest(shares, "uniform").pvalue > 1e-3


def test_complex_normal():
    for z in (paddle.normal(1 + 1j, 2, [N]), paddle.zeros([N], "complex64").normal_(1, 2)):
        assert z.dtype == paddle.complex64
        for part in (z.real(), z.imag()):
            assert stats.kstest(part.numpy(), stats.norm(1, 2**0.5).cdf).pvalue > 1e-3


@pytest.mark.parametrize("size", [3, N])
def test_normal_is_differentiable_in_its_moments(size):
    mean, std = paddle.ones([size], requires_grad=True), paddle.ones([size, 1], requires_grad=True)
    sample = paddle.normal(mean, std)
    sample.backward()
    assert mean.grad.tolist() == [1] * size
    np.testing.assert_allclose(std.grad.numpy()[:, 0], sample.numpy() - 1, atol=1e-6)


@pytest.mark.parametrize("compiled", [False, True])
def test_gamma_moves_with_its_quantile(compiled):
    shape = np.repeat([1, 1.1, 2.5, 9, 100, 1e4], 500)
    a = paddle.to_tensor(shape, stop_gradient=False)
    with path(compiled):
        sample = paddle.standard_gamma(a)
        (slope,) = paddle.grad(sample, a, create_graph=True)
        (curvature,) = paddle.grad(slope, a)
    quantile, step = special.gammainc(shape, sample.numpy()), 2e-4 * shape
    ahead, behind = (special.gammaincinv(shape + move, quantile) for move in (step, -step))
    np.testing.assert_allclose(slope.numpy(), (ahead - behind) / (2 * step), 2e-6)
    bend = (ahead - 2 * sample.numpy() + behind) / step**2
    np.testing.assert_allclose(curvature.numpy(), bend, 1e-3, 1e-5)


@pytest.mark.parametrize("shape", [0.05, 0.7, 3])
def test_gamma_gradients_estimate_those_of_the_moments(shape):
    a = paddle.full([5 * N], shape, requires_grad=True)
    sample = paddle.standard_gamma(a)
    for power, wanted in [(1, 1), (2, 2 * shape + 1)]:
        slopes = paddle.grad(sample**power, a, retain_graph=True)[0].numpy()
        assert slopes.mean() == pytest.approx(wanted, abs=4 * float(stats.sem(slopes)))


def test_edges_of_the_parameters():
    x = paddle.to_tensor([-1, 0, np.inf, np.nan], stop_gradient=False)
    for sampler in (paddle.poisson, paddle.standard_gamma):
        np.testing.assert_equal(sampler(x).numpy(), [0, 0, np.inf, np.nan])
        assert paddle.grad(sampler(x)[:2], x)[0][:2].tolist() == [0, 0]
        assert (sampler(paddle.ones([])).shape, sampler(x[:0]).shape) == ([], [0])
    assert float(paddle.poisson(paddle.to_tensor(1e30))) == pytest.approx(1e30)
    counts, chances = paddle.to_tensor([2**62 + 1, 5, -5]), paddle.to_tensor([1, -0.5, 0.5])
    assert paddle.binomial(counts, chances).tolist() == [2**62 + 1, 0, 0]
    assert paddle.zeros([2], "int32").geometric_(1).tolist() == [1, 1]
    assert paddle.randint_like(paddle.ones([2], "bool"), 5, 6).tolist() == [True, True]


@pytest.mark.parametrize(
    ("name", "arguments", "error"),
    [
        ("exponential_", [-1], ValueError),
        ("geometric_", [1.5], ValueError),
        ("cauchy_", [paddle.ones([3, 2])], ValueError),
        ("normal_", [1 + 1j], TypeError),
        ("normal", [1, [3]], ValueError),
        ("random_", [3, 3], ValueError),
        ("randint_like", [0], ValueError),
        ("randint_like", [0, 200, "int8"], ValueError),
        ("randint_like", [0.5, 2], TypeError),
        ("binomial", [paddle.to_tensor(np.nan)], ValueError),
        ("binomial", [paddle.ones([3])], ValueError),
    ],
)
def test_refusals(name, arguments, error):
    with pytest.raises(error, match=f"^{name}: "):
        getattr(paddle.tensor, name)(paddle.ones([2]), *arguments)
