"""What the rows of the constructors and transforms cannot say."""

import numpy as np
import pytest

import paddle
from paths import program


def test_a_range_counts_in_its_own_precision():
    """As in PaddlePaddle: 0.3 / 0.1 lies just above 3 in float64, and just below in float32."""
    assert [len(paddle.arange(1, 1.3, 0.1, dtype)) for dtype in ("float32", "float64")] == [3, 4]
    assert len(paddle.range(0.1, 0.3, 0.1, "float64")) == 3
    assert len(paddle.arange(2.0**24, 2.0**24 + 3)) == 3
    assert paddle.arange(2**62, 2**62 + 2).tolist() == [2**62, 2**62 + 1]


def test_tensors_as_bounds_sizes_and_values_of_a_program():
    with program() as main:
        x, n = paddle.static.data("x", [1]), paddle.static.data("n", [], "int32")
        made = [
            paddle.arange(x, n, x),
            paddle.range(n),
            paddle.linspace(0, x, n),
            paddle.logspace(0, 2, n, x),
            paddle.full([n], x),
            x.new_ones([n]),
            paddle.to_tensor([1, n, 3]),
            paddle.eye(1, n)[0],
            paddle.fft.rfftfreq(n + 1, x),
            paddle.fft.fft(x, n).real(),
        ]
        results = paddle.static.Executor().run(
            main, {"x": np.float32([0.5]), "n": np.int32(2)}, made
        )
    assert [result.tolist() for result in results] == [
        [0.5, 1, 1.5],
        [0, 1, 2],
        [0, 0.5],
        [1, 0.25],
        [0.5, 0.5],
        [1, 1],
        [1, 2, 3],
        [1, 0],
        [0, pytest.approx(2 / 3)],
        [0.5, 0.5],
    ]


def test_linspace_at_the_limits():
    assert paddle.linspace(-1.5e308, 1.5e308, 3, "float64").tolist() == [-1.5e308, 0, 1.5e308]
    assert paddle.linspace(0, 2j, 3, "complex64").tolist() == [0, 1j, 2j]
    assert paddle.linspace(-10, end=0, steps=4.0, dtype="int32").tolist() == [-10, -6, -3, 0]


def test_a_narrow_kaiser_window_does_not_overflow():
    assert paddle.kaiser_window(3, False, 1000.0).tolist() == [0, 1, 0]


def test_triangle_indices_in_other_dtypes():
    found = paddle.triu_indices(200, 256, 3, "uint8").numpy()
    assert found.dtype == np.uint8
    np.testing.assert_array_equal(found, np.triu_indices(200, 3, 256))
    with pytest.raises(ValueError, match="cannot hold"):
        paddle.tril_indices(257, 1, 0, "uint8")


def test_keywords_of_transforms():
    x, out = paddle.to_tensor([[1.0, 2.0]]), paddle.zeros([1])
    assert paddle.fft.fft(input=x, dim=1, out=out) is out
    assert out.tolist() == paddle.fft.fftn(input=x, dim=[1]).tolist() == [[3, -1]]
    assert not np.signbit(out.imag().numpy()).any()
    assert paddle.fft.fftshift(input=x, dim=1).tolist() == [[2, 1]]


def test_transforms_of_an_empty_axis():
    x = paddle.zeros([2, 0], requires_grad=True)
    assert paddle.fft.fft(x).shape == paddle.fft.irfft(x).shape == [2, 0]
    assert paddle.fft.rfft(x).tolist() == [[0], [0]]
    assert paddle.grad(paddle.fft.rfft(x).real(), x)[0].shape == [2, 0]
