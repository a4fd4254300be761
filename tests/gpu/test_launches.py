"""How many launches common work takes, since each costs a GPU some microseconds."""

import numpy as np

import paddle


def test_single_numbers_share_launches(driver):
    numbers = [paddle.to_tensor([float(n)]) for n in range(6)]
    function = paddle.jit.to_static(lambda *all: [x * x + 1 for x in all], full_graph=True)
    before = driver.calls["launch"]
    found = function(*numbers)
    assert driver.calls["launch"] - before == 1
    np.testing.assert_array_equal([x.item() for x in found], np.arange(6) ** 2 + 1)
