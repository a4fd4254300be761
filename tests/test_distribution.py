"""The distributions, against SciPy and against their own samples."""

import math

import numpy as np
import pytest
from scipy import integrate, special, stats

import paddle
from paddle import distribution as D
from paths import path, program


def tensor(value, **options):
    return paddle.to_tensor(np.asarray(value, "float64"), **options)


def close(got, want, tolerance=1e-9):
    assert list(got.shape) == list(np.shape(want))
    np.testing.assert_allclose(got.numpy(), want, tolerance, tolerance)


class Tilted(stats.rv_continuous):
    def _pdf(self, x, p):
        t = special.logit(p)
        return np.exp(t * x) / special.exprel(t)

    def _cdf(self, x, p):
        t = special.logit(p)
        return x * special.exprel(t * x) / special.exprel(t)


# The class, SciPy's distribution for its parameters, and a batch of each parameter.
CONTINUOUS = [
    (D.Beta, stats.beta, [[0.5, 2, 30], [0.7, 1, 4]]),
    (D.Cauchy, stats.cauchy, [[-1, 2], [0.5, 3]]),
    (D.Chi2, stats.chi2, [[1, 2, 7.5]]),
    (D.ContinuousBernoulli, Tilted(a=0, b=1), [[0.1, 0.48, 0.5, 0.50002, 0.8]]),
    (D.Exponential, lambda r: stats.expon(0, 1 / r), [[0.5, 4]]),
    (D.Gamma, lambda a, r: stats.gamma(a, 0, 1 / r), [[0.4, 1, 9], [2, 0.5, 3]]),
    (D.Gumbel, stats.gumbel_r, [[-1, 2], [0.5, 3]]),
    (D.Laplace, stats.laplace, [[-1, 2], [0.5, 3]]),
    (D.LogNormal, lambda m, s: stats.lognorm(s, 0, np.exp(m)), [[-1, 1], [0.5, 0.2]]),
    (D.Normal, stats.norm, [[-1, 2], [0.5, 3]]),
    (D.StudentT, stats.t, [[3.5, 20], [-1, 2], [0.5, 3]]),
    (D.Uniform, lambda a, b: stats.uniform(a, b - a), [[-1, -2], [0.5, 3]]),
]
DISCRETE = [
    (D.Bernoulli, stats.bernoulli, [[0.2, 0.9]]),
    (D.Binomial, stats.binom, [[1, 7, 7, 900], [0.5, 0.2, 0.9, 0.3]]),
    (D.Geometric, lambda p: stats.geom(p, -1), [[0.2, 0.9]]),
    (D.Poisson, stats.poisson, [[0.3, 49.5, 50, 70]]),
]


def cases(rows):
    names = [row[0].__name__ for row in rows]
    return pytest.mark.parametrize(("kind", "reference", "values"), rows, ids=names)


def members(reference, values):
    return [reference(*point) for point in zip(*values)]


def log_density(frozen, x):
    return frozen.logpmf(x) if hasattr(frozen.dist, "pmf") else frozen.logpdf(x)


@cases(CONTINUOUS + DISCRETE)
def test_formulas(kind, reference, values):
    ours, theirs = kind(*map(tensor, values)), members(reference, values)
    assert (ours.batch_shape, ours.event_shape) == ((len(theirs),), ())
    shares = np.array([[0.01], [0.3], [0.5], [0.95]])
    points = np.hstack([frozen.ppf(shares) for frozen in theirs])
    if kind is not D.Bernoulli:
        points = np.vstack([points, np.full(len(theirs), -3)])
    logs = np.stack([log_density(*pair) for pair in zip(theirs, points.T)], 1)
    close(ours.log_prob(tensor(points)), logs)
    close(ours.prob(tensor(points)), np.exp(logs))
    close(ours.entropy(), [frozen.entropy() for frozen in theirs], 1e-8)
    if hasattr(ours, "cdf"):
        close(ours.cdf(tensor(points)), np.stack([f.cdf(x) for f, x in zip(theirs, points.T)], 1))
    if hasattr(ours, "icdf"):
        close(ours.icdf(tensor(shares)), points[:4])
    if kind is not D.Cauchy:
        close(ours.mean, [frozen.mean() for frozen in theirs])
        close(ours.variance, [frozen.var() for frozen in theirs])
        if hasattr(ours, "stddev"):
            close(ours.stddev, [frozen.std() for frozen in theirs])


