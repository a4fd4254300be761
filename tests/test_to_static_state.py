"""`to_static` under changing sizes and state, around graph breaks, and on whole training steps."""

import copy
import dataclasses
import functools
import logging
import math
import os
import random
import time

import numpy as np
import pytest

import paddle
from paddle import nn
from paddle.jit import to_static


def assert_equal(got, want):
    np.testing.assert_allclose(got.numpy(), want.numpy(), 1e-4, 1e-5, strict=True)


def test_sizes_that_vary_become_symbolic():
    class Model(nn.Layer):
        def __init__(self):
            super().__init__()
            self.body = nn.Sequential(nn.Conv2D(2, 4, 3, 2, 1), nn.BatchNorm2D(4), nn.MaxPool2D(2))

        def forward(self, x):
            y = self.body(x)
            n, c, h, w = y.shape
            assert isinstance(n, int) and h * w > 0
            tokens = y.reshape([n, c, h * w]).transpose([0, 2, 1])
            return tokens[:, : h * w - 1].sum(1) / w + paddle.arange(n).cast("float32")[:, None]

    eager = Model()
    model = to_static(copy.deepcopy(eager))
    for shape in [(2, 8, 8), (3, 8, 8), (3, 12, 8), (1, 12, 16), (5, 4, 4), (2, 9, 30)]:
        x = paddle.randn([shape[0], 2, *shape[1:]])
        assert_equal(model(x), eager(x))
    assert_equal(model.body[1]._mean, eager.body[1]._mean)
    assert model.forward.get_traced_count() == 3, "\n".join(model.forward.diagnostics)
    assert all("called with shapes" in line for line in model.forward.diagnostics)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x * 2 if x.shape[0] > 3 else x - 1,
        lambda x: x * (x.shape[0] % 2 == 0),
        lambda x: x / math.sqrt(x.shape[0]),
        lambda x: sum(x[i] * i for i in range(len(x))),
        lambda x: x + [1, 2, 3, 4, 5, 6, 7][x.shape[0]],
        lambda x: x.squeeze(),
        lambda x: x[1:].squeeze(0),
        lambda x: x * np.prod(x.shape).item() * {2: 5}.get(x.shape[0], 1),
        lambda x: paddle.to_tensor(x.shape) * max(x.shape) * x.size,
        lambda x: x.unbind()[-1] * int(f"{x.shape[0]}"),
        lambda x: (y := x * 1, y.T.reshape([-1]).fill_(0))[0],
    ],
)
def test_code_that_looks_at_sizes(function):
    compiled = to_static(function)
    for size in (3, 4, 2, 1, 5, 6, 3, 1):
        x = paddle.randn([size, 2])
        assert_equal(compiled(x), function(x))
    assert not any("eagerly" in line for line in compiled.diagnostics)


