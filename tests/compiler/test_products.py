"""Generated products and convolutions, at sizes where blocking, packing and Winograd apply."""

import random

import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from oarlock.core import events
from oarlock.core.state import settings
from paths import path

SIZES = [1, 2, 3, 5, 6, 7, 15, 16, 17, 33, 97, 130, 401, 1031]


def seeds(quick, slow):
    return [*range(quick), *(pytest.param(n, marks=pytest.mark.slow) for n in range(quick, slow))]


def arranged(rng, shape, dtype):
    """A random tensor of this shape, in a random layout."""
    order = rng.sample(range(len(shape)), len(shape))
    steps = [rng.choice([1, 1, 1, 1, 2, -1]) for _ in shape]
    whole = paddle.randn([shape[axis] * abs(steps[axis]) for axis in order], dtype)
    return whole.transpose(np.argsort(order).tolist())[tuple(slice(None, None, s) for s in steps)]


def relative_error(got, want):
    return np.abs(got.numpy() - want).max() / np.abs(want).max()


@pytest.fixture
def kernels(monkeypatch):
    names = []
    listener = lambda kind, name, *_: kind == "kernel" and names.append(name)  # noqa: E731
    monkeypatch.setattr(events, "listeners", [listener])
    return names


@pytest.mark.parametrize("seed", seeds(60, 500))
def test_random_products(seed):
    rng = random.Random(seed)
    m, k, n = (rng.choice(SIZES) for _ in range(3))
    if seed % 6 == 0:
        m, k, n = min(m, 33), 5003, min(n, 97)
    batches = rng.choice([([], []), ([3], [3]), ([2, 1], [3]), ([2], []), ([], [2])])
    dtype = rng.choice(["float32", "float64"])
    x, y = arranged(rng, [*batches[0], m, k], dtype), arranged(rng, [*batches[1], k, n], dtype)
    a, b = (t.numpy().astype("float64") for t in (x, y))
    with path(compiled=True):
        got = (x @ y).numpy()
    assert (np.abs(got - a @ b) <= 8 * np.finfo(dtype).eps * (np.abs(a) @ np.abs(b))).all()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("k, n", [(33, 35), (401, 2500), (5003, 67), (7001, 1031)])
def test_vector_times_matrix_in_both_layouts(k, n, dtype, kernels):
    x, bias = paddle.randn([k], dtype), paddle.randn([n], dtype)
    layer = paddle.jit.to_static(lambda w: F.relu(x @ w + bias))
    for w in (paddle.randn([k, n + 3], dtype)[:, 2:-1], paddle.randn([n, k], dtype).T):
        want = np.maximum(x.numpy().astype("float64") @ w.numpy() + bias.numpy(), 0)
        kernels.clear()
        with path(compiled=True):
            assert relative_error(layer(w), want) < 64 * np.finfo(dtype).eps
        assert "product" in kernels[0]


@pytest.mark.parametrize("m, k, n", [(67, 900, 45), (301, 50, 1031)])
def test_bias_activation_and_residual_join_the_product(m, k, n, kernels):
    x, w, bias, residual = (paddle.randn(s) for s in ([3, m, k], [k, n], [n], [3, m, n]))

    def block(x):
        return F.gelu(x @ w + bias) + residual

    with path(compiled=False):
        want = block(x).numpy()
    kernels.clear()
    assert relative_error(paddle.jit.to_static(block)(x), want) < 2e-6
    assert len(kernels) == 1


def test_a_fault_in_an_epilogue_is_raised():
    x, table = paddle.ones([70, 70]), paddle.ones([70])
    with pytest.raises(IndexError, match="index 70"):
        paddle.jit.to_static(lambda x: table[(x @ x).cast("int64")])(x)


def test_bits_do_not_depend_on_the_thread_count(monkeypatch):
    monkeypatch.setattr(settings, "threads", 0)
    x, y = paddle.randn([203, 3001]), paddle.randn([3001, 310])
    results = set()
    for threads in (1, 2, 5):
        paddle.base.core.set_num_threads(threads)
        results.add(paddle.jit.to_static(lambda: x @ y)().numpy().tobytes())
    assert len(results) == 1
    with pytest.raises(ValueError, match="set_num_threads"):
        paddle.base.core.set_num_threads(0)


