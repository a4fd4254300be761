import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import paddle


def leaf(value=2.0):
    return paddle.to_tensor(value, stop_gradient=False)


def test_any_order():
    y = (x := leaf()) ** 5
    for want in (80, 160, 240, 240, 120):
        (y,) = paddle.grad(y, x, create_graph=True)
        assert float(y) == want


def test_complex_and_integer_gradients():
    z, n = leaf(3 + 4j), leaf(3)
    z.abs().backward()
    (n * n).backward()
    assert (complex(z.grad), n.grad.item()) == (pytest.approx(0.6 + 0.8j), 6)


def test_no_grad_retain_graph_and_unused_inputs():
    x = leaf()
    assert paddle.no_grad()(lambda: x * x)().stop_gradient
    y = x * x
    assert paddle.grad(y, [leaf()], allow_unused=True) == [None]
    with pytest.raises(ValueError, match="allow_unused"):
        paddle.grad(y, [leaf()])
    y.backward(retain_graph=True)
    y.backward()
    assert float(x.grad) == 8
    with pytest.raises(RuntimeError, match="retain_graph"):
        y.backward()


def test_gradients_alias_nothing():
    x, y, z, seed, replacement = (leaf([1.0]) for _ in range(5))
    z.register_hook(lambda g: replacement)
    (x + y + z).backward(seed)
    with paddle.no_grad():
        seed[0] = replacement[0] = x.grad[0] = 7
    assert (float(x.grad), float(y.grad), float(z.grad)) == (7, 1, 1)


def test_hooks():
    x = leaf()
    handle = x.register_hook(lambda g: g * 10)
    (x * 1).backward()
    assert handle.remove() and not handle.remove()
    (x * 1).backward()
    assert float(x.grad) == 11
    x.register_hook(lambda g: paddle.ones([3]))
    with pytest.raises(ValueError, match="hook"):
        (x * 1).backward()


@pytest.mark.parametrize("step", [lambda y: y + y - y, lambda y: y[None].reshape([])])
def test_long_chains_run_backward_and_are_dropped(step):
    y = x = leaf()
    for _ in range(50_000):
        y = step(y)
    y.backward(retain_graph=True)
    last = weakref.ref(y)
    del y
    assert (float(x.grad), last()) == (1, None)


def test_threads_add_to_one_gradient():
    x = leaf([1.0] * 1000)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: (x * 2).sum().backward(), range(400)))
    assert set(x.grad.tolist()) == {800}


def test_memory_is_freed_without_the_collector():
    gc.disable()
    try:
        y = leaf([1.0]).exp()
        y.retain_grads()
        y[:].register_hook(lambda g: g)
        references = [weakref.ref(part) for part in (y, y._node, y._data)]
        del y
        assert [reference() for reference in references] == [None] * 3
    finally:
        gc.enable()


def test_grad_runs_hooks_but_not_those_of_leaves():
    middle = (x := leaf()) * 2
    x.register_hook(lambda g: g * 100)
    middle.register_hook(lambda g: g * 5)
    assert [float(g) for g in paddle.grad(middle * 1, [middle, x])] == [5, 10]


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda x, y: paddle.grad(y, [x, x]), RuntimeError),
        (lambda x, y: paddle.grad([y, y], x), RuntimeError),
        (lambda x, y: paddle.grad([], x), AssertionError),
        (lambda x, y: paddle.grad(y, 1), AssertionError),
        (lambda x, y: paddle.grad(y, x, [x, x]), AssertionError),
        (lambda x, y: paddle.grad(y, x, create_graph=1), AssertionError),
        (lambda x, y: paddle.grad(y, x, only_inputs=False), AssertionError),
        (lambda x, y: paddle.grad(y, x, no_grad_vars=x), ValueError),
        (lambda x, y: paddle.autograd.backward([y, y]), AssertionError),
        (lambda x, y: paddle.autograd.backward(y, paddle.ones([3])), AssertionError),
        (lambda x, y: paddle.autograd.backward(y, retain_graph="yes"), AssertionError),
    ],
)
def test_refusals(call, error):
    with pytest.raises(error, match=r"^(grad|backward): "):
        call(x := leaf(), x * 2)


def test_the_backward_graph_is_drawn(tmp_path):
    x, folder = leaf(), str(tmp_path / "new")
    paddle.grad(x.exp() * x, x, dump_backward_graph_path=folder)
    paddle.autograd.backward(x.exp() * x, dump_backward_graph_path=folder)
    first, second = (file.read_text() for file in tmp_path.glob("new/*.dot"))
    assert first == second and first.count("->") == 3 and '"exp float32[]"' in first
