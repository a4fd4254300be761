"""Convolution, pooling and batch norm beyond the operator table, and the networks made of them."""

import copy

import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from operators.rows_convolution import conv
from paddle import nn
from paddle.vision import models
from paths import path, program

both_paths = pytest.mark.parametrize("compiled", [False, True], ids=["numpy", "compiled"])


def leaf(array, dtype="float32"):
    return paddle.to_tensor(array, dtype, stop_gradient=False)


def assert_close(got, want, tolerance=1e-5):
    got, want = np.asarray(got), np.asarray(want)
    assert got.shape == want.shape
    np.testing.assert_allclose(got, want, tolerance, tolerance * np.abs(want).max(initial=0))


@pytest.mark.parametrize("seed", range(24))
def test_compiled_convolution_equals_numpy(seed):
    rng = np.random.default_rng(seed)
    rank, transposed, last = [2, 1, 2, 3][seed % 4], seed % 3 == 2, rng.random() < 0.3
    groups = rng.choice([1, 1, 2, 17])
    inputs, outputs = rng.choice([1, 3, 17, 40] if groups < 17 else [1, 1, 2], 2)
    lengths, strides, dilations = rng.integers(1, [[4], [4], [3]], (3, rank))
    extents = (lengths - 1) * dilations + rng.integers(5, 30 // rank, rank)
    image = [*extents, inputs * groups] if last else [inputs * groups, *extents]
    channels = [inputs * groups, outputs] if transposed else [outputs * groups, inputs]
    shapes = [rng.integers(1, 4), *image], [*channels, *lengths], [outputs * groups]
    arrays = [rng.normal(size=shape) for shape in shapes]
    axes = ["L", "HW", "DHW"][rank - 1]
    options = {
        "stride": strides.tolist(),
        "padding": rng.integers(0, 3, 2 * rank).tolist(),
        "dilation": dilations.tolist(),
        "groups": groups,
        "data_format": f"N{axes}C" if last else f"NC{axes}",
    }

    def run(compiled):
        with path(compiled):
            operands = [leaf(array) for array in arrays]
            y = getattr(F, f"conv{rank}d" + "_transpose" * transposed)(*operands, **options)
            return [y, *paddle.grad((y * y).sum(), operands)]

    for got, want in zip(run(True), run(False), strict=True):
        assert_close(got, want, 1e-4)


@pytest.mark.parametrize("data_format", ["NCHW", "NHWC"])
@pytest.mark.parametrize(
    ("mode", "numpy_mode"), [("reflect", "reflect"), ("replicate", "edge"), ("circular", "wrap")]
)
def test_padding_modes(mode, numpy_mode, data_format):
    layer = nn.Conv2D(3, 2, 3, padding=2, padding_mode=mode, data_format=data_format)
    x = paddle.randn([2, 3, 4, 3])
    widths = [(0, 0), (2, 2), (2, 2)]
    widths.insert(data_format.index("C"), (0, 0))
    padded = np.pad(x.numpy(), widths, numpy_mode)
    assert_close(layer(x), conv(padded, layer.weight.numpy(), data_format=data_format))


@both_paths
@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.Conv2D(2, 3, 3, 2, "SAME"),
        lambda: nn.Conv2D(2, 3, 3, padding=2, padding_mode="reflect"),
        lambda: nn.Conv2DTranspose(2, 3, 3, 2, "SAME", 1),
        lambda: nn.MaxPool2D(3, 2, 1),
        lambda: nn.MaxPool2D(3, 2, "SAME"),
        lambda: nn.AvgPool2D(3, 2, 1, ceil_mode=True),
        lambda: nn.AvgPool2D(3, 2, "SAME", exclusive=False),
        lambda: nn.AdaptiveAvgPool2D(1),
        lambda: nn.AdaptiveAvgPool2D([3, None]),
        lambda: nn.AdaptiveMaxPool2D(1),
        lambda: nn.AdaptiveMaxPool2D([2, 3]),
        lambda: nn.BatchNorm2D(2),
    ],
)
def test_images_of_unknown_size(make, compiled):
    layer = make()
    with program() as main:
        image = paddle.static.data("x", [-1, 2, -1, -1])
        image.stop_gradient = False
        result = layer(image)
        fetched = [result, *paddle.static.gradients((result**3).sum(), [image])]
    for shape in [1, 2, 7, 4], [3, 2, 6, 9]:
        x = leaf(paddle.randn(shape).numpy())
        y = layer(x)
        with path(compiled):
            results = paddle.static.Executor().run(main, {"x": x.numpy()}, fetched)
        for got, want in zip(results, [y, *paddle.grad((y**3).sum(), x)], strict=True):
            assert_close(got, want)


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_layers_pass_on_their_settings(rank):
    x = paddle.randn([2, 4, *[6] * rank])
    last = {"data_format": ["NLC", "NHWC", "NDHWC"][rank - 1]} if rank > 1 else {}
    window = {"kernel_size": 3, "stride": 2, "padding": 1, "ceil_mode": True}
    for layer, function, options in [
        ("MaxPool", "max_pool", window | last),
        ("AvgPool", "avg_pool", window | last | {"exclusive": False}),
        ("AdaptiveAvgPool", "adaptive_avg_pool", {"output_size": 4} | last),
        ("AdaptiveMaxPool", "adaptive_max_pool", {"output_size": 4, "return_mask": True}),
    ]:
        got = getattr(nn, f"{layer}{rank}D")(**options)(x)
        assert_close(got, getattr(F, f"{function}{rank}d")(x, **options))
    options = {"stride": 2, "padding": 1, "dilation": 2, "groups": 2}
    for kind, extra in ("", {}), ("Transpose", {"output_padding": 1}):
        layer = getattr(nn, f"Conv{rank}D{kind}")(4, 6, 3, **options, **extra)
        layer.bias.set_value(paddle.randn([6]))
        function = getattr(F, f"conv{rank}d_{kind.lower()}".rstrip("_"))
        assert_close(layer(x), function(x, layer.weight, layer.bias, **options, **extra))
    assert layer(x, output_size=13).shape == [2, 6, *[13] * rank]


