import copy
import types
from collections import namedtuple

import numpy as np
import pytest

import paddle
from paddle import nn
from paddle.jit import to_static
from paths import path

SCALE = 2.0


@pytest.fixture(autouse=True, params=[False, True], ids=["numpy", "compiled"])
def _both_paths(request):
    with path(compiled=request.param):
        yield


def captured(function):
    """A function that cannot be captured fails its test."""
    return to_static(function, full_graph=True)


def leaf(*shape):
    return paddle.randn(shape, "float64", requires_grad=True)


def assert_equal(got, want):
    np.testing.assert_allclose(got.numpy(), want.numpy(), 1e-5, 1e-6, strict=True)


def network():
    return nn.Sequential(nn.Linear(5, 19), nn.LayerNorm(19), nn.GELU(), nn.Linear(19, 3))


def test_training_equals_eager_over_changing_batches():
    eager = network()
    models = [eager, captured(copy.deepcopy(eager))]
    optimizers = [paddle.optimizer.SGD(0.1, model.parameters()) for model in models]
    for batch in [7, 7, 4, 7, 1]:
        x, labels = paddle.randn([batch, 5]), paddle.randint(0, 3, [batch])
        for model, optimizer in zip(models, optimizers):
            nn.functional.cross_entropy(model(x), labels).backward()
            optimizer.step()
            optimizer.clear_grad()
    for got, want in zip(models[1].parameters(), eager.parameters(), strict=True):
        assert_equal(got, want)


def test_python_runs_once_for_each_kind_of_call():
    function = captured(lambda x, k: paddle.exp(x) * k)
    for k in (1, 1, 1.5, 1, 1.5):
        assert function(paddle.zeros([2]), k).tolist() == [k, k]
    assert function.get_traced_count() == 2


def test_nested_arguments_and_results():
    Pair = namedtuple("Pair", "first second")
    function = captured(lambda d, *, k: {"a": Pair(d["x"][0] + d["x"][1], [None, k]), "b": d["y"]})
    x, y = leaf(3), leaf(3)
    result = function({"x": (x, y), "y": y}, k="text")
    assert_equal(result["a"].first, x + y)
    assert result["a"].second == [None, "text"]
    assert result["b"] is y


def test_only_the_used_results_give_gradients():
    x, y = leaf(3), paddle.zeros([3], "float64", requires_grad=True)
    first, _, count = captured(lambda x, y: (x * x, y.sqrt(), (x > 0).sum()))(x, y)
    first.sum().backward()
    assert_equal(x.grad, 2 * x)
    assert y.grad is None
    assert count.stop_gradient


def test_several_calls_before_one_backward_and_higher_derivatives():
    def function(x, y):
        return (x * y.detach()).tanh() * y + x.mean()

    def derivatives(function):
        paddle.seed(1)
        x = leaf(11)
        (first,) = paddle.grad(function(function(x, x), x.sin()).sum(), x, create_graph=True)
        return first, *paddle.grad(first.square().sum(), x)

    for got, want in zip(derivatives(captured(function)), derivatives(function)):
        assert_equal(got, want)


def test_random_numbers_are_fresh_and_match_eager():
    def function(x):
        return x * paddle.rand(x.shape, x.dtype)

    x, compiled = leaf(40), captured(function)
    paddle.seed(3)
    want = [function(x), function(x)]
    paddle.seed(3)
    for expected in want:
        got = compiled(x)
        assert_equal(got, expected)
        assert_equal(paddle.grad(got, x)[0] * x, expected)


def test_sizes_that_depend_on_values():
    function = captured(lambda x: x[x > 0].exp().reshape([1, -1]) * paddle.shape(x)[0])
    for _ in range(3):
        x = leaf(9)
        result = function(x)
        assert_equal(result, x[x > 0].exp()[None] * 9)
        assert_equal(paddle.grad(result, x)[0], (x > 0).cast(x.dtype) * x.exp() * 9)


def test_views_and_writes():
    def function(x, total):
        total.add_(x.detach().sum())
        base = x * 2
        row = base[1]
        base[:, 0] = x[:, 1].exp()
        return base, row, x.T

    x, totals = leaf(2, 3), [paddle.ones([], "float64") for _ in range(2)]
    got, want = captured(function)(x, totals[0]), function(x, totals[1])
    assert_equal(*totals)
    assert_equal(paddle.grad(got, x)[0], paddle.grad(want, x)[0])
    for results in (got, want):
        results[0][1, 2] = 5
    for pair in zip(got, want):
        assert_equal(*pair)