@cases(CONTINUOUS + DISCRETE)
def test_samples_follow_the_distribution(kind, reference, values):
    paddle.seed(1)
    drawn = kind(*(paddle.to_tensor(v, "float32") for v in values)).sample([50, 100])
    assert (drawn.shape, drawn.dtype) == ([50, 100, len(values[0])], paddle.float32)
    jitter = np.random.default_rng(0).random(5000)
    for frozen, x in zip(members(reference, values), drawn.numpy().reshape(5000, -1).T):
        shares = frozen.cdf(x) - (jitter * frozen.pmf(x) if hasattr(frozen.dist, "pmf") else 0)
        assert stats.kstest(shares, "uniform").pvalue > 1e-3


@cases([row for row in CONTINUOUS + DISCRETE if row[0] not in (D.Gumbel, D.StudentT)])
def test_divergence(kind, reference, values):
    """From the first member of the batch to the last."""
    p, q = members(reference, values)[:: len(values[0]) - 1]
    if hasattr(p.dist, "pmf"):
        counts = np.arange(min(p.support()[1], 300) + 1)
        expected = p.pmf(counts) @ (p.logpmf(counts) - q.logpmf(counts))
    else:
        found = integrate.tanhsinh(lambda x: p.pdf(x) * (p.logpdf(x) - q.logpdf(x)), *p.support())
        expected = found.integral
    first, last = (kind(*(tensor(v[end]) for v in values)) for end in (0, -1))
    close(D.kl_divergence(first, last), expected, 1e-4)
    close(first.kl_divergence(first), 0.0)


@cases(CONTINUOUS)
def test_pathwise_gradients(kind, reference, values):
    """The mean gradient of a bounded function of samples is the gradient of its mean."""
    paddle.seed(0)
    point = [v[0] for v in values]
    leaves = [tensor(np.full(20000, v), stop_gradient=False) for v in point]
    slopes = paddle.grad(kind(*leaves).rsample().atan().sum(), leaves)
    for step, slope in zip(1e-4 * np.eye(len(point)), slopes):
        means = []
        for frozen in (reference(*point + step), reference(*point - step)):
            found = integrate.tanhsinh(
                lambda x, f=frozen: f.pdf(x) * np.arctan(x), *frozen.support()
            )
            means.append(found.integral)
        error = float(slope.mean()) - (means[0] - means[1]) / 2e-4
        assert abs(error) < 4 * float(slope.std()) / math.sqrt(20000)


COVARIANCE = np.array([[2, 0.5, -0.3], [0.5, 1, 0.2], [-0.3, 0.2, 0.7]])
VECTORS = [
    (D.Categorical, None, [[[1, 2, 3], [3, 1, 1]]]),
    (D.Dirichlet, None, [[[1, 2, 3], [3, 1, 1]]]),
    (lambda p: D.Multinomial(4, p), None, [[[1, 2, 3], [3, 1, 1]]]),
    (D.MultivariateNormal, None, [[[1, 2, 3], [3, 1, 1]], [COVARIANCE, 2 * COVARIANCE]]),
    (lambda c: D.LKJCholesky(3, c), None, [[1, 2]]),
    (lambda c: D.LKJCholesky(3, c, "cvine"), None, [[1, 2]]),
]


@cases(CONTINUOUS + DISCRETE + VECTORS)
def test_in_a_program_with_an_unknown_batch(kind, reference, values):
    def results(*parameters):
        ours = kind(*parameters)
        drawn = ours.sample([2, 3]).detach()
        if kind is D.Categorical:
            return [drawn, ours.log_prob(drawn[0, :2].T), ours.entropy()]
        logs = ours.log_prob(drawn)
        return [drawn, logs] + ([] if isinstance(ours, D.LKJCholesky) else [ours.entropy()])

    arrays = [np.asarray(v, "float64") for v in values]
    with program() as main:
        inputs = [
            paddle.static.data(f"x{i}", [-1, *a.shape[1:]], a.dtype) for i, a in enumerate(arrays)
        ]
        assert kind(*inputs).batch_shape == (-1,)
        fetched = results(*inputs)
    paddle.seed(3)
    found = paddle.static.Executor().run(main, {f"x{i}": a for i, a in enumerate(arrays)}, fetched)
    paddle.seed(3)
    for got, want in zip(results(*map(tensor, arrays)), found, strict=True):
        close(got, want)


