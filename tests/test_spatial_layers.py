"""Layers that pad, resize, rearrange, pool and normalise, and what the table cannot say of them."""

import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from operators.rows_norms import group_norm
from operators.rows_resampling import grid_sample, interpolate
from paddle import nn
from paths import path, program
from spatial_layers import IDS, SAMPLES, inputs_of
from test_vision_layers import assert_close, both_paths, leaf

RNG = np.random.default_rng(0)
IMAGES = RNG.normal(size=(2, 8, 5, 6)).astype("float32")


def listed(results):
    return list(results) if isinstance(results, tuple) else [results]


@pytest.mark.parametrize("entry", SAMPLES, ids=IDS)
def test_layer_computes_its_reference(entry):
    for name in entry.names.split():
        layer, inputs = getattr(nn, name)(*entry.args, **entry.kwargs), inputs_of(entry)
        state = [RNG.uniform(0.5, 2, p.shape).astype("float32") for p in layer.parameters()]
        layer.set_state_dict(dict(zip(layer.state_dict(), state)))
        results = listed(layer(*map(paddle.to_tensor, inputs)))
        for got, want in zip(results, listed(entry.reference(*inputs, *state)), strict=True):
            assert_close(got, want)


def test_unknown_batch_height_and_width():
    def network(x, scale):
        small = F.interpolate(x, scale_factor=0.6, mode="bilinear", antialias=True)
        back = F.interpolate(small, paddle.shape(x)[2:], mode="bicubic")
        theta = paddle.tile(
            paddle.to_tensor([[[0.9, 0.2, 0], [0, 1.1, 0.1]]]), [paddle.shape(x)[0], 1, 1]
        )
        y = F.grid_sample(
            back + x, F.affine_grid(theta, paddle.shape(x)), padding_mode="reflection"
        )
        y = F.upsample(F.pad(F.group_norm(y, 2), [1, 2, -1, 2], "reflect"), scale_factor=2)
        y = F.pixel_shuffle(F.channel_shuffle(F.pixel_unshuffle(y, 2), 4), 2)
        y = F.fold(F.unfold(y, 3, 2, 1), paddle.shape(y)[2:], 3, 2, 1)
        y = F.max_unpool2d(*F.max_pool2d(F.local_response_norm(y, 3), 2, return_mask=True), 2)
        y = F.interpolate(F.instance_norm(y), scale_factor=scale)
        return F.fractional_max_pool2d(F.lp_pool2d(y, 2, 2), 3, random_u=0.4)

    with program() as main:
        x, scale = paddle.static.data("x", [-1, 4, -1, -1]), paddle.static.data("scale", [2])
        result = network(x, scale)
    assert list(result.shape) == [-1, 4, 3, 3]
    for shape, scale in ((1, 4, 5, 8), [1.5, 0.7]), ((3, 4, 9, 6), [1, 2]):
        feed = {"x": RNG.normal(size=shape).astype("float32"), "scale": np.float32(scale)}
        (got,) = paddle.static.Executor().run(main, feed, [result])
        assert_close(got, network(*map(paddle.to_tensor, feed.values())), 1e-4)


def test_a_bad_size_raises_when_the_program_runs():
    with program() as main:
        x, size = paddle.static.data("x", [1, 1, 2, 2]), paddle.static.data("size", [2], "int32")
        result = F.interpolate(x, size, mode="bilinear")
    feed = {"x": IMAGES[:1, :1, :2, :2], "size": np.int32([0, 3])}
    with pytest.raises(ValueError, match="sizes must be positive"):
        paddle.static.Executor().run(main, feed, [result])


@both_paths
def test_bytes_are_resized_to_bytes(compiled):
    image = RNG.integers(0, 256, (1, 2, 5, 7)).astype("uint8")
    image[:, 0] = 255
    for mode in ("bilinear", "bicubic"):
        with path(compiled):
            got = F.interpolate(paddle.to_tensor(image), [11, 9], mode=mode).numpy()
        want = interpolate(image.astype(float), [11, 9], mode=mode).clip(0, 255)
        assert got.dtype == "uint8"
        assert (got[:, 0] == 255).all()
        assert np.abs(got + 0.5 - want).max() < 0.501


@both_paths
def test_grid_points_that_are_far_away_or_not_numbers(compiled):
    image = paddle.to_tensor([[[[np.inf, 1], [2, 3]]]], "float32")
    grid = paddle.to_tensor([[[[1e30, 1], [9, 9], [np.nan, 1], [1, 1]]]], "float32")
    with path(compiled):
        np.testing.assert_array_equal(F.grid_sample(image, grid).flatten(), [0, 0, np.nan, 3])
        np.testing.assert_array_equal(F.grid_sample(image, grid, "nearest").flatten(), [0, 0, 0, 3])
        border = F.grid_sample(image, grid, padding_mode="border")
    np.testing.assert_array_equal(border.flatten(), [3, 3, np.nan, 3])


def test_an_identity_grid_reads_the_image():
    theta = paddle.eye(2, 3).expand([2, 2, 3])
    grid = F.affine_grid(theta, IMAGES.shape, False)
    assert_close(grid_sample(IMAGES, grid.numpy(), align_corners=False), IMAGES)


