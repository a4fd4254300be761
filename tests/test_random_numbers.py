import numpy as np
import pytest

import paddle
from oarlock.primitives.random import philox


def test_philox_known_answers():
    """The vectors published with Random123, for Philox 2x32-10."""
    counters = np.array([0, 2**64 - 1, 0x85A308D3_243F6A88], "uint64").view("int64")
    keys = [0, 0xFFFFFFFF, 0x13198A2E]
    bits = philox(paddle.to_tensor(counters), paddle.to_tensor(keys)).numpy().view("uint64")
    assert bits.tolist() == [0x6CD10DF2_FF1DAE59, 0xAB4FD7AD_2C3F628B, 0xF62A4C12_DD7CE038]


def test_seed_restarts_the_numbers():
    first = paddle.rand([4]).tolist()
    assert paddle.rand([4]).tolist() != first
    paddle.seed(0)
    assert paddle.rand([4]).tolist() == first


@pytest.mark.parametrize(
    ("draw", "mean", "std"),
    [
        (lambda x: paddle.randn(x.shape), 0, 1),
        (paddle.randn_like, 0, 1),
        (lambda x: paddle.normal(2, 0.5, x.shape), 2, 0.5),
        (lambda x: x.normal_(1, 0.5), 1, 0.5),
        (lambda x: x.uniform_(-1, 2), 0.5, 0.75**0.5),
        (lambda x: paddle.randint(-1, 2, x.shape), 0, (2 / 3) ** 0.5),
    ],
)
def test_moments(draw, mean, std):
    sample = draw(paddle.zeros([20_000])).numpy()
    assert (sample.mean(), sample.std()) == pytest.approx((mean, std), abs=0.03)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
@pytest.mark.parametrize(("low", "high"), [(0, 1), (100, 101), (-3, 0)])
def test_upper_end_is_open(dtype, low, high):
    sample = paddle.uniform([20_000], dtype, low, high)
    assert low <= float(sample.min()) < float(sample.max()) < high