def test_a_traced_policy_has_eager_gradients():
    def loss(loc, action):
        policy = D.Independent(D.Normal(loc, loc.exp()), 1)
        squashed = D.TransformedDistribution(policy, [D.TanhTransform()])
        return (squashed.log_prob(action) + D.Categorical(loc).entropy()).sum()

    traced = paddle.jit.to_static(loss, full_graph=True)
    for rows in (2, 3, 5):
        loc = tensor(np.linspace(-1, 1, 4 * rows).reshape(rows, 4), stop_gradient=False)
        action = loc.detach() / 2
        close(
            paddle.grad(traced(loc, action), loc)[0], paddle.grad(loss(loc, action), loc)[0].numpy()
        )


@pytest.mark.slow
@cases(CONTINUOUS + DISCRETE)
def test_compiled_formulas(kind, reference, values):
    with path(compiled=True):
        test_formulas(kind, reference, values)


def test_categorical():
    logits = np.array([[0.2, 0.3, 0.5], [1, 2, 5]])
    ours, shares = D.Categorical(logits), special.softmax(logits, 1)
    close(ours.entropy(), stats.entropy(shares, axis=1))
    expected = stats.entropy(shares, shares[::-1], axis=1)[:, None]
    close(D.kl_divergence(ours, D.Categorical(logits[::-1])), expected)
    close(ours.probs(paddle.to_tensor([0, 2])), [[0.2, 0.5], [1 / 8, 5 / 8]])
    close(ours.log_prob(paddle.to_tensor([[0], [1]])), np.log([[0.2], [0.25]]))
    close(D.Categorical(logits[1]).prob(paddle.to_tensor([[0, 1]])), [[1 / 8, 2 / 8]])
    paddle.seed(0)
    for drawn, expected in zip(ours.sample([4000]).numpy().T, shares):
        assert stats.chisquare(np.bincount(drawn), 4000 * expected).pvalue > 1e-3
    assert ours.sample([0]).shape == [0, 2]
    masked = D.Categorical(tensor([0, -np.inf, 0]))
    close(masked.entropy(), math.log(2))
    close(masked.kl_divergence(masked), [0.0])
    assert 1 not in masked.sample([99]).tolist()


def test_multinomial():
    ours = D.Multinomial(6, tensor([[1, 3, 4], [1, 0, 1]]))
    theirs = [stats.multinomial(6, p) for p in ([1 / 8, 3 / 8, 1 / 2], [0.5, 0, 0.5])]
    close(ours.log_prob(paddle.to_tensor([2, 0, 4])), [t.logpmf([2, 0, 4]) for t in theirs])
    close(ours.entropy(), [theirs[0].entropy(), stats.binom(6, 0.5).entropy()])
    close(ours.variance, [t.cov().diagonal() for t in theirs])
    paddle.seed(0)
    drawn = ours.sample([4000])
    assert (drawn.sum(-1) == 6).all()
    close(drawn.mean(0), ours.mean.numpy(), 0.04)
    close(drawn.var(0), ours.variance.numpy(), 0.06)


def test_dirichlet():
    a, b = [0.5, 2, 3], [1.5, 1, 4]
    ours, theirs = D.Dirichlet(tensor(a)), stats.dirichlet(a)
    close(ours.log_prob(tensor([0.2, 0.3, 0.5])), theirs.logpdf([0.2, 0.3, 0.5]))
    close(ours.entropy(), theirs.entropy())
    close(ours.mean, theirs.mean())
    close(ours.variance, theirs.var())
    paddle.seed(0)
    drawn, other = ours.sample([20000]), D.Dirichlet(tensor(b))
    assert stats.kstest(drawn[:, 0].numpy(), stats.beta(0.5, 5).cdf).pvalue > 1e-3
    estimate = float((ours.log_prob(drawn) - other.log_prob(drawn)).mean())
    close(D.kl_divergence(ours, other), estimate, 0.03)
    sparse = D.Dirichlet(paddle.full([3], 1e-4))
    drawn = sparse.sample([300])
    close(drawn.sum(1), np.ones(300), 1e-6)
    assert sparse.log_prob(drawn).isfinite().all()