def test_only_the_state_that_the_code_names_matters():
    class Options:
        __slots__ = ("scale", "unused")

    model, x = nn.Linear(2, 2), paddle.ones([1, 2])
    model.history, model.options = [], Options()
    model.options.scale = 2.0
    function = to_static(lambda x: model(x) * model.options.scale)
    for step in range(30):
        model.history.append(step)
        model.options.unused, model.options.scale = step, float(2 + step // 20)
        assert_equal(function(x), model(x) * model.options.scale)
    assert function.get_traced_count() == 2
    (line,) = function.diagnostics
    assert "scale has changed" in line and line.startswith(f"{__file__}:")


@pytest.mark.parametrize(
    "outside",
    [
        lambda path: random.random(),
        lambda path: time.perf_counter_ns() % 10**6,
        lambda path: np.random.default_rng().random(),
        lambda path: os.environ.setdefault("OARLOCK_TEST", "") or len(os.environ["OARLOCK_TEST"]),
        lambda path: len(path.read_text()),
        lambda path: len(open(path).close() or "") + path.stat().st_size,
    ],
)
def test_values_from_outside_are_never_stale(outside, tmp_path, monkeypatch):
    file, seen = tmp_path / "file", set()
    function = to_static(lambda x: x + len(str(found := outside(file))) + float(found))
    for step in range(1, 4):
        file.write_text("a" * step)
        monkeypatch.setenv("OARLOCK_TEST", "1" * step)
        seen.add(function(paddle.zeros([], "float64")).item())
    assert len(seen) == 3


def test_side_effects_happen_once_for_each_call(caplog):
    class Counter:
        calls = 0

    @functools.cache
    def table(size):
        return paddle.arange(size)

    def function(x):
        nonlocal total
        total += 1
        Counter.calls += 1
        return x + table(2) + total

    def logs(x):
        try:
            logging.getLogger("test").warning("called")
        except Exception:
            return x - 1
        return x

    total, compiled, x = 0, to_static(function), paddle.zeros([2], "int64")
    assert [compiled(x)[1].item() for _ in range(6)] == [2, 3, 4, 5, 6, 7]
    assert (total, Counter.calls, table(2).tolist()) == (6, 6, [0, 1])
    compiled = to_static(logs)
    assert [compiled(x).tolist() for _ in range(2)] == [[0, 0]] * 2
    assert len(caplog.records) == 2


def test_layers_around_a_break_stay_compiled():
    class Model(nn.Layer):
        def __init__(self):
            super().__init__()
            self.before, self.after = nn.Sequential(nn.Linear(3, 3), nn.Tanh()), nn.Linear(3, 2)

        def forward(self, x):
            y = self.before(x)
            if y.numpy().sum() > 0:
                y = -y
            return nn.ReLU()(self.after(y))

    eager = Model()
    model = to_static(copy.deepcopy(eager))
    for _ in range(6):
        x = paddle.randn([2, 3])
        model(x).sum().backward(), eager(x).sum().backward()
    for got, want in zip(model.parameters(), eager.parameters()):
        assert_equal(got.grad, want.grad)
    assert model.forward.get_traced_count() == 2
    line = Model.forward.__code__.co_firstlineno + 2
    assert model.forward.diagnostics[0].startswith(f"{__file__}:{line}: ")


def test_records_go_in_and_out():
    @dataclasses.dataclass
    class Record:
        value: paddle.Tensor
        label: str = "in"

    function = to_static(lambda r: Record(r.value * 2, r.label + "!"), full_graph=True)
    for number in (1.0, 2.0):
        result = function(Record(paddle.to_tensor(number)))
        assert (type(result), result.value.item(), result.label) == (Record, 2 * number, "in!")
    assert function.get_traced_count() == 1


def test_an_argument_is_made_to_carry_a_gradient():
    def function(x):
        x.stop_gradient = False
        return paddle.grad(x.sin(), x, create_graph=True)[0]

    compiled = to_static(function, full_graph=True)
    for _ in range(2):
        x = paddle.randn([3])
        compiled(x).sum().backward()
        assert_equal(x.grad, -x.sin())


def test_a_write_with_a_gradient_reaches_the_caller():
    compiled = to_static(lambda total, x: total[1:].add_(x * x).sum(), full_graph=True)
    total, x = paddle.ones([3]), paddle.to_tensor([2.0, 3.0], stop_gradient=False)
    (compiled(total, x) + total.sum()).backward()
    assert (total.tolist(), x.grad.tolist()) == ([1, 5, 10], [8, 12])


@pytest.mark.parametrize("set_to_zero", [False, True])
def test_backward_and_updates_in_one_graph(set_to_zero):
    def step(model, x, update):
        loss = model(x).square().mean()
        loss.backward()
        for parameter in model.parameters() if update else ():
            with paddle.no_grad():
                parameter.subtract_(0.1 * parameter.grad)
            parameter.clear_gradient(set_to_zero)
        return loss

    eager = nn.Sequential(nn.Linear(40, 70), nn.Tanh(), nn.Linear(70, 2))
    model, compiled = copy.deepcopy(eager), to_static(step, full_graph=True)
    for number in range(7):
        x = paddle.randn([4 + number, 40])
        loss = compiled(model, x, number % 2)
        assert_equal(loss, step(eager, x, number % 2))
    for got, want in zip(model.parameters(), eager.parameters()):
        assert_equal(got, want)
        assert_equal(got.grad, want.grad)
    with pytest.raises(RuntimeError, match="freed"):
        loss.backward()


def test_backward_into_a_history_outside_runs_eagerly():
    x = paddle.ones([2], requires_grad=True)
    to_static(lambda y: y.square().sum().backward())(x * 3)
    assert x.grad.tolist() == [18, 18]
    (found,) = to_static(lambda y: paddle.grad(y * x, x))(x * 3)
    assert found.tolist() == [6, 6]


def test_a_step_updates_in_place_unless_it_fails_or_the_memory_is_seen():
    def step(x, labels):
        nn.functional.cross_entropy(model(x), labels).backward()
        with paddle.no_grad():
            for parameter in model.parameters():
                parameter.subtract_(parameter.grad)
                parameter.clear_gradient()

    model = nn.Sequential(nn.Linear(70, 90), nn.Tanh(), nn.Linear(90, 50))
    compiled, x, labels = to_static(step, full_graph=True), paddle.randn([9, 70]), paddle.arange(9)
    for _ in range(3):
        compiled(x, labels)
    weight = model[2].weight
    address, before = weight._data.ctypes.data, weight.numpy()
    with pytest.raises(IndexError):
        compiled(x, labels + 45)
    np.testing.assert_array_equal(weight.numpy(), before)
    compiled(x, labels)
    assert weight._data.ctypes.data == address
    probe = paddle.ones([1, 90], requires_grad=True)
    product, before = probe @ weight, weight.numpy()
    compiled(x, labels)
    assert weight._data.ctypes.data != address and not np.array_equal(weight.numpy(), before)
    del product
