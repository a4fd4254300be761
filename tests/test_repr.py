"""The expected texts are what PaddlePaddle 3.3.1 prints."""

import pytest

import paddle
from paddle.tensor import to_string


@pytest.mark.parametrize(
    ("data", "facts", "text"),
    [
        (1.0, "shape=[], dtype=float32", "1."),
        ([], "shape=[0], dtype=float32", "[]"),
        ([10.5, 0.5, -0.0], "shape=[3], dtype=float32", "[10.50000000, 0.50000000 , -0.        ]"),
        ([1, -20, 300], "shape=[3], dtype=int64", "[ 1 , -20, 300]"),
        ([True, False], "shape=[2], dtype=bool", "[True , False]"),
        ([[1, 2], [3, 4]], "shape=[2, 2], dtype=int64", "[[1, 2],\n        [3, 4]]"),
        (range(1, 2001), "shape=[2000], dtype=int64", "[1   , 2   , 3   , ..., 1998, 1999, 2000]"),
        ([[], []], "shape=[2, 0], dtype=float32", "[[],\n        []]"),
        ([1, 2, 3, -40, 5, 6, 7], "shape=[7], dtype=int64", "[1, 2, 3, -40, 5, 6, 7]"),
        (complex(1, -0.0), "shape=[], dtype=complex64", "(1.00000000+-0.00000000j)"),
    ],
)
def test_repr(data, facts, text):
    head = f"Tensor({facts}, place=Place(cpu), stop_gradient=True,"
    assert repr(paddle.to_tensor(data)) == f"{head}\n       {text})"


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"precision": 2}, "[0.50, -1. , 2.25]"),
        ({"precision": 1, "sci_mode": True}, "[ 5.0e-01, -1.0e+00,  2.2e+00]"),
        ({"precision": 2, "threshold": 2, "edgeitems": 1}, "[0.50, ..., 2.25]"),
        ({"precision": 2, "linewidth": 21}, "[0.50, -1. ,\n        2.25]"),
    ],
)
def test_options(options, text, monkeypatch):
    monkeypatch.setattr(to_string, "_options", dict(to_string._options))
    paddle.set_printoptions(**options)
    assert repr(paddle.to_tensor([0.5, -1, 2.25])).endswith(f"\n       {text})")


@pytest.mark.parametrize(
    ("options", "error"), [({"precision": 1.5}, RuntimeError), ({"edgeitems": -1}, ValueError)]
)
def test_bad_options(options, error):
    with pytest.raises(error, match=r"^set_printoptions: "):
        paddle.set_printoptions(**options)