def test_initial_filters():
    assert nn.Conv2D(40, 60, 3, groups=4).weight.std().item() == pytest.approx(180**-0.5, rel=0.05)
    transposed = nn.Conv2DTranspose(40, 60, 3, groups=4)
    assert transposed.weight.abs().max().item() == pytest.approx((6 / 495) ** 0.5, rel=0.01)
    assert not transposed.bias.numpy().any()


def test_reprs():
    assert repr(nn.Conv1D(4, 6, 3, 2, 1, groups=2, padding_mode="reflect")) == (
        "Conv1D(4, 6, kernel_size=[3], stride=[2], padding=1, padding_mode=reflect, groups=2, "
        "data_format=NCL)"
    )
    assert repr(nn.MaxPool2D(2)) == "MaxPool2D(kernel_size=2, stride=None, padding=0)"
    assert repr(nn.BatchNorm2D(2)) == "BatchNorm2D(num_features=2, momentum=0.9, epsilon=1e-05)"


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda: nn.Conv2D(3, 4, 3, groups=2)),
        (ValueError, lambda: nn.Conv2DTranspose(4, 3, 3, groups=2)),
        (ValueError, lambda: nn.Conv2D(3, 4, 0)),
        (ValueError, lambda: nn.Conv2D(3, 4, 3, padding_mode="mirror")),
        (TypeError, lambda: nn.Conv2D(3, 4, 3, padding="SAME", padding_mode="reflect")),
        (AssertionError, lambda: nn.Conv2D(3, 4, 3, weight_attr=False)),
        (
            ValueError,
            lambda: nn.Conv1D(1, 1, 1, 1, 2, padding_mode="reflect")(paddle.ones([1, 1, 2])),
        ),
        (ValueError, lambda: nn.BatchNorm2D(2)(paddle.ones([2, 2, 2]))),
        (ValueError, lambda: nn.BatchNorm(2, act="none")),
        (KeyError, lambda: models.ResNet(models.resnet.BasicBlock, 19)),
        (NotImplementedError, lambda: models.resnet18(groups=2)),
    ],
)
def test_refusals_name_the_layer(error, call):
    with pytest.raises(error, match=r"^'?(Conv\dD|pad|BatchNorm|ResNet|resnet|BasicBlock)\w*: "):
        call()


@both_paths
def test_the_first_maximum_takes_the_gradient(compiled):
    x = leaf([[[-np.inf, 1, 1, 2, np.nan, np.nan, np.nan]]])
    with path(compiled):
        y, mask = F.max_pool1d(x, 2, 2, 1, return_mask=True)
        y.backward()
        plain = F.max_pool1d(x.detach(), 2, 2, 1)
    for result in y, plain:
        np.testing.assert_array_equal(result.numpy(), [[[-np.inf, 1, np.nan, np.nan]]])
    assert mask.tolist() == [[[0, 1, 4, 5]]]
    assert x.grad.tolist() == [[[1, 1, 0, 0, 1, 1, 0]]]


@both_paths
def test_a_window_of_nothing_but_padding(compiled):
    x = leaf([[[1, 2, 3]]])
    with path(compiled):
        y, mask = F.max_pool1d(x, 2, 2, 1, return_mask=True, ceil_mode=True)
        y.backward()
    assert y.tolist() == [[[1, 3, np.finfo("float32").min]]]
    assert (mask.tolist(), x.grad.tolist()) == ([[[0, 2, -1]]], [[[1, 0, 1]]])


def test_adaptive_pooling_to_nothing():
    assert F.adaptive_avg_pool2d(paddle.ones([2, 3, 4, 5]), [0, 2]).shape == [2, 3, 0, 2]


