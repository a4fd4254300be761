"""Noise-contrastive estimation (Gutmann and Hyvärinen, 2010)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import paddle
from oarlock.core import dtypes
from oarlock.core.tensor import Tensor
from oarlock.primitives import random
from paddle.base.layer_helper import LayerHelper
from paddle.nn import functional
from paddle.static.nn.common import check_input, known


def _noise(sampler: str, classes: int, custom: Sequence[float] | None) -> np.ndarray:
    """The probability of drawing each class."""
    if sampler == "uniform":
        return np.full(classes, 1 / classes)
    if sampler == "log_uniform":
        return np.diff(np.log1p(np.arange(classes + 1))) / math.log1p(classes)
    if sampler != "custom_dist":
        raise ValueError(f"nce: sampler must be uniform, log_uniform or custom_dist: {sampler!r}")
    given = np.asarray(() if custom is None else custom, np.float64)
    if given.shape != (classes,) or not (given >= 0).all() or not given.any():
        raise ValueError(f"nce: custom_dist must hold {classes} probabilities, got {custom!r}")
    return given / given.sum()


def nce(
    input: Tensor,
    label: Tensor,
    num_total_classes: int,
    sample_weight: Tensor | None = None,
    param_attr: Any = None,
    bias_attr: Any = None,
    num_neg_samples: int | None = None,
    name: str | None = None,
    sampler: str = "uniform",
    custom_dist: Sequence[float] | None = None,
    seed: int = 0,
    is_sparse: bool = False,
) -> Tensor:
    """For each row, the cost of telling its labels from drawn classes, by default ten.

    A class scores the sigmoid of a linear layer. The sum is divided by `num_neg_samples + 1`.
    """
    check_input("nce", input, 2, 2)
    if not isinstance(label, Tensor) or label.dtype.kind not in "iu" or label.ndim not in (1, 2):
        raise TypeError(f"nce: label must be a vector or matrix of integers, got {label!r}")
    draws = 10 if num_neg_samples is None else int(num_neg_samples)
    if draws < 1 or num_total_classes < 1:
        raise ValueError(f"nce: cannot draw {draws} of {num_total_classes} classes")
    helper, noise = LayerHelper("nce", name=name), _noise(sampler, num_total_classes, custom_dist)
    shape = [num_total_classes, *known("nce", input._shape[1:])]
    weight = helper.create_parameter(param_attr, shape, input.dtype)
    bias = helper.create_parameter(bias_attr, [num_total_classes, 1], input.dtype, is_bias=True)
    expected = paddle.to_tensor(noise[:, None] * draws, input.dtype)

    def log_odds(classes: Tensor) -> Tensor:
        logits = functional.embedding(classes, weight) @ input.unsqueeze(2)
        logits = logits if bias is None else logits + functional.embedding(classes, bias)
        return functional.log_sigmoid(logits) - functional.embedding(classes, expected).log()

    chances = random.uniform((input._shape[0], draws), dtypes.float64, seed)
    drawn = paddle.searchsorted(paddle.to_tensor(noise.cumsum()[:-1]), chances, right=True)
    true = label.unsqueeze(1) if label.ndim == 1 else label
    cost = functional.softplus(-log_odds(true)).sum(1) + functional.softplus(log_odds(drawn)).sum(1)
    cost = cost if sample_weight is None else cost * sample_weight.reshape([-1, 1])
    return cost / (draws + 1)