@pytest.mark.parametrize(
    "matrix",
    [
        {"covariance_matrix": COVARIANCE},
        {"precision_matrix": np.linalg.inv(COVARIANCE)},
        {"scale_tril": np.linalg.cholesky([COVARIANCE] * 2)},
    ],
)
def test_multivariate_normal(matrix):
    means, x = np.array([[0.0, 1, 2], [3, 2, 1]]), np.array([0.5, -1, 2])
    ours = D.MultivariateNormal(tensor(means), **{k: tensor(v) for k, v in matrix.items()})
    theirs = [stats.multivariate_normal(mean, COVARIANCE) for mean in means]
    close(ours.log_prob(tensor(x)), [t.logpdf(x) for t in theirs])
    close(ours.entropy(), [t.entropy() for t in theirs])
    close(ours.variance, [COVARIANCE.diagonal()] * 2)
    standard = D.MultivariateNormal(tensor([0, 0, 0]), tensor(np.eye(3)))
    expected = COVARIANCE.trace() + (means**2).sum(1) - 3 - np.log(np.linalg.det(COVARIANCE))
    close(D.kl_divergence(ours, standard), expected / 2)
    paddle.seed(0)
    drawn = ours.sample([10000])
    close(drawn.mean(0), ours.mean.numpy(), 0.05)
    close(paddle.linalg.cov(drawn[:, 1].T), COVARIANCE, 0.05)


@pytest.mark.parametrize("method", ["onion", "cvine"])
def test_lkj_correlations_have_their_beta_marginals(method):
    paddle.seed(0)
    factors = D.LKJCholesky(4, tensor([0.5, 3]), method).sample([3000]).numpy()
    assert not np.triu(factors, 1).any()
    matrices = factors @ factors.swapaxes(-1, -2)
    np.testing.assert_allclose(matrices.diagonal(0, -2, -1), 1)
    for batch, shape in enumerate([1.5, 4]):
        for entries in matrices[:, batch, *np.tril_indices(4, -1)].T:
            assert stats.kstest(entries, stats.beta(shape, shape, -1, 2).cdf).pvalue > 1e-3


def test_lkj_density_integrates_to_one():
    """Over the free entries: row 1 on a segment, and row 2 on a disc in polar coordinates."""
    nodes, weights = np.polynomial.legendre.leggauss(12)
    x, r = np.meshgrid(nodes, (nodes + 1) / 2)
    diagonals = np.sqrt(1 - np.stack([0 * x, x, r], -1) ** 2)
    density = D.LKJCholesky(3, tensor(2)).prob(paddle.diag_embed(tensor(diagonals))).numpy()
    assert weights @ (density * np.pi * r) @ weights == pytest.approx(1, 1e-4)


def test_complex_normal():
    ours, parts = D.Normal(tensor(1) + 2j, tensor(2)), stats.norm([1, 2], math.sqrt(2))
    close(ours.log_prob(tensor(0) + 1j), parts.logpdf([0, 1]).sum())
    close(ours.entropy(), parts.entropy().sum())
    close(ours.kl_divergence(D.Normal(tensor(0) + 0j, tensor(2))), 5 / 4)
    paddle.seed(0)
    close(ours.sample([20000]).as_real().var(0), [2, 2], 0.03)


def test_large_counts_keep_their_precision_in_float32():
    count = paddle.to_tensor([1e6])
    close(D.Poisson(count).log_prob(count), [stats.poisson.logpmf(1e6, 1e6)], 1e-6)
    close(D.Gamma(count, 1.0).entropy(), [stats.gamma(1e6).entropy()], 1e-6)
    close(D.Binomial(count, 0.5).entropy(), [stats.norm(0, 500).entropy()], 1e-6)


