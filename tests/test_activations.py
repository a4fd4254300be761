"""What the table cannot say of activations and common layers: randomness, twins and aliases."""

import numpy as np
import pytest

import paddle
from paddle import nn
from paddle.nn import functional as F


@pytest.mark.parametrize(
    ("twin", "function"),
    [
        (F.relu_, F.relu),
        (F.elu_, F.elu),
        (F.leaky_relu_, F.leaky_relu),
        (F.hardtanh_, F.hardtanh),
        (F.thresholded_relu_, F.thresholded_relu),
        (F.softmax_, F.softmax),
        (F.tanh_, F.tanh),
    ],
)
def test_in_place_twins(twin, function):
    x = paddle.randn([3, 4], requires_grad=True)
    y, want = x.clone(), function(x)
    assert twin(y) is y and y.tolist() == want.tolist()
    assert paddle.grad(y * y, x)[0].tolist() == paddle.grad(want * want, x)[0].tolist()


def test_the_names_from_pytorch():
    x = paddle.randn([2, 4])
    assert nn.Softshrink(lambd=1)(input=x).tolist() == F.softshrink(input=x, lambd=1).tolist()
    assert x.softmax(dim=0).tolist() == F.softmax(x, 0).tolist()
    cosine, distance = nn.CosineSimilarity(dim=1), nn.PairwiseDistance(eps=0)
    cosine.dim, distance.norm = 0, 1
    np.testing.assert_allclose(cosine(x, -x).numpy(), [-1] * 4, rtol=1e-6)
    np.testing.assert_allclose(distance(x1=x, x2=x + 1).numpy(), [4, 4], rtol=1e-6)


def test_rrelu_draws_a_slope_for_each_element():
    x, layer = paddle.full([5000], -1.0, requires_grad=True), nn.RReLU(0.2, 0.4)
    (y := layer(x)).backward()
    slopes = x.grad.numpy()
    np.testing.assert_array_equal(slopes, -y.numpy())
    np.testing.assert_allclose(np.quantile(slopes, [0, 0.25, 1]), [0.2, 0.25, 0.4], atol=0.01)
    np.testing.assert_allclose(layer.eval()(x).numpy(), -0.3)


@pytest.mark.parametrize("hard", [False, True])
def test_gumbel_softmax(hard):
    chances = np.array([[0.1], [0.3], [0.6]], "float32")
    x = paddle.to_tensor(np.log(chances).repeat(4000, 1), stop_gradient=False)
    soft = F.gumbel_softmax(x, 0.5, axis=0).numpy()
    paddle.seed(0)
    y = F.gumbel_softmax(x, 0.5, hard, axis=0)
    y[0].sum().backward()
    winners = soft == soft.max(0)
    np.testing.assert_allclose(winners.mean(1, keepdims=True), chances, atol=0.03)
    np.testing.assert_array_equal(y.numpy(), winners if hard else soft)
    np.testing.assert_allclose(x.grad.numpy()[1], -soft[0] * soft[1] / 0.5, atol=1e-6)


@pytest.mark.parametrize(
    ("layer", "shape", "within"),
    [
        (lambda x: F.dropout1d(x, 0.25), [900, 3], (1,)),
        (lambda x: F.dropout1d(x, 0.25, inplace=True), [30, 30, 3], (2,)),
        (nn.Dropout2D(0.25, "NHWC"), [30, 2, 2, 30], (1, 2)),
        (nn.Dropout3D(0.25), [30, 30, 2, 1, 2], (2, 3, 4)),
        (nn.FeatureAlphaDropout(0.25), [30, 30, 3], (2,)),
    ],
)
def test_whole_channels_are_dropped(layer, shape, within):
    dropped = layer(paddle.ones(shape)).numpy() <= 0
    np.testing.assert_array_equal(dropped.all(within), dropped.any(within))
    assert dropped.mean() == pytest.approx(0.25, abs=0.05)


def test_alpha_dropout_keeps_the_moments():
    x, layer = paddle.randn([30000]), nn.AlphaDropout(0.3)
    y = layer(x).numpy()
    assert abs(y.mean()) < 0.03 and abs(y.var() - 1) < 0.03
    assert (y == np.median(y[abs(y + 1.06) < 0.01])).mean() == pytest.approx(0.3, abs=0.02)
    assert layer.eval()(x) is x


def test_class_center_sample_adds_random_classes():
    label = paddle.to_tensor([7, 3, 7, 9])
    draws = [F.class_center_sample(label, 12, 6) for _ in range(20)]
    for positions, classes in draws:
        assert positions.tolist() == [1, 0, 1, 2] and classes[:3].tolist() == [3, 7, 9]
        assert len(set(classes.tolist())) == 6
    assert {each for _, classes in draws for each in classes.tolist()} == set(range(12))


def test_class_center_sample_draws_evenly_from_any_number_of_classes():
    label = paddle.to_tensor([0, 40, 17])
    draws = np.array([F.class_center_sample(label, 41, 11)[1].tolist() for _ in range(500)])
    assert all(len(set(draw)) == 11 for draw in draws)
    counts = np.delete(np.bincount(draws.ravel()), [0, 17, 40])
    assert 60 < counts.min() <= counts.max() < 155  # 105 on average
    assert F.class_center_sample(label, 2**50, 9)[1].unique().shape == [9]


def test_bilinear_layer():
    layer = nn.Bilinear(2, 3, 4, nn.initializer.Constant(1), nn.initializer.Constant(2))
    assert layer(paddle.ones([1, 2]), paddle.ones([1, 3])).tolist() == [[8] * 4]


def test_embedding_renorm():
    table = paddle.ones([2, 2])
    assert F.embedding_renorm_(paddle.to_tensor([1]), table, 1, 1) is table
    assert table.tolist() == [[1, 1], [0.5, 0.5]]


def test_the_module_paths_of_paddle():
    for package in (nn.layer, F):
        for name in package.common._ELSEWHERE:
            assert getattr(package.common, name) is getattr(package, name)
    assert F.norm.normalize is F.normalize and F.extension.sequence_mask is F.sequence_mask
    assert F.sdpa.scaled_dot_product_attention is F.scaled_dot_product_attention
