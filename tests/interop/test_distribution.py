import numpy as np
import pytest

import paddle

RNG = np.random.default_rng(0)
MOMENTS = ["mean", "variance", "entropy"]
USUAL = [*MOMENTS, "log_prob", "prob", "kl_divergence"]

CRASH_IN_BACKWARD = ("Bernoulli", "Binomial", "Cauchy", "Laplace", "Multinomial")  # PaddlePaddle

# The arguments before the tensors, the number of tensors, and what both libraries have.
DISTRIBUTIONS = {
    "Bernoulli": ([], 1, [*USUAL, "cdf", "logits"]),
    "Beta": ([], 2, USUAL),
    "Binomial": ([5], 1, USUAL),
    "Categorical": ([], 1, ["entropy", "kl_divergence"]),
    "Cauchy": ([], 2, [*USUAL[2:], "cdf"]),
    "Chi2": ([], 1, USUAL),
    "ContinuousBernoulli": ([], 1, [*USUAL, "cdf", "icdf"]),
    "Dirichlet": ([], 1, USUAL),
    "Exponential": ([], 1, [*USUAL, "cdf", "icdf"]),
    "Gamma": ([], 2, USUAL),
    "Geometric": ([], 1, [*MOMENTS, "stddev", "pmf", "log_pmf"]),
    "Gumbel": ([], 2, [*USUAL[:-1], "stddev", "cdf"]),
    "Laplace": ([], 2, [*USUAL, "stddev", "cdf", "icdf"]),
    "LogNormal": ([], 2, [*USUAL, "probs"]),
    "Multinomial": ([4], 1, USUAL[:-1]),
    "Normal": ([], 2, [*USUAL, "probs"]),
    "Poisson": ([], 1, USUAL),
    "StudentT": ([], 3, USUAL[:-1]),
}


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_distribution(agree, name):
    def run(first, arrays, others, value, members):
        kind = getattr(paddle.distribution, name)
        leaves = [paddle.to_tensor(array, stop_gradient=False) for array in arrays]
        ours, other = kind(*first, *leaves), kind(*first, *map(paddle.to_tensor, others))
        arguments, found = {"entropy": []}, {}
        for member in members:
            if member == "kl_divergence":
                found[member] = paddle.distribution.kl_divergence(ours, other)
                continue
            found[member] = getattr(ours, member)
            if not isinstance(found[member], paddle.Tensor):
                found[member] = found[member](*arguments.get(member, [paddle.to_tensor(value)]))
        drawn = ours.sample([4])
        found["sample"] = [list(drawn.shape), str(drawn.dtype)]
        if "log_prob" in found and name not in CRASH_IN_BACKWARD:
            found["log_prob"].sum().backward()
            found["gradients"] = [leaf.grad for leaf in leaves]
        return found

    first, count, members = DISTRIBUTIONS[name]
    arrays, others = np.random.default_rng(0).uniform(0.1, 0.4, (2, count, 2, 3))
    value = np.array(
        [1.0, 0, 3] if name in ("Binomial", "Multinomial", "Poisson") else [0.2, 0.3, 0.5]
    )
    agree(run, first, arrays, others, np.tile(value, (2, 1)), members, tolerance=1e4)


def test_matrix_distributions(agree):
    def run(loc, factor):
        loc, factor = paddle.to_tensor(loc), paddle.to_tensor(factor)
        normal = paddle.distribution.MultivariateNormal
        ours, other = (
            normal(loc, factor @ factor.T),
            normal(loc * 2, precision_matrix=factor @ factor.T),
        )
        lkj = paddle.distribution.LKJCholesky(3, loc[0])
        correlation = factor / factor.norm(axis=1, keepdim=True)
        found = ours.variance, ours.entropy(), ours.log_prob(loc * 3), ours.kl_divergence(other)
        return found, lkj.log_prob(correlation), list(lkj.sample([2]).shape)

    factor = np.tril(RNG.uniform(0.5, 1, (3, 3))).astype("float32")
    agree(run, RNG.uniform(0.5, 2, (2, 3)).astype("float32"), factor, tolerance=10)


def test_transforms(agree):
    def run(x):
        d, x = paddle.distribution, paddle.to_tensor(x)
        affine, found = d.AffineTransform(x[0], x[1]), []
        for transform in (
            affine,
            d.PowerTransform(x[0]),
            d.StickBreakingTransform(),
            d.ReshapeTransform([3], [1, 3]),
            d.IndependentTransform(d.SigmoidTransform(), 1),
            d.StackTransform([d.ExpTransform(), d.TanhTransform()]),
            d.ExpTransform()(affine),
        ):
            y = transform(x)
            found += [y, transform.inverse(y), transform.forward_log_det_jacobian(x)]
            found += [list(transform.forward_shape(x.shape))]
        pushed = d.TransformedDistribution(d.Normal(x, x), [affine, d.ExpTransform()])
        uniform, classes = d.Uniform(x / 2, x * 2), d.Categorical(x)
        found += [uniform.log_prob(x[0]), uniform.probs(x[0]), uniform.entropy()]
        return found, pushed.log_prob(x), classes.log_prob(paddle.to_tensor([2, 0]))

    agree(run, RNG.uniform(0.2, 1.5, (2, 3)), tolerance=100)