def test_group_norm_in_pytorch_order_and_far_from_zero():
    weight, bias = RNG.normal(size=(2, 8)).astype("float32")
    got = paddle.group_norm(leaf(IMAGES), 4, leaf(weight), leaf(bias), 0.1)
    assert_close(got, group_norm(IMAGES, 4, 0.1, weight, bias))
    large = (RNG.normal(size=(1, 4, 500, 500)) + 100).astype("float32")
    assert_close(F.group_norm(leaf(large), 2), group_norm(large.astype(float), 2))


def test_group_norm_without_parameters():
    layer = nn.GroupNorm(2, 8, affine=False)
    assert not layer.parameters()
    assert_close(layer(leaf(IMAGES)), group_norm(IMAGES, 2))


def test_rms_norm_keeps_its_statistic_wide():
    result, inverse = F.rms_norm(paddle.full([2, 3], 300, "float16"), 3)
    assert (result.dtype, inverse.dtype) == (paddle.float16, paddle.float32)
    assert_close(inverse, [1 / 300] * 2)


def test_lp_pool_of_zeros_has_a_zero_gradient():
    x = leaf([[[0, 0, 3, 4]]])
    F.lp_pool1d(x, 2, 2).sum().backward()
    assert_close(x.grad, [[[0, 0, 0.6, 0.8]]])


def test_fractional_windows_follow_the_seed_and_tile_the_image():
    row = paddle.arange(23.0).reshape([1, 1, 1, 23])

    def windows(seed):
        paddle.seed(seed)
        ends = F.fractional_max_pool2d(row, [1, 9]).flatten() + 1
        paddle.seed(seed)
        starts = -F.fractional_max_pool2d(-row, [1, 9]).flatten()
        assert [0, *ends.tolist()] == [*starts.tolist(), 23]
        return tuple(starts.tolist())

    assert len(set(map(windows, range(8)))) > 1


def test_spectral_norm_has_the_gradient_of_its_estimate():
    layer = nn.SpectralNorm([4, 6], dtype="float64")
    point, direction, weights = RNG.normal(size=(3, 4, 6))

    def loss(x):
        return (layer(x) * paddle.to_tensor(weights)).sum()

    x = leaf(point, "float64")
    loss(x).backward()
    ahead, behind = (float(loss(leaf(point + h * direction, "float64"))) for h in (1e-6, -1e-6))
    assert_close((x.grad.numpy() * direction).sum(), (ahead - behind) / 2e-6)


def test_conversion_to_sync_batch_norm_keeps_the_model():
    frozen = nn.BatchNorm2D(8, weight_attr=False, use_global_stats=True)
    model = nn.Sequential(nn.BatchNorm2D(8, 0.5), nn.Sequential(frozen, nn.BatchNorm(8)))
    want, weight = model(leaf(IMAGES)), model[0].weight
    assert nn.SyncBatchNorm.convert_sync_batchnorm(model) is model
    kinds = [type(layer) for layer in (model[0], *model[1])]
    assert kinds == [nn.SyncBatchNorm, nn.SyncBatchNorm, nn.BatchNorm]
    assert isinstance(model[0], nn.layer.norm._BatchNormBase)
    assert model[0].weight is weight
    assert model[1][0].weight.stop_gradient
    assert_close(model(leaf(IMAGES)), want)
    assert_close(model[0]._mean, 0.75 * IMAGES.mean((0, 2, 3)))
    assert not nn.SyncBatchNorm.convert_sync_batchnorm(nn.BatchNorm1D(2).eval()).training


def test_settings_can_be_changed_by_their_other_names():
    pool = nn.AdaptiveMaxPool2D(1)
    pool.output_size, pool.return_indices = [1, 2], True
    values, mask = pool(input=leaf(IMAGES))
    assert list(mask.shape) == [2, 8, 1, 2]
    assert_close(values[..., 0, 0], IMAGES[..., :3].max((2, 3)))


@pytest.mark.parametrize(
    ("error", "make"),
    [
        (ValueError, lambda: nn.GroupNorm(1, 2, epsilon=0.1, eps=0.1)),
        (ValueError, lambda: nn.GroupNorm(1, 2, data_format="CHW")),
        (ValueError, lambda: nn.Conv2D(1, 2, 3, data_format="CHW")),
        (AssertionError, lambda: nn.InstanceNorm1D(2, weight_attr=False)),
        (ValueError, lambda: nn.InstanceNorm3D(8)(leaf(IMAGES))),
        (AssertionError, lambda: nn.SpectralNorm([2, 3], 2)),
        (ValueError, lambda: nn.SpectralNorm([2, 3])(leaf(IMAGES))),
        (TypeError, lambda: nn.PixelShuffle(2.0)),
        (ValueError, lambda: nn.ChannelShuffle(2, "NCL")),
        (NotImplementedError, lambda: F.instance_norm(leaf(IMAGES), use_input_stats=False)),
    ],
)
def test_refusals_name_the_layer(error, make):
    with pytest.raises(error, match=r"^\w+: "):
        make()