def test_ends_of_the_parameters():
    close(D.Binomial(3, tensor([0, 1])).entropy(), [0, 0])
    close(D.Poisson(tensor(0)).entropy(), 0)
    close(D.Geometric(tensor(1)).entropy(), 0)
    close(D.Geometric(tensor([1, 0.5])).pmf(0), [1, 0.5])
    close(D.Geometric(tensor(0.5)).log_pmf(2), math.log(1 / 8))
    close(D.Beta(tensor(1), tensor(1)).log_prob(tensor([0, 1])), [0, 0])
    close(D.Binomial(5, tensor(0.5)).kl_divergence(D.Binomial(3, tensor(0.5))), math.inf)
    close(D.kl_divergence(D.Uniform(0, 2), D.Uniform(0, 1)), math.inf)
    close(D.StudentT(tensor([1, 2, 4]), 0, 1).variance, [math.nan, math.inf, 2])
    assert D.Bernoulli(tensor([0, 1])).sample([9]).sum(0).tolist() == [0, 9]


def test_shapes_dtypes_and_seeds():
    assert D.Normal([1, 2], 3).sample([1]).shape == [1, 2]
    assert D.Normal(tensor(0), tensor([1, 2])).batch_shape == (2,)
    assert D.Normal(np.zeros(2), 1).entropy().dtype == paddle.float64
    assert D.Gamma(np.ones(2), 1).mean.dtype == paddle.float32
    assert D.Laplace(tensor(0), 0.1).scale.item() == 0.1
    assert (D.Poisson(2).batch_shape, D.ContinuousBernoulli(0.3).batch_shape) == ((1,), (1,))
    assert (D.Beta(1, 1).sample([1, 2]).shape, D.Beta(1, 1).rsample([1, 2]).shape) == ([2], [1, 2])
    for ours in (D.Normal(0, 1), D.Uniform(0, 1)):
        assert ours.sample([3], 7).tolist() == ours.sample([3], 7).tolist()
        assert ours.probs(paddle.to_tensor(0.5)) == ours.prob(0.5)
    leaf = tensor(1, stop_gradient=False)
    assert not D.Normal(leaf, leaf).sample().stop_gradient
    assert D.Laplace(leaf, leaf).sample().stop_gradient


def test_relaxed_bernoulli():
    paddle.seed(0)
    drawn = D.Bernoulli(0.3).rsample([4000], 0.5).numpy()
    assert stats.kstest(drawn, stats.logistic(2 * special.logit(0.3), 2).cdf).pvalue > 1e-3


def test_independent():
    base = D.Normal(tensor(np.zeros((2, 3))), tensor(1))
    ours = D.Independent(base, 1)
    assert (ours.batch_shape, ours.event_shape, ours.sample([4]).shape) == ((2,), (3,), [4, 2, 3])
    close(ours.prob(ours.mean), [stats.norm.pdf(0) ** 3] * 2)
    close(ours.entropy(), [3 * stats.norm.entropy()] * 2)
    close(ours.variance, np.ones((2, 3)))


class Waiting(D.ExponentialFamily):
    _mean_carrier_measure = 0

    def __init__(self, rate):
        self.rate = rate
        super().__init__(rate.shape)

    @property
    def _natural_parameters(self):
        return (-self.rate,)

    def _log_normalizer(self, x):
        return -paddle.log(-x)


def test_exponential_family_by_differentiation():
    rate, other = tensor([0.5, 3], stop_gradient=False), tensor([2, 1])
    close(Waiting(rate).entropy(), 1 - np.log([0.5, 3]))
    close(paddle.grad(Waiting(rate).entropy().sum(), rate)[0], [-2, -1 / 3])
    assert Waiting(other).entropy().stop_gradient
    expected = D.Exponential(rate).kl_divergence(D.Exponential(other)).numpy()
    close(Waiting(rate).kl_divergence(Waiting(other)), expected)
    for kind, count in ((D.Exponential, 1), (D.Gamma, 2), (D.Beta, 2), (D.Dirichlet, 1)):
        p, q = kind(*[rate, other][:count]), kind(*[other, rate][:count])
        close(D.kl._kl_expfamily_expfamily(p, q), D.kl_divergence(p, q).numpy())


