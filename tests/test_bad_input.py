import numpy as np
import pytest

import paddle


@pytest.mark.parametrize("function", [paddle.floor_divide, paddle.remainder])
@pytest.mark.parametrize("size", [3, 70_000])
def test_integer_division_by_zero(function, size):
    with pytest.raises(ZeroDivisionError):
        function(paddle.ones([size], "int64"), paddle.arange(size))


@pytest.mark.parametrize(
    "make",
    [
        lambda v: paddle.zeros([2**22, 2**22]),
        lambda v: paddle.arange(2**44),
        lambda v: paddle.rand([2**44]),
        lambda v: v + v.T,
        lambda v: v @ v.T,
        lambda v: v.tile([1, 2**22]),
        lambda v: v[0, 0].expand([2**44]),
    ],
)
def test_allocation_too_large(make):
    with pytest.raises(MemoryError, match="GiB"):
        make(paddle.ones([2**22, 1]))


def test_numpy_settings_neither_matter_nor_change():
    with np.errstate(all="raise"):
        x = paddle.to_tensor([0, -1, 1e300, 1e-300], stop_gradient=False)
        y = (x.log() / x * 1e300).sum() + x.astype("int32").sum() + paddle.full([2], 3e38).sum()
        y.backward()
        assert y.isnan() and x.grad.isnan().any()
        assert np.geterr()["over"] == "raise"
