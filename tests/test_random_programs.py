"""Random programs with views, writes, control flow and state agree in all three modes."""

import copy
import random

import numpy as np
import pytest

import paddle
from paddle import nn
from paddle.static.nn import cond, while_loop
from paths import path, program

WIDTH = 4  # every value has the shape [rows, WIDTH], and the rows vary from call to call


def written(choice, model, x, y):
    base = x * 1
    match choice % 3:
        case 0:
            base[:, 1::2] = y[:, :2].tanh()
        case 1:
            base[-1] = y.mean(0)
        case _:
            base.add_(y).scale_(0.5)
    return base


def written_through_a_view(choice, model, x, y):
    """In a Program, as in Paddle, views are copies."""
    base = x * 1
    if not paddle.in_dynamic_mode():
        return paddle.concat([base[:, :2], base[:, 2:] + y[:, :2]], 1)
    seen = base.reshape([-1, 2, 2])
    view = [base[:, 2:], base.T[2:].T, seen[:, 1]][choice % 3]
    view.add_(y[:, :2])
    return seen.flatten(1) if choice % 2 else base


def branch(choice, model, x, y):
    return cond(x.mean() > y.mean(), lambda: (x * y).sin(), lambda: written(choice, model, y, x))


def loop(choice, model, x, y):
    def step(count, value):
        return count + 1, model.linear(value).tanh() * y

    steps = (x[0] > 0).sum()
    return while_loop(lambda count, _: count < steps, step, [paddle.zeros([], "int64"), x])[1]


def with_a_total(choice, model, x, y):
    with paddle.no_grad():
        model.total.scale_(0.5).add_(y.mean(0))
    return x + model.total


STEPS = [
    lambda choice, model, x, y: x * y.tanh(),
    lambda choice, model, x, y: x - y.mean(choice % 2, keepdim=True),
    lambda choice, model, x, y: x.flip(choice % 2) * y.detach().cos(),
    lambda choice, model, x, y: x.cumsum(0) / paddle.shape(x)[0].cast(x.dtype),
    lambda choice, model, x, y: x + y[y > 0].sum().tanh(),
    lambda choice, model, x, y: (
        nn.functional.softmax(x @ y.T) @ y if choice % 2 else x.T.reshape([WIDTH, -1]).T
    ),
    lambda choice, model, x, y: x * model.scale + model.shifts[choice % 2],
    lambda choice, model, x, y: model.linear(x),
    lambda choice, model, x, y: model.norm(x),
    lambda choice, model, x, y: model.dropout(x),
    written,
    written_through_a_view,
    branch,
    loop,
    with_a_total,
]


class Model(nn.Layer):
    def __init__(self, seed):
        super().__init__()
        rng = random.Random(seed)
        self.recipe = tuple(
            (rng.choice(STEPS), rng.randrange(6), rng.randrange(number + 2))
            for number in range(rng.randint(3, 8))
        )
        self.linear, self.norm = nn.Linear(WIDTH, WIDTH), nn.BatchNorm1D(WIDTH, epsilon=0.1)
        self.dropout, self.scale, self.shifts = nn.Dropout(0.3), 0.5, [0.0, 1.0]
        self.register_buffer("total", paddle.zeros([WIDTH]))

    def forward(self, x, y):
        pool = [y, x]
        for step, choice, other in self.recipe:
            pool.append(step(choice, self, pool[-1], pool[other]))
        return pool[-1]


CHANGES = [
    *[lambda model: None] * 3,
    lambda model: model.train(not model.training),
    lambda model: setattr(model, "scale", model.scale + 1),
    lambda model: model.shifts.reverse(),
    lambda model: model.linear.weight.set_value(model.linear.weight * 0.5),
    lambda model: setattr(model, "linear", copy.deepcopy(model.linear)),
]


def results(model, x, y, differentiate):
    output = model(x, y)
    sources = [x, y, model.linear.weight]
    loss = output.square().sum() + sum(source.sum() for source in sources)
    return [output, *differentiate(loss, sources)]


def dynamically(model, arrays):
    x, y = (paddle.to_tensor(array, stop_gradient=False) for array in arrays)
    return [value.numpy() for value in results(model, x, y, paddle.grad)]


def statically(model, arrays):
    with program() as main:
        x, y = (paddle.static.data(name, [None, WIDTH]) for name in "xy")
        x.stop_gradient = y.stop_gradient = False
        fetched = results(model, x, y, paddle.static.gradients)
    return paddle.static.Executor().run(main, dict(zip("xy", arrays)), fetched)


@pytest.fixture(autouse=True)
def _double_precision():
    paddle.set_default_dtype("float64")
    yield
    paddle.set_default_dtype("float32")


SEEDS = [*range(12), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(12, 150))]


@pytest.mark.parametrize("seed", SEEDS)
def test_all_modes_agree(seed):
    rng, numbers, eager = random.Random(seed), np.random.default_rng(seed), Model(seed)
    traced = paddle.jit.to_static(copy.deepcopy(eager), full_graph=True)
    runs = [(dynamically, eager), (dynamically, traced), (statically, copy.deepcopy(eager))]
    for call in range(5):
        arrays, change = numbers.standard_normal((2, rng.randint(1, 6), WIDTH)), rng.choice(CHANGES)
        found = []
        for run, model in runs:
            change(model)
            paddle.seed(call)
            with path(compiled=model is not eager and seed % 6 == 5):
                found.append([*run(model, arrays), model.total.numpy(), model.norm._mean.numpy()])
        for other in found[1:]:
            for got, want in zip(other, found[0], strict=True):
                np.testing.assert_allclose(got, want, 1e-7, 1e-8, strict=True)
