"""`saved_tensors_hooks`, and `recompute`, which drops saved tensors in the same way."""

import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import paddle
from paddle import nn
from paddle.autograd import PyLayer, saved_tensors_hooks
from paddle.autograd.recompute import recompute


class Exp(PyLayer):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(y := x.exp())
        return y

    @staticmethod
    def backward(ctx, g):
        return g * ctx.saved_tensor()[0]


def leaf(*shape):
    return paddle.to_tensor(paddle.randn(shape), stop_gradient=False)


def two_orders(y, inputs):
    first = paddle.grad(y * y, inputs, create_graph=True)
    return [g.numpy() for g in (*first, *paddle.grad([g * g for g in first], inputs))]


FUNCTIONS = [paddle.exp, nn.functional.softmax, Exp.apply, paddle.jit.to_static(lambda x: x.sin())]


@pytest.mark.parametrize("size", [3, 3000])
@pytest.mark.parametrize("function", FUNCTIONS)
def test_backward_reads_only_what_the_hooks_kept(function, size):
    x, stored = leaf(size), []
    want = two_orders(function(x * 1), [x])
    middle = x * 1
    with saved_tensors_hooks(lambda t: stored.append(t.numpy()) or stored[-1], paddle.to_tensor):
        y = function(middle)
    memory, count = weakref.ref(middle._data), len(stored)
    del middle
    assert count and memory() is None
    np.testing.assert_allclose(two_orders(y, [x]), want, 1e-5, 1e-12)
    assert len(stored) == count


@pytest.mark.parametrize("function", [paddle.atan2, paddle.multiply])
def test_each_tensor_is_packed_and_unpacked_once_and_in_order(function):
    x, y, seen = leaf(1), leaf(1), []

    def note(tensor):
        seen.append(float(tensor))
        return tensor

    with saved_tensors_hooks(note, note):
        result = function(x, y)
    result.backward()
    assert seen == [float(x), float(y)] * 2


def test_hooks_nest_and_belong_to_a_thread():
    x = paddle.to_tensor(0.0, stop_gradient=False)
    with saved_tensors_hooks(lambda t: t * 2, lambda t: t):
        with saved_tensors_hooks(lambda t: t, lambda t: t * 5):
            inner = x.exp()
        with ThreadPoolExecutor(1) as pool:
            other = pool.submit(x.exp).result()
        outer = x.exp()
    assert [float(paddle.grad(y, x)[0]) for y in (inner, other, outer, x.exp())] == [5, 1, 2, 1]


@pytest.mark.parametrize("unpack", [lambda t: t.numpy(), lambda t: t[:1], lambda t: t > 0])
def test_unpacking_must_give_the_tensor_back(unpack):
    with saved_tensors_hooks(lambda t: t, unpack):
        y = leaf(2).exp()
    with pytest.raises(ValueError, match=r"exp saved a Tensor float32\[2\]"):
        y.backward()


@pytest.mark.parametrize("rows", [2, 600])
def test_recompute_gives_the_same_gradients_and_random_numbers(rows):
    block = nn.Sequential(nn.Linear(4, 4), nn.Dropout(0.5), nn.GELU(), nn.LayerNorm(4))
    x = leaf(rows, 4)

    def run(call):
        paddle.seed(1)
        y = call(lambda x, by: Exp.apply(call(block, block(x))) * by, x, by=0.5)
        between = paddle.rand([1])
        return [*two_orders(y, [x, *block.parameters()]), between, paddle.rand([1])]

    for got, want in zip(run(recompute), run(lambda f, *a, **k: f(*a, **k)), strict=True):
        np.testing.assert_array_equal(got, want)


def test_recompute_keeps_no_activation_and_runs_once_more():
    memories = []

    def function(x):
        memories.append(weakref.ref((middle := x.exp())._data))
        return middle.sin()

    y = recompute(function, x := leaf(3), use_reentrant=False)
    assert memories[0]() is None
    y.backward()
    assert [memory() for memory in memories] == [None, None]
    np.testing.assert_allclose(x.grad, x.exp().cos() * x.exp(), 1e-6)


def test_recompute_may_draw_anew_and_is_a_plain_call_in_a_graph():
    x = leaf(100)
    y = recompute(lambda x: x * paddle.rand([100]), x, preserve_rng_state=False)
    assert not paddle.allclose(paddle.grad(y, x)[0], y / x)
    y = paddle.jit.to_static(lambda x: recompute(paddle.sin, x), full_graph=True)(x)
    np.testing.assert_allclose(paddle.grad(y, x)[0], x.cos(), 1e-6)


def test_recompute_refuses_what_it_cannot_repeat():
    middle = leaf(2) * 1
    y = recompute(paddle.sin, middle)
    middle.scale_(2)
    with pytest.raises(RuntimeError, match="overwritten"):
        y.backward()
    steps = iter([paddle.sin, paddle.clone])
    with pytest.raises(RuntimeError, match="another course"):
        recompute(lambda x: next(steps)(x), middle).backward()