def test_a_write_to_one_of_two_aliased_arguments():
    function = to_static(lambda a, b: a.add_(paddle.ones([2])) + b)
    assert function(paddle.zeros([2]), paddle.zeros([2])).tolist() == [1, 1]
    x = paddle.zeros([2])
    assert function(x, x[:]).tolist() == [2, 2]
    assert function(x, x).tolist() == [4, 4]


def test_changed_surroundings_are_noticed(monkeypatch):
    class Model(nn.Layer):
        shift = 0

        def __init__(self):
            super().__init__()
            self.inner, self.options = nn.Linear(2, 2), types.SimpleNamespace(powers=[1])

        def forward(self, x):
            y = self.inner(x) * SCALE + self.shift + offset + paddle.to_tensor(table)
            return y ** self.options.powers[0] if self.training else -y

    offset, table, x = 0, np.zeros(2, "float32"), paddle.ones([1, 2])
    model = captured(Model())
    changes = [
        lambda: None,
        lambda: monkeypatch.setitem(globals(), "SCALE", 3.0),
        lambda: setattr(Model, "shift", 4),
        lambda: model.options.powers.insert(0, 2),
        lambda: table.fill(1),
        lambda: model.inner.weight.set_value(np.ones((2, 2), "float32")),
        lambda: setattr(model, "inner", nn.Linear(2, 2)),
        model.eval,
    ]
    for change in changes:
        change()
        assert_equal(model(x), Model.forward(model, x))
    offset = 5
    assert_equal(model(x), Model.forward(model, x))


def test_a_global_that_is_only_named_like_an_attribute_changes_nothing(monkeypatch):
    function, x = captured(lambda x: x.sum()), paddle.ones([2])
    for step in range(20):
        monkeypatch.setitem(globals(), "sum", step)
        assert function(x).item() == 2


def test_a_frozen_parameter_gets_no_gradient():
    model, x = captured(nn.Linear(2, 2)), paddle.ones([1, 2])
    model(x)
    model.weight.stop_gradient = True
    model(x).backward()
    assert model.weight.grad is None
    assert model.bias.grad.tolist() == [1, 1]


def test_methods_belong_to_their_instances():
    class Model(nn.Linear):
        @to_static(full_graph=True)
        def forward(self, x):
            return super().forward(x) + 1

    x = paddle.ones([1, 2])
    for model in (Model(2, 2), Model(2, 2), copy.deepcopy(captured(nn.Linear(2, 2)))):
        extra = isinstance(model, Model)
        assert_equal(model(x), x @ model.weight + model.bias + extra)


def test_what_cannot_be_captured_runs_eagerly(capsys):
    log, x = [], paddle.ones([2])

    def appends(x):
        log.append(x + len(log))
        return log[-1]

    branches = to_static(lambda x: x * 2 if x.sum() > 0 else x * 3)
    assert (branches(x).tolist(), branches(-x).tolist()) == ([2, 2], [-3, -3])
    appending = to_static(appends)
    assert [appending(x)[0].item() for _ in range(12)] == [*range(1, 13)]
    assert len(log) == 12
    noisy = to_static(lambda x: x + np.random.rand())
    assert noisy(x)[0] != noisy(x)[0]
    printing = to_static(lambda x: print("once") or x)
    printing(x), printing(x)
    assert capsys.readouterr().out == "once\nonce\n"
    with pytest.raises(TypeError, match=r"test_to_static.py:\d+: .* cannot be one graph"):
        captured(lambda x: x * x.sum().item())(x)


def test_errors():
    with pytest.raises(ValueError, match=r"^matmul: "):
        to_static(lambda x: x @ x)(paddle.ones([2, 3]))
    spec = paddle.static.InputSpec([None, 2])
    with pytest.raises(ValueError, match="does not fit"):
        to_static(lambda x: x, [spec], full_graph=True)(paddle.ones([2, 3]))
    x = leaf(3) * 1
    y = captured(lambda x: x.sin())(x)
    x[0] = 1
    with pytest.raises(RuntimeError, match="overwritten"):
        y.backward()
