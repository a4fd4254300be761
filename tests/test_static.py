import re

import numpy as np
import pytest

import paddle
from paddle.static import Executor, data, gradients
from paths import program

A = np.arange(6, dtype="float32").reshape(2, 3)


def test_sizes_from_tensors_and_from_values():
    with program() as main:
        x, shape = data("x", [-1, 3]), data("shape", [2], "int64")
        fetched = [x.reshape(shape), paddle.ones(paddle.shape(x)), paddle.shape(x[x > 3])]
    a, b, c = Executor().run(main, {"x": A, "shape": np.array([3, -1])}, fetched)
    assert (a.shape, b.shape, c.tolist()) == ((3, 2), (2, 3), [2])


def test_second_gradients_printed_and_decomposed():
    weight = paddle.ones([3])
    with program() as main:
        x = data("x", [-1, 3])
        x.stop_gradient = False
        (first,) = gradients((x * weight).var() + (x[: paddle.shape(x)[0]] ** 3).sum(), x)
        fetched = gradients(first, x)
    for decomposed in (False, True):
        if decomposed:
            paddle.decomposition.decompose(main, fetched)
            names = {op.name() for op in main.global_block().ops}
            assert "pd_op.multiply" in names and "pd_op.var" not in names
        defined = set()
        for line in str(main).splitlines()[1:-1]:
            made, used = (set(re.findall(r"%\w+", side)) for side in line.split(" = ", 1))
            assert used <= defined, line
            defined |= made
        np.testing.assert_allclose(Executor().run(main, {"x": A}, fetched)[0], 6 * A, atol=1e-5)


def test_errors_at_build_time_and_in_feeds():
    with program() as main:
        x = data("x", [-1, 3])
        with pytest.raises(ValueError, match="do not broadcast"):
            x + data("y", [2])
        with pytest.raises(TypeError, match="no elements"):
            x.numpy()
        y = x + 1
    for feed in ({}, {"x": A.T}, {"x": A[0]}, {"x": A.astype("int32")}):
        with pytest.raises(ValueError, match="'x'"):
            Executor().run(main, feed, [y])


def test_writes_and_fetches_leave_the_feed_alone():
    with program() as main:
        x = data("x", [2, 3])
        y = x.clone()
        y[0] = 9
        fetched = [x, x.T, x[0], y.scale_(2)]
    results = Executor().run(main, {"x": A}, fetched)
    assert results[-1].tolist() == [[18] * 3, [6, 8, 10]]
    assert not any(np.shares_memory(result, A) for result in results)