def convolve_with_gradients(x, w, g, **options):
    x, w = (t.detach() for t in (x, w))
    x.stop_gradient = w.stop_gradient = False
    y = F.conv2d(x, w, **options)
    return y, *paddle.grad(y, [x, w], g)


@pytest.mark.parametrize("seed", seeds(3, 24))
def test_winograd_keeps_float32_accuracy(seed, kernels):
    rng = random.Random(seed)
    batch, height, width = rng.choice([(5, 14, 15), (1, 37, 30), (3, 59, 52)])
    channels, filters = rng.choice([32, 45, 256]), rng.choice([32, 70])
    padding = [rng.choice([0, 1, 1, 2]) for _ in range(4)]
    x = arranged(rng, [batch, channels, height, width], "float32").abs()
    w = arranged(rng, [filters, channels, 3, 3], "float32")
    g = paddle.randn([batch, filters, height + sum(padding[:2]) - 2, width + sum(padding[2:]) - 2])
    with path(compiled=False):
        exact = convolve_with_gradients(*(t.cast("float64") for t in (x, w, g)), padding=padding)
    for got, want in zip(convolve_with_gradients(x, w, g, padding=padding), exact):
        assert relative_error(got, want.numpy()) < 1e-5
    assert any(name.startswith("[36, ") and "product" in name for name in kernels)


@pytest.mark.parametrize("seed", seeds(10, 80))
def test_large_convolutions_in_any_layout(seed):
    rng = random.Random(seed)
    groups = rng.choice([1, 1, 3, 24])
    channels, filters = (groups * rng.choice([1, 2] if groups > 3 else [1, 7, 40]) for _ in "ab")
    options = {
        "stride": [rng.randint(1, 3), rng.randint(1, 2)],
        "padding": [rng.randint(0, 3) for _ in range(4)],
        "dilation": rng.choice([1, 1, 2, 3]),
        "groups": groups,
    }
    x = arranged(rng, [rng.randint(1, 4), channels, 41, 36], "float64")
    w = arranged(
        rng, [filters, channels // groups, rng.randint(1, 5), rng.randint(1, 3)], "float64"
    )
    with path(compiled=False):
        g = arranged(rng, F.conv2d(x, w, **options).shape, "float64")
        exact = convolve_with_gradients(x, w, g, **options)
    with path(compiled=True):
        for got, want in zip(convolve_with_gradients(x, w, g, **options), exact):
            assert relative_error(got, want.numpy()) < 1e-12


@pytest.mark.parametrize("seed", range(24))
def test_depthwise_convolution(seed):
    rng = random.Random(seed)
    channels, rank = rng.choice([4, 16, 21, 40, 1030]), rng.choice([1, 2, 2])
    lengths = [rng.randint(1, 5) for _ in range(rank)]
    options = {
        "stride": [rng.randint(1, 3) for _ in lengths],
        "dilation": [rng.randint(1, 2) for _ in lengths],
        "padding": [rng.randint(0, 6) for _ in range(2 * rank)],
        "groups": channels,
    }
    shape = [rng.randint(1, 3), channels, *[rng.randint(9, 11)] * (rank - 1), rng.randint(9, 70)]
    x, weight = (paddle.randn(s, requires_grad=True) for s in (shape, [channels, 1, *lengths]))

    def run(compiled):
        with path(compiled):
            y = getattr(paddle.nn.functional, f"conv{rank}d")(
                x, weight, weight.flatten()[:channels], **options
            )
            return y, *paddle.grad(y.square(), x)

    for got, want in zip(run(True), run(False)):
        np.testing.assert_allclose(got.numpy(), want.numpy(), 1e-4, 1e-3, strict=True)


@pytest.mark.parametrize("filters", [1, 3])
@pytest.mark.parametrize("stride", [(2,), (2, 2), (1, 3)])
def test_transposed_convolution_whose_windows_tile_the_result(filters, stride):
    x = paddle.randn([2, 24, *[7, 19][-len(stride) :]])
    weight = paddle.randn([24, filters, *stride])
    function, results = getattr(paddle.nn.functional, f"conv{len(stride)}d_transpose"), []
    for compiled in (True, False):
        with path(compiled):
            results.append(function(x, weight, stride=stride).numpy())
    np.testing.assert_allclose(*results, 1e-4, 1e-4, strict=True)
