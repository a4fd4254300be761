"""A graph with folded and packed weights gives what the graph gave."""

import numpy as np
import pytest

import paddle
from oarlock.graph import ir
from oarlock.runtime.executable import frozen
from paddle import nn
from paths import path, program


def freeze(function, shape):
    with program() as main:
        x = paddle.static.data("x", shape)
        outputs = [y._data for y in function(x)]
    weights = {var: tensor.numpy() for tensor, _, var in main._graph.captured.values()}
    return frozen(ir.prune(main._graph.nodes(), outputs), [x._data], outputs, weights)


def assert_same(function, executable, shape):
    x = paddle.randn(shape)
    for got, want in zip(executable([x.numpy()], {}), function(x), strict=True):
        want = want.numpy()
        np.testing.assert_allclose(
            got, want, 1e-4, 2e-5 * np.abs(want[np.isfinite(want)]).max(initial=0), strict=True
        )
        got[...] = np.nan  # a result is the caller's own


def primitives(executable):
    return [node.primitive.name for stage in executable._stages for node in stage.nodes]


def norm(channels):
    layer = nn.BatchNorm2D(channels).eval()
    for tensor in layer.parameters():
        tensor.set_value(paddle.rand([channels]) + 0.5)
    return layer


@pytest.mark.parametrize(
    "layer",
    [
        lambda: nn.Conv2D(40, 37, 3, padding=1),  # by Winograd's method, at the larger sizes
        lambda: nn.Conv2D(40, 37, 3, 2, dilation=2),
        lambda: nn.Conv2D(40, 37, 1),
        lambda: nn.Sequential(nn.Conv2D(40, 40, 5, padding=2, groups=40), nn.Conv2D(40, 37, 1)),
        lambda: nn.Sequential(nn.Conv2D(40, 20, 3, groups=2), nn.Conv2DTranspose(20, 37, 2, 2)),
    ],
)
def test_convolution_with_a_norm(layer):
    model, scale = nn.Sequential(layer(), norm(37)), paddle.to_tensor([1.5])

    def function(x):
        return [nn.functional.relu(2 - model(x) * scale / 3)]

    executable = freeze(function, [None, 40, None, None])
    assert primitives(executable)[-2:] == ["add", "relu"]
    assert not {"sqrt", "divide", "subtract"} & set(primitives(executable))
    for shape in [(1, 40, 9, 8), (2, 40, 28, 28), (2, 40, 32, 24), (2, 40, 24, 36)]:
        assert_same(function, executable, shape)


@pytest.mark.parametrize("compiled", [False, True])
def test_products_shared_values_and_constant_results(compiled):
    linear, stack = nn.Linear(700, 45), paddle.randn([3, 45, 20])

    def function(x):
        y = linear(x)
        halved = y * 0.5
        return [halved + 1, halved, y @ stack * 3, linear.weight.T, 1 / y.exp(), x * float("inf")]

    with path(compiled):
        executable = freeze(function, [None, 700])
        for rows in (1, 7, 50, 7):
            assert_same(function, executable, [rows, 700])