def test_the_nearest_registered_divergence_wins():
    class Mine(D.Normal):
        pass

    D.register_kl(Mine, D.Distribution)(lambda p, q: "any")
    D.register_kl(Mine, D.Laplace)(lambda p, q: "laplace")
    found = [D.kl_divergence(Mine(0, 1), kind(0, 1)) for kind in (D.Normal, D.Laplace)]
    assert found == ["any", "laplace"]
    assert D.kl_divergence(D.Normal(0, 1), Mine(0, 1)) == 0


def test_helpers_for_subclasses():
    base, p = D.Distribution([2], [3]), tensor([0.2, 0.8])
    assert base._extend_shape([1]) == (1, 2, 3)
    assert (base._validate_args(p, p), base._validate_args(1, [2])) == (True, False)
    assert [x.tolist() for x in base._to_tensor(1, [2, 3])] == [[1, 1], [2, 3]]
    for binary in (False, True):
        close(base._logits_to_probs(base._probs_to_logits(p, binary), binary), [0.2, 0.8])


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: D.Normal(tensor(0), 1.0), ValueError),
        (lambda: D.Normal("a", 1.0), TypeError),
        (lambda: D.Normal(0, 1).sample(3), TypeError),
        (lambda: D.Normal(0, 1).kl_divergence(D.Laplace(0, 1)), TypeError),
        (lambda: D.Bernoulli(1j), TypeError),
        (lambda: D.Cauchy([0], 1), TypeError),
        (lambda: D.Cauchy(0, 1).mean, ValueError),
        (lambda: D.Cauchy(0, 1).variance, ValueError),
        (lambda: D.Cauchy(0, 1).stddev, ValueError),
        (lambda: D.Cauchy(0, 1).log_prob(1.0), TypeError),
        (lambda: D.Categorical([1, 2]).probs(paddle.to_tensor([2])), IndexError),
        (lambda: D.Chi2(0.0), ValueError),
        (lambda: D.Dirichlet(tensor(1)), ValueError),
        (lambda: D.Geometric(0.5).pmf(0.5), TypeError),
        (lambda: D.Independent(D.Normal(0, 1), 1), ValueError),
        (lambda: D.Independent(1, 1), TypeError),
        (lambda: D.LKJCholesky(1), ValueError),
        (lambda: D.LKJCholesky(2.0), TypeError),
        (lambda: D.LKJCholesky(2, -1.0), ValueError),
        (lambda: D.LKJCholesky(2, 1.0, "x"), ValueError),
        (lambda: D.Multinomial(0, tensor([1])), ValueError),
        (lambda: D.MultivariateNormal(tensor([1])), ValueError),
        (lambda: D.MultivariateNormal(tensor([1]), tensor([1])), ValueError),
        (lambda: D.MultivariateNormal(tensor([1]), tensor([[-1]])), ValueError),
        (lambda: D.Poisson(1).kl_divergence(D.Poisson(tensor([1, 2]))), ValueError),
        (lambda: D.Poisson(1).rsample(), NotImplementedError),
        (lambda: D.StudentT(1.0, 0.0, -1.0), ValueError),
        (lambda: D.kl_divergence(D.Normal(0, 1), D.Laplace(0, 1)), NotImplementedError),
        (lambda: D.kl_divergence(D.Gamma(1, 1), D.Exponential(1)), NotImplementedError),
        (lambda: D.register_kl(int, int), TypeError),
    ],
)
def test_bad_arguments(call, error):
    with pytest.raises(error):
        call()


@cases(CONTINUOUS + DISCRETE)
def test_gradients_of_log_prob_and_entropy(kind, reference, values):
    def total(*parameters):
        ours = kind(*parameters)
        return (
            ours.log_prob(tensor(1 if kind in (D.Binomial, D.Geometric) else 0.25)) + ours.entropy()
        ).sum()

    leaves = [tensor(v, stop_gradient=False) for v in values]
    slope = sum(part.sum() for part in paddle.grad(total(*leaves), leaves)[kind is D.Binomial :])
    steps = [1e-6 * (kind is not D.Binomial or index) for index in range(len(values))]
    ahead, behind = (total(*(x + sign * h for x, h in zip(leaves, steps))) for sign in (1, -1))
    close(slope, float(ahead - behind) / 2e-6, 1e-5)