def as_program(layer):
    with program() as main:
        result = layer(paddle.static.data("x", [-1, 3, 2, 5]))
    return lambda x: paddle.static.Executor().run(main, {"x": x}, [result])[0]


@both_paths
@pytest.mark.parametrize("wrap", [lambda layer: layer, paddle.jit.to_static, as_program])
def test_running_statistics(wrap, compiled):
    layer, mean, variance = nn.BatchNorm2D(3, momentum=0.75), np.zeros(3), np.ones(3)
    with path(compiled):
        run = wrap(layer)
        for batch in 4, 0, 1:
            x = paddle.randn([batch, 3, 2, 5]) * 3 + 100
            run(x)
            if batch:
                mean = 0.75 * mean + 0.25 * x.numpy().mean((0, 2, 3), "float64")
                variance = 0.75 * variance + 0.25 * x.numpy().var((0, 2, 3), "float64")
        y = wrap(layer.eval())(x)
    assert_close(layer._mean, mean)
    assert_close(layer._variance, variance)
    assert_close(y, (x.numpy() - mean[:, None, None]) / np.sqrt(variance[:, None, None] + 1e-5))
    assert layer._mean.stop_gradient and layer._variance.stop_gradient


@both_paths
@pytest.mark.parametrize("wrap", [lambda layer: layer, paddle.jit.to_static])
def test_second_derivatives_after_the_statistics_moved(wrap, compiled):
    def curvature(layer):
        x = leaf(np.arange(24).reshape(8, 3) ** 2 % 7, "float32")
        (slope,) = paddle.grad(
            (layer(x) ** 3).sum() + (layer(x * x) ** 3).sum(), x, create_graph=True
        )
        return paddle.grad((slope * slope).sum(), x)[0]

    def plain(x):
        return (x - x.mean(0)) / (x.var(0, unbiased=False) + 1e-5).sqrt()

    with path(compiled):
        got = curvature(wrap(nn.BatchNorm1D(3)))
    assert_close(got, curvature(plain), 1e-4)


@pytest.mark.parametrize(
    ("make", "tracks"),
    [
        (lambda: nn.BatchNorm1D(2, use_global_stats=True), False),
        (lambda: nn.BatchNorm1D(2, use_global_stats=False).eval(), True),
        (lambda: nn.BatchNorm(2), True),
        (lambda: nn.BatchNorm(2).eval(), False),
        (lambda: nn.BatchNorm(2, is_test=True), False),
        (lambda: nn.BatchNorm(2, trainable_statistics=True).eval(), True),
    ],
)
def test_which_statistics_are_used(make, tracks):
    layer, x = make(), paddle.to_tensor([[1.0, 2.0], [3.0, 8.0]])
    assert_close(layer(x), [[-1, -1], [1, 1]] if tracks else x)
    assert_close(layer._mean, [0.2, 0.5] if tracks else [0, 0])


def test_batch_norm_with_an_activation_and_no_weights():
    layer = nn.BatchNorm(1, "relu", param_attr=False, bias_attr=False)
    assert list(layer.state_dict()) == ["_mean", "_variance"]
    assert_close(layer(paddle.to_tensor([[1.0], [5.0]])), [[0], [1]])


@pytest.mark.parametrize(
    ("depth", "weights"),
    [
        (18, 11_689_512),
        pytest.param(34, 21_797_672, marks=pytest.mark.slow),
        (50, 25_557_032),
        pytest.param(101, 44_549_160, marks=pytest.mark.slow),
        pytest.param(152, 60_192_808, marks=pytest.mark.slow),
    ],
)
def test_resnet_sizes(depth, weights):
    model = getattr(models, f"resnet{depth}")()
    assert sum(int(p.size) for p in model.parameters() if p.trainable) == weights
    assert {"layer2.0.downsample.1._variance", "fc.bias"} < model.state_dict().keys()


def test_resnet_without_a_head():
    with path(compiled=False):
        features = models.resnet18(num_classes=0, with_pool=False)(paddle.ones([1, 3, 64, 33]))
    assert features.shape == [1, 512, 2, 2]


def test_resnet_under_to_static_equals_eager():
    paddle.set_default_dtype("float64")  # in float32, rounding flips some of the ReLUs
    try:
        eager, x = models.resnet18(num_classes=5), paddle.randn([2, 3, 40, 36])
    finally:
        paddle.set_default_dtype("float32")
    static = paddle.jit.to_static(copy.deepcopy(eager))
    results = [model(x) for model in (static, eager)]
    assert_close(*results, 1e-9)
    for result in results:
        (result * result).sum().backward()
    for got, want in zip(static.parameters(), eager.parameters(), strict=True):
        assert_close(*((got.grad, want.grad) if want.trainable else (got, want)), 1e-8)
