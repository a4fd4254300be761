import numpy as np
import pytest

import paddle
from paddle.sparse import nn, sparse_coo_tensor
from paddle.sparse.nn import functional


def cloud(rank, size=5):
    rng = np.random.default_rng(0)
    indices = rng.integers(0, 5, (rank + 1, 30))
    values = rng.normal(0, 4, (30, 2)).astype("float32")
    return sparse_coo_tensor(indices, values, [5, *[size] * rank, 2], stop_gradient=False)


def assert_same(x, y):
    assert (x.shape, x.indices().tolist()) == (y.shape, y.indices().tolist())
    np.testing.assert_array_equal(x.values().numpy(), y.values().numpy())


@pytest.mark.parametrize(
    ("layer", "function"),
    [
        (nn.ReLU(), functional.relu),
        (nn.ReLU6(), functional.relu6),
        (nn.LeakyReLU(0.5), lambda x: functional.leaky_relu(x, 0.5)),
        (nn.Softmax(1), lambda x: functional.softmax(x, 1)),
        (nn.MaxPool3D(3, 3, ceil_mode=True), lambda x: functional.max_pool3d(x, 3, 3, 0, True)),
    ],
)
def test_layers_without_parameters(layer, function):
    assert_same(layer(cloud(3)), function(cloud(3)))


@pytest.mark.parametrize(
    ("kind", "function", "rank"),
    [
        (nn.Conv2D, functional.conv2d, 2),
        (nn.Conv3D, functional.conv3d, 3),
        (nn.SubmConv2D, functional.subm_conv2d_igemm, 2),
        (nn.SubmConv3D, functional.subm_conv3d_igemm, 3),
    ],
)
def test_convolution_layers(kind, function, rank):
    layer = kind(2, 4, 3, padding=1, dilation=2, bias_attr=paddle.nn.initializer.Constant(1))
    assert layer.weight.shape == [*[3] * rank, 2, 4]
    assert_same(layer(cloud(rank)), function(cloud(rank), layer.weight, layer.bias, 1, 1, 2))


def test_sparse_channels_are_gathered_into_pixels():
    layer, x = nn.Conv2D(2, 3, 2), cloud(2)
    assert_same(layer(x.to_dense().to_sparse_coo(4)), layer(x))


def test_batch_norm_sees_the_stored_pixels_alone():
    x, layer = cloud(3), nn.BatchNorm(2, momentum=0.5)
    pixels = x.coalesce().values().numpy()
    want = (pixels - pixels.mean(0)) / np.sqrt(pixels.var(0) + 1e-5)
    np.testing.assert_allclose(layer(x).coalesce().values().numpy(), want, atol=1e-5)
    mean, variance = pixels.mean(0) / 2, (1 + pixels.var(0)) / 2
    want = (pixels - mean) / np.sqrt(variance + 1e-5)
    layer.eval()
    np.testing.assert_allclose(layer(x).coalesce().values().numpy(), want, atol=1e-5)


def test_a_network_learns_on_a_huge_grid():
    paddle.seed(0)
    layers = nn.SubmConv3D(2, 4, 3), nn.BatchNorm(4), nn.ReLU(), nn.MaxPool3D(2), nn.Conv3D(4, 1, 2)
    network, x = paddle.nn.Sequential(*layers), cloud(3, 10**6).detach()
    optimizer, losses = paddle.optimizer.SGD(0.1, network.parameters()), []
    for _ in range(8):
        loss = ((network(x).values() - 1) ** 2).mean()
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        losses.append(float(loss))
    assert losses[-1] < losses[0] / 2


def test_attention_over_a_long_sequence():
    length = 10**5
    steps = np.arange(length)
    pairs = sparse_coo_tensor([0 * steps, steps, steps[::-1]], np.ones(length)).to_sparse_csr()
    x = paddle.arange(length, dtype="float32").reshape([1, 1, length, 1])
    np.testing.assert_array_equal(functional.attention(x, x, x, pairs).numpy().ravel(), steps[::-1])


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: nn.Conv2D(2, 2, 3, groups=2), AssertionError),
        (lambda: nn.Conv3D(2, 2, 3, padding_mode="reflect"), AssertionError),
        (lambda: nn.Conv2D(2, 2, 3, data_format="NCHW"), ValueError),
        (lambda: nn.SubmConv2D(2, 2, 3, backend="other"), AssertionError),
        (lambda: nn.Conv3D(2, 2, 3)(cloud(2)), ValueError),
        (lambda: nn.MaxPool3D(2, return_mask=True), NotImplementedError),
        (lambda: nn.BatchNorm(2, data_format="NCHW")(cloud(2)), ValueError),
        (lambda: nn.BatchNorm(3)(cloud(3)), ValueError),
        (lambda: nn.BatchNorm(2)(paddle.ones([3, 2])), TypeError),
    ],
)
def test_errors(call, error):
    with pytest.raises(error):
        call()
