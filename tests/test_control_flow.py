"""Branches and loops: Programs and traced functions against eager mode."""

import numpy as np
import pytest

import paddle
from paddle.static.nn import case, cond, switch_case, while_loop
from paths import path, program


@pytest.fixture(autouse=True, params=[False, True], ids=["numpy", "compiled"])
def _both_paths(request):
    with path(compiled=request.param):
        yield


def branch(x):
    return cond(x.sum() > 0, lambda: x.sin() * x, lambda: x[:1].exp())


def first_that_holds(x):
    return case([(x.sum() > 3, lambda: x * x), (x.sum() > 0, x.cos)], lambda: x.detach())


def by_index(x):
    return switch_case((x > 0).sum(), {0: x.tanh, 3: lambda: x**3, 1: lambda: x * x.mean()})


def power_series(x):
    start = [paddle.zeros([], "int64"), paddle.ones_like(x)]
    return while_loop(
        lambda i, y: i < (x > 0).sum(), lambda i, y: [i + 1, y * x + i.cast(x.dtype)], start
    )[1]


def growing(x):
    def step(y):
        return paddle.concat([y, (y[-1:] * x).sum(keepdim=True).sin()])

    return while_loop(lambda y: paddle.shape(y)[0] < 2 * paddle.shape(x)[0], step, [x[:1]])[0]


def nested(x):
    def step(i, y):
        return i + 1, cond(y.sum() > 1, lambda: y * x * 0.5, lambda: power_series(y).sin())

    return while_loop(lambda i, y: i < 3, step, [paddle.zeros([], "int64"), x])[1]


def writing(x):
    total, count = x * 1, paddle.zeros([], "int64")

    def step(i):
        count.add_(i)
        cond(i > 0, lambda: total.multiply_(x.cos()) is None or None)
        return i + 1

    while_loop(lambda i: i < 3, step, [paddle.zeros([], "int64")])
    return total * count.cast(x.dtype)


def noisy(x):
    def step(i, y):
        return i + 1, y * y.tanh() * paddle.rand([], x.dtype)

    y = while_loop(lambda i, y: i < (x > 0).sum(), step, [paddle.zeros([], "int64"), x])[1]
    return y * paddle.rand([], x.dtype)


FUNCTIONS = [branch, first_that_holds, by_index, power_series, growing, nested, writing, noisy]
INPUTS = [[0.5, 1.0, 2.0], [-1.0, -0.5], [0.3, -0.2, 0.4, -0.1], [0.7]]


def with_derivatives(function, x, differentiate):
    y = function(x)
    (first,) = differentiate((y * y).sum() + (x**3).sum(), x)
    return y, first, *differentiate((first * first).sum(), x)


def run_eagerly(function, numbers):
    paddle.seed(5)
    x = paddle.to_tensor(numbers, "float64", stop_gradient=False)
    found = with_derivatives(function, x, lambda y, x: paddle.grad(y, x, create_graph=True))
    return [value.numpy() for value in found]


def assert_all_close(got, want):
    for pair in zip(got, want, strict=True):
        np.testing.assert_allclose(*pair, 1e-9, 1e-12, strict=True)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_in_a_program(function):
    with program() as main:
        x = paddle.static.data("x", [None], "float64")
        x.stop_gradient = False
        fetched = with_derivatives(function, x, paddle.static.gradients)
    for numbers in INPUTS:
        paddle.seed(5)
        got = paddle.static.Executor().run(main, {"x": np.array(numbers)}, fetched)
        assert_all_close(got, run_eagerly(function, numbers))


@pytest.mark.parametrize("function", FUNCTIONS)
def test_in_a_traced_function(function):
    compiled = paddle.jit.to_static(function, full_graph=True)
    for numbers in INPUTS:
        assert_all_close(run_eagerly(compiled, numbers), run_eagerly(function, numbers))
    assert compiled.get_traced_count() == 2


def test_only_the_chosen_branch_runs():
    with program() as main:
        index = paddle.static.data("index", [], "int64")
        table = paddle.arange(3)
        found = cond(
            index < 3, lambda: {"a": table[index], "b": None}, lambda: {"a": -1, "b": None}
        )
    assert found["b"] is None
    run = paddle.static.Executor().run
    assert [run(main, {"index": np.array(i)}, found["a"])[0] for i in (2, 9)] == [2, -1]


def test_a_view_in_a_branch_sees_a_write_to_its_base():
    def function(x):
        base = x * 1
        row = base[0]
        return cond(x.sum() > 0, lambda: base.add_(x).sum() + row, lambda: row * 1), row

    compiled = paddle.jit.to_static(function, full_graph=True)
    for x in (paddle.ones([2, 2]), -paddle.ones([2, 2])):
        assert [y.tolist() for y in compiled(x)] == [y.tolist() for y in function(x)]


def test_errors():
    with program():
        x = paddle.static.data("x", [2])
        with pytest.raises(TypeError, match="one boolean or integer"):
            cond(x > 0, lambda: x, lambda: x)
        with pytest.raises(TypeError, match="must agree"):
            cond(x.sum() > 0, lambda: x, lambda: x.sum())
        with pytest.raises(ValueError, match="same structure"):
            cond(x.sum() > 0, lambda: x, lambda: (x, x))
        with pytest.raises(TypeError, match="must agree"):
            while_loop(lambda y: y.sum() < 0, lambda y: y.cast("float64"), [x])
        with pytest.raises(ValueError, match="occurs twice"):
            switch_case(x.argmax(), [(1, x.exp), (1, x.sin)])
