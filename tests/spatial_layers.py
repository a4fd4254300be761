"""Each layer of images: how it is made, the shape that it takes, and what it computes in NumPy."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from operators import rows_images as images
from operators.rows_convolution import batch_norm, conv, conv_transpose
from operators.rows_norms import group_norm, instance_norm, local_response_norm
from operators.rows_pooling import adaptive_avg_pool, adaptive_max_pool, avg_pool, max_pool
from operators.rows_rare_pooling import fractional_max_pool, lp_pool, max_unpool
from operators.rows_resampling import interpolate

SHAPES = {1: (2, 4, 6), 2: (2, 4, 6, 8), 3: (2, 4, 5, 6, 4)}
LAST = {1: "NLC", 2: "NHWC", 3: "NDHWC"}


class Sample(NamedTuple):
    names: str  # in `paddle.nn`: the class, then its aliases
    shape: tuple
    reference: Callable  # of the inputs, then of the entries of the state_dict
    args: tuple
    kwargs: dict


def sample(names, rank, reference, *args, **kwargs):
    return Sample(names, SHAPES.get(rank, rank), reference, args, kwargs)


def alike(names, rank, reference, *args, **kwargs):
    """For a layer that takes the reference's own arguments."""
    return sample(names, rank, lambda *x: reference(*x, *args, **kwargs), *args, **kwargs)


def spectral_norm(x, u, v):
    matrix = np.moveaxis(x, 1, 0).reshape(len(u), -1)
    for _ in range(2):
        v = u @ matrix / np.linalg.norm(u @ matrix)
        u = matrix @ v / np.linalg.norm(matrix @ v)
    return x / (u @ matrix @ v)


def in_training(x, weight, bias, *_, **options):
    return batch_norm(x, 0, 1, weight, bias, True, **options)


def of_rank(n):
    def names(stem):
        return f"{stem}{n}D {stem}{n}d"

    def padded(mode, widths=(1, 2, 3, 0, 2, 1)[: 2 * n], **options):
        return lambda x: images.pad(x, widths, mode, **options)

    def convolved(x, *state):
        return conv(padded("circular", [1] * 2 * n)(x), *state, 2, groups=2)

    widths = [1, 2, 3, 0, 2, 1][: 2 * n]
    last = {"data_format": LAST[n]}
    return [
        alike(f"Pad{n}D", n, images.pad, widths, "reflect", **last),
        sample(names("ConstantPad"), n, padded("constant", value=3), widths, 3.0),
        sample(names("ZeroPad"), n, padded("constant", [2] * 2 * n, **last), 2, **last),
        sample(names("ReflectionPad"), n, padded("reflect"), widths),
        sample(names("ReplicationPad"), n, padded("replicate"), widths),
        sample(names("CircularPad"), n, padded("circular"), widths),
        sample(names("Conv"), n, convolved, 4, 6, 3, 2, 1, groups=2, padding_mode="circular"),
        sample(f"Conv{n}DTranspose", n, lambda *x: conv_transpose(*x, 2, 1, 1), 4, 3, 3, 2, 1, 1),
        alike(f"MaxPool{n}D", n, max_pool, 3, 2, 1, return_mask=True),
        alike(f"AvgPool{n}D", n, avg_pool, 3, 2, 1, exclusive=False),
        alike(names("AdaptiveAvgPool"), n, adaptive_avg_pool, 3),
        sample(
            names("AdaptiveMaxPool"),
            n,
            lambda x: adaptive_max_pool(x, 3, True),
            3,
            return_indices=True,
        ),
        alike(f"MaxUnPool{n}D MaxUnpool{n}d", n, max_unpool, 3, 2),
        sample(f"BatchNorm{n}D", n, lambda *x: in_training(*x, epsilon=1e-3), 4, 0.7, 1e-3),
        sample(f"InstanceNorm{n}D", n, lambda *x: instance_norm(*x, 0.1), 4, 0.1),
    ]


SAMPLES = [
    *of_rank(1),
    *of_rank(2),
    *of_rank(3),
    alike("LPPool1D LPPool1d", 1, lp_pool, 2, 3, 2, 1),
    alike("LPPool2D LPPool2d", 2, lp_pool, 4, 3, ceil_mode=True, data_format="NHWC"),
    alike("FractionalMaxPool2D", 2, fractional_max_pool, [4, 3], None, 0.4, True),
    alike("FractionalMaxPool3D", 3, fractional_max_pool, 2, 2, 0.7),
    sample("BatchNorm", 2, lambda *x: np.maximum(in_training(*x), 0), 4, "relu"),
    sample(
        "SyncBatchNorm", 2, lambda *x: in_training(*x, data_format="NHWC"), 8, data_format="NHWC"
    ),
    sample("GroupNorm", 2, lambda x, *state: group_norm(x, 2, 0.1, *state), 2, 4, eps=0.1),
    sample(
        "GroupNorm",
        1,
        lambda x, w: group_norm(x, 2, weight=w, data_format="NLC"),
        2,
        6,
        bias_attr=False,
        data_format="NLC",
    ),
    alike("LocalResponseNorm", 2, local_response_norm, 3, 0.5, 0.6, 2.0, data_format="NHWC"),
    sample("SpectralNorm", 1, spectral_norm, [2, 4, 6], 1, 2),
    alike("Upsample", 2, interpolate, None, 1.3, "bicubic", recompute_scale_factor=True),
    alike("Upsample", 1, interpolate, [9], None, "linear", False, 1, "NWC"),
    sample("UpsamplingNearest2D UpsamplingNearest2d", 2, lambda x: interpolate(x, [9, 9]), 9),
    sample(
        "UpsamplingBilinear2D UpsamplingBilinear2d",
        2,
        lambda x: interpolate(x, None, 2, "bilinear", True),
        scale_factor=2,
    ),
    alike("PixelShuffle", 2, images.pixel_shuffle, 2, data_format="NHWC"),
    alike("PixelUnshuffle", 2, images.pixel_unshuffle, 2),
    alike("ChannelShuffle", 2, images.channel_shuffle, 2),
    sample("Unfold", 2, lambda x: images.unfold(x, 2, 3, 1, 2), 2, 2, 1, 3),
    sample("Fold", 1, lambda x: images.fold(x, [4, 6], 2, 2), [4, 6], kernel_size=2, stride=2),
]
IDS = [entry.names.split()[0] for entry in SAMPLES]


def inputs_of(entry):
    rng = np.random.default_rng(0)
    inputs = [rng.normal(size=entry.shape).astype("float32")]
    if "UnPool" in entry.names:
        order = rng.random((*entry.shape[:2], np.prod(entry.shape[2:]))).argsort()
        inputs.append(2 * order.reshape(entry.shape).astype("int32"))
    return inputs
