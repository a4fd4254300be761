"""With `full_graph=True`, Python's control flow on tensors is one graph that equals eager mode."""

import numpy as np
import pytest

import paddle
from paddle import nn
from paddle.jit import to_static

CASES = []


def case(function):
    CASES.append(function)
    return function


@case
def branches(x):
    scale = 2
    if x.sum() > 1:
        y, scale = x * x, 3
    elif x.sum() > 0 and not x[0] > 0.5:
        unused = x.sum()
        y = x.sin() * unused
    else:
        y = -x
    return y * scale


@case
def early_returns(x):
    if x.max() < 0:
        return x * 2, {"sum": x.sum()}
    y = x.exp()
    if y.mean() > 1.5:
        if x[0] > 0.6:
            return y, {"sum": y.sum()}
        y = y * x
    return y + 1, {"sum": x.prod()}


@case
def expressions(x):
    total = x.sum()
    y = x.cos() if 0 < total < 2 or x[-1] < -0.8 else x
    return y * max(total, 0.5) + float(x[0]) + int(x[1] * 3)


@case
def short_circuit(x):
    index = (x > 0).sum()
    return x * 2 if index < 3 and x[index] < 0 else x


@case
def while_with_jumps(x):
    steps, total = 0, 0
    while total < 5:
        steps += 1
        if steps > 6:
            break
        if steps % 2 == 0:
            continue
        total = total + x.square().sum()
    else:
        total = total * 2
    return x * total * steps


@case
def endless_until_return(x):
    while True:
        x = x * 1.5
        for bound in (3.0, 2.0):
            if x.abs().max() > bound:
                return x * bound


@case
def range_of_a_tensor(x):
    for i in range(1, (x > 0).sum() + 2):
        last = x.sin() * i
        x = x + last
    return x + last


@case
def long_range_with_break(x):
    for i in range(10_000):
        if x.abs().sum() > 20:
            break
        x = x * 2 + i
    return x


@case
def python_items_with_break(x):
    for function in (paddle.sin, paddle.exp, paddle.tanh):
        x = function(x)
        if x.sum() > 3.5:
            break
    return x


@case
def over_unknown_length(x):
    total = paddle.zeros([], x.dtype)
    for number, (a, b) in enumerate(zip(x[x > 0], x), 1):
        total += a * b * number
    return total + x


@case
def growing_list(x):
    found, record = [x], {"count": 0}
    while found[-1].abs().sum() < 9:
        found.append(found[-1] * 2)
        record["count"] += 1
    return paddle.stack(found, 1) * record["count"], paddle.concat(found) * len(found), found


@case
def list_from_nothing(x):
    rows = []
    for i in range((x != 0).sum()):
        rows.append(x * i)
    return paddle.stack(rows)


@case
def writes_in_place(x):
    y = x * 1
    for i in range((x > 0).sum()):
        y[i] = x[i] * x[i]
    return y


def helper(x):
    return x.tanh() if x.mean() > 0 else x * x


@case
def calls_and_closures(x):
    def bump():
        nonlocal x
        if x.sum() > 0:
            x = x + 1

    bump()
    return helper(x) + sum(map(lambda y: y if y.sum() > 0 else -y, [x]))  # noqa: C417


@case
def guards(x):
    assert x.abs().max() < 10, "too large"
    if x.min() < -5:
        raise FloatingPointError("too small")
    return x * 2


INPUTS = [[0.9, 0.8, 0.7], [0.3, -0.2, 0.4], [-0.5, -0.1, -0.9], [0.55, 0.5, 0.3], [0.2, 0.1, -0.1]]


def with_gradient(function, numbers):
    x = paddle.to_tensor(numbers, stop_gradient=False)
    results = paddle.utils.flatten(function(x))
    return [*results, *paddle.grad(sum(y.square().sum() for y in results), x)]


@pytest.mark.parametrize("function", CASES)
def test_equals_eager(function):
    compiled = to_static(function, full_graph=True)
    for numbers in INPUTS:
        pairs = zip(with_gradient(compiled, numbers), with_gradient(function, numbers), strict=True)
        for got, want in pairs:
            np.testing.assert_allclose(got.numpy(), want.numpy(), 1e-5, 1e-6, strict=True)
    assert compiled.get_traced_count() == 1
    assert not compiled.diagnostics


def test_failed_checks_raise_as_in_eager_mode():
    compiled = to_static(guards, full_graph=True)
    with pytest.raises(AssertionError, match="too large"):
        compiled(paddle.to_tensor([11.0]))
    with pytest.raises(FloatingPointError):
        compiled(paddle.to_tensor([-6.0]))


def test_layers_methods_and_decorators():
    class Gate(nn.Linear):
        __limit = 0.0

        @paddle.no_grad()
        def _flip(self, x):
            return -x if x.sum() > self.__limit else x

        def forward(self, x):
            if x.mean() > 0:
                return super().forward(x)
            return self._flip(x)

    model = nn.Sequential(Gate(2, 2), Gate(2, 2))
    compiled = to_static(lambda x: model(x), full_graph=True)
    for x in paddle.randn([8, 1, 2]):
        np.testing.assert_allclose(compiled(x.clone()).numpy(), model(x).numpy(), 1e-6)


def test_print_happens_on_every_run(capsys):
    @to_static(full_graph=True)
    def function(x):
        if x > 0:
            print("positive", x.shape, end="!")
        return x

    for number in (1, -1, 2):
        function(paddle.to_tensor(number))
    assert capsys.readouterr().out.count("positive") == 2
    assert "def function" in function.code


def test_what_cannot_be_captured_raises_at_its_line():
    def mixed(x):
        y = None if False else "text"
        if x > 0:
            y = x
        return y

    def reads(x):
        y = x + 1
        return y * y.item()

    def counts(x):
        calls.append(1)
        return x

    calls = []
    for function, offset, reason in [
        (mixed, 4, "y has no one type"),
        (reads, 2, "no elements"),
        (counts, 1, "changes calls"),
    ]:
        line = function.__code__.co_firstlineno + offset
        with pytest.raises(TypeError, match=f"test_full_graph.py:{line}: .*{reason}"):
            to_static(function, full_graph=True)(paddle.ones([]))
    assert calls == []


def test_marks_and_rollback():
    marked = paddle.jit.not_to_static(lambda x: x if x > 0 else -x)
    assert to_static(marked) is marked
    with pytest.raises(TypeError, match="cannot be one graph"):
        to_static(lambda x: marked(x), full_graph=True)(paddle.ones([]))
    layer = to_static(nn.Linear(1, 1))
    assert layer.forward.rollback() == layer.forward
