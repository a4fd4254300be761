"""Random graphs give the same results and gradients fused as on NumPy."""

import random

import numpy as np
import pytest

import paddle
from paths import path

SIZES = [1, 2, 3, 5, 8, 17, 33, 70]
LARGE_SHAPES = [(70001,), (3, 40001), (1301, 131), (2, 517, 67), (20, 5003), (70, 3, 2051)]


def some_axes(rng, x):
    return rng.sample(range(x.ndim), rng.randint(1, x.ndim)) if x.ndim else None


def partner(rng, x, pool):
    def fits(y):
        return y.ndim <= x.ndim and all(b in (1, a) for a, b in zip(x.shape[::-1], y.shape[::-1]))

    return rng.choice([y for y in pool if fits(y)])


def reduced(rng, x, pool):
    name = rng.choice(["mean", "mean", "max", "min", "logsumexp"])
    return getattr(paddle, name)(x, some_axes(rng, x), keepdim=rng.random() < 0.7)


def sliced(rng, x, pool):
    choices = [slice(None), slice(None), slice(None, None, -1), slice(None, None, 2), -1]
    return x[tuple(rng.choice(choices) for _ in x.shape)]


def reshaped(rng, x, pool):
    shape = list(x.shape)
    rng.shuffle(shape)
    return x.reshape(rng.choice([shape, [-1], [*shape[:1], -1], [*x.shape, 1]]))


def gathered(rng, x, pool):
    if not x.ndim:
        return x
    axis = rng.randrange(x.ndim)
    index = [rng.randrange(-x.shape[axis], x.shape[axis]) for _ in range(rng.choice(SIZES[:6]))]
    return x[(*[slice(None)] * axis, paddle.to_tensor(index))]


def overwritten(rng, x, pool):
    result = x * 1
    if x.ndim:
        result[..., ::2] = x[..., ::2].tanh()
    return result


STEPS = [
    lambda rng, x, pool: x + partner(rng, x, pool),
    lambda rng, x, pool: partner(rng, x, pool) - x,
    lambda rng, x, pool: x * partner(rng, x, pool).tanh(),
    lambda rng, x, pool: x / (partner(rng, x, pool).square() + 1),
    lambda rng, x, pool: x * rng.uniform(-1, 1),
    lambda rng, x, pool: (-x.square()).exp(),
    lambda rng, x, pool: (x.square() + 0.5).log(),
    lambda rng, x, pool: x.sigmoid(),
    lambda rng, x, pool: x - x.mean(some_axes(rng, x), keepdim=True),
    lambda rng, x, pool: x.transpose(rng.sample(range(x.ndim), x.ndim)),
    lambda rng, x, pool: x.expand([2, *x.shape]) if x.ndim < 4 else x,
    lambda rng, x, pool: paddle.stack([x, -x], rng.randint(0, x.ndim)) if x.ndim < 4 else x,
    lambda rng, x, pool: x + paddle.arange(x.shape[-1], dtype=x.dtype).cos() if x.ndim else x,
    lambda rng, x, pool: x.atan(),  # does not fuse
    reduced,
    reduced,
    sliced,
    reshaped,
    gathered,
    overwritten,
]


def function_for(seed):
    def function(*inputs):
        rng, pool = random.Random(seed), list(inputs)
        for _ in range(rng.randint(3, 14)):
            x = rng.choice(pool[-3:] if rng.random() < 0.8 else pool)
            pool.append(rng.choice(STEPS)(rng, x, pool))
        return [pool[-1], *rng.sample(pool, 2)]

    return function


def inputs_for(seed):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    shape = [rng.choice(SIZES) for _ in range(rng.randint(1, 3))]
    shape = rng.choice(LARGE_SHAPES) if seed % 5 == 0 else shape
    shapes = [[size if rng.random() < 0.5 else 1 for size in shape], shape, shape]
    arrays = [numbers.standard_normal(shape) for shape in shapes]
    arrays[1] = np.asfortranarray(arrays[1])
    return arrays


def run(seed, compiled):
    arrays = inputs_for(seed)
    paddle.enable_static()
    with paddle.static.program_guard(paddle.static.Program()), path(compiled):
        inputs = [paddle.static.data(f"x{i}", a.shape, a.dtype) for i, a in enumerate(arrays)]
        for x in inputs:
            x.stop_gradient = False
        results = function_for(seed)(*inputs)
        found = paddle.static.gradients([y.square() for y in results], inputs)
        feed = {f"x{i}": array for i, array in enumerate(arrays)}
        return paddle.static.Executor().run(
            feed=feed, fetch_list=results + [g for g in found if g is not None]
        )


SEEDS = [*range(25), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(25, 250))]


@pytest.mark.parametrize("seed", SEEDS)
def test_fused_equals_numpy(seed):
    for got, want in zip(run(seed, compiled=True), run(seed, compiled=False), strict=True):
        np.testing.assert_allclose(got, want, 1e-8, 1e-9 * (1 + np.abs(want).max()), strict=True)
