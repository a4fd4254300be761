"""The expected texts are what PaddlePaddle 3.3.1 prints."""

import pytest

import paddle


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
    ],
)
def test_repr(data, facts, text):
    head = f"Tensor({facts}, place=Place(cpu), stop_gradient=True,"
    assert repr(paddle.to_tensor(data)) == f"{head}\n       {text})"
