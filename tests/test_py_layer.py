import gc
import weakref

import numpy as np
import pytest

import paddle
from paddle.autograd import Function, PyLayer, PyLayerContext
from paddle.autograd.py_layer import once_differentiable
from paths import path, program


def leaf(values=(1.0, 2.0)):
    return paddle.to_tensor(values, stop_gradient=False)


def custom(forward, backward):
    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    return type("Custom", (PyLayer,), methods).apply


class Steep(Function):
    """The exponential, but each derivative is three times the one before."""

    @staticmethod
    def forward(ctx, x, factor=3):
        y, ctx.factor = x.exp(), factor
        ctx.save_for_backward(y)
        return y

    @staticmethod
    def backward(ctx, g):
        return g * ctx.saved_tensor()[0] * ctx.factor


def derivatives(y, x, orders, gradients=lambda y, x: paddle.grad(y, x, create_graph=True)):
    return [y := gradients(y, x)[0] for _ in range(orders)]


def assert_steep(found, x):
    for order, g in enumerate(found, 1):
        np.testing.assert_allclose(g, 6**order * np.exp(2 * np.asarray(x)), 1e-5)


def test_derivatives_of_every_order_use_backward():
    x = leaf()
    assert_steep(derivatives(Steep.apply(x * 2) * 1, x, 3), x)


@pytest.mark.parametrize("compiled", [False, True])
def test_under_to_static(compiled):
    x, function = leaf(), paddle.jit.to_static(lambda x: Steep.apply(x * 2), full_graph=True)
    with path(compiled):
        assert_steep(derivatives(function(x), x, 3), x)
        function(x).backward()
    assert_steep([x.grad], x)


def test_in_a_program():
    with program() as main:
        x = paddle.static.data("x", [-1])
        x.stop_gradient = False
        found = derivatives(Steep.apply(x * 2), x, 2, paddle.static.gradients)
    values = np.float32([0, 1, 2])
    assert_steep(paddle.static.Executor().run(main, {"x": values}, found), values)


def test_to_static_with_tensors_from_outside():
    weight, scale = leaf([3.0, 4.0]), paddle.to_tensor(5.0)
    times = custom(lambda ctx, x, w: ctx.save_for_backward(w) or x * w, lambda ctx, g: (g, g * 2))
    x = leaf()
    paddle.jit.to_static(lambda x: times(x, weight), full_graph=True)(x).backward()
    assert (x.grad.tolist(), weight.grad.tolist()) == ([1, 1], [2, 2])
    scaled = custom(lambda ctx, x: x * 1, lambda ctx, g: g * scale)
    y = paddle.jit.to_static(lambda x: scaled(x))(x)
    assert paddle.grad(y, x)[0].tolist() == [5, 5]


def test_once_differentiable():
    x = leaf()
    square = custom(lambda ctx, x: x * x, once_differentiable(lambda ctx, g: 2 * g * x))
    (g,) = paddle.grad(square(x), x, create_graph=True)
    assert g.tolist() == [2, 4] and paddle.grad(g, x, allow_unused=True) == [None]


def test_lists_keywords_and_other_values():
    def forward(ctx, pair, label, *, z, constant):
        assert isinstance(ctx, PyLayerContext) and not paddle.is_grad_enabled()
        ctx.save_for_backward(z, None, [constant, 7])
        return label, [pair[0] * 2, pair[1] * 3], z.argmax(), z * 4

    def backward(ctx, pair, position, last):
        assert ctx.saved_tensor()[0] is z and ctx.saved_tensor()[2][1] == 7
        assert position.dtype == paddle.int64 and last.tolist() == [0, 0]
        return [pair[0] * 20, pair[1] * 30], last + 40

    x, y, z = leaf(), leaf(), leaf()
    label, pair, position, _ = custom(forward, backward)([x, y], "a", z=z, constant=x.detach())
    (pair[0] + 2 * pair[1]).backward()
    assert (label, position.stop_gradient) == ("a", True)
    assert [float(t.grad[0]) for t in (x, y, z)] == [20, 60, 40]


def test_marks_on_results():
    def forward(ctx, x):
        results = x * 2, x * 3, x * 4
        ctx.mark_non_differentiable(results[1])
        ctx.set_materialize_grads(False)
        ctx.set_grad_in_dtype_consistent(False)
        return results

    seen, x = [], leaf()
    results = custom(forward, lambda ctx, *gs: seen.extend(gs) or gs[0])(x)
    results[0].backward(paddle.ones([2], "float64"))
    assert [y.stop_gradient for y in results] == [False, True, False]
    assert (seen[0].dtype, seen[1:], x.grad.dtype) == (paddle.float64, [None] * 2, paddle.float32)


@pytest.mark.parametrize("wrap", [lambda f: f, paddle.jit.to_static])
def test_in_place(wrap):
    double = custom(lambda ctx, x: x.scale_(2), lambda ctx, g: g * 7)

    def run(x):
        whole = x * 1
        part = whole[:1]
        assert double(part) is part
        return whole

    y = wrap(run)(x := leaf())
    y.backward()
    assert (y.tolist(), x.grad.tolist()) == ([2, 2], [7, 1])


def test_returning_an_input():
    x = leaf()
    with pytest.raises(ValueError, match="mark_not_inplace"):
        custom(lambda ctx, x: x, lambda ctx, g: -g)(x)
    y = custom(lambda ctx, x: ctx.mark_not_inplace(x) or x, lambda ctx, g: -g)(x)
    y.backward()
    assert x.is_leaf and y.data_ptr() == x.data_ptr() and x.grad.tolist() == [-1, -1]


def test_a_result_that_is_a_view_keeps_its_gradient_through_a_write():
    x = leaf()
    y = custom(lambda ctx, x: (x * 1).reshape([2, 1]), lambda ctx, g: g * 3)(x)
    y[0] = 0
    y.backward()
    assert x.grad.tolist() == [0, 3]


@pytest.mark.parametrize(
    ("backward", "message"),
    [
        (lambda g: (g, g, None, None), "4 gradients for 3"),
        (lambda g: g, "1 gradients for 3"),
        (lambda g: (g, g, g), "must be None"),
        (lambda g: (g, 1), "a Tensor or None"),
        (lambda g: (g, [g]), "a Tensor or None"),
        (lambda g: (g, paddle.ones([5])), r"shape \[5\]"),
    ],
)
def test_bad_gradients(backward, message):
    y = custom(lambda ctx, *xs: sum(xs), lambda ctx, g: backward(g))(leaf(), leaf(), paddle.ones(2))
    with pytest.raises(ValueError, match=f"^Custom: .*{message}"):
        y.backward()


def test_other_refusals():
    with pytest.raises(ValueError, match="must return a Tensor"):
        custom(lambda ctx, x: None, None)(leaf())
    with pytest.raises(NotImplementedError, match="forward"):
        PyLayer.apply(leaf())
    (y := Steep.apply(leaf())).backward()
    with pytest.raises(RuntimeError, match="retain_graph"):
        y.backward()


def test_a_saved_result_is_freed_without_the_collector():
    gc.disable()
    try:
        y = Steep.apply(leaf())
        references = [weakref.ref(part) for part in (y, y._node, y._data)]
        del y
        assert [reference() for reference in references] == [None] * 3
    finally:
        gc.enable()
