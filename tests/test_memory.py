import random

import numpy as np
import pytest

import paddle
from oarlock.core import memory

SHAPE, BYTE = (3_333_333,), np.dtype("uint8")


@pytest.fixture(autouse=True)
def _empty_pool(monkeypatch):
    monkeypatch.setattr(memory, "_heap", memory._Heap())


def test_memory_is_reused_only_after_its_last_view_dies():
    array = memory.empty(SHAPE, BYTE)
    address, view = array.ctypes.data, array[1:][::2]
    del array
    other = memory.empty(SHAPE, BYTE)
    assert not np.may_share_memory(other, view)
    del view
    assert memory.empty(SHAPE, BYTE).ctypes.data == address


def test_arrays_of_changing_sizes_never_overlap_and_share_one_region():
    rng, live = random.Random(0), []
    for number in range(2000):
        live.append((memory.empty((rng.randint(1 << 17, 1 << 20),), BYTE), number % 251))
        live[-1][0].fill(live[-1][1])
        if len(live) > 40:
            array, mark = live.pop(rng.randrange(len(live)))
            assert array.min() == array.max() == mark
    assert len({id(array.base) for array, _ in live}) == 1
    del array
    live.clear()
    assert memory.idle_bytes() == memory._REGION


def test_idle_memory_is_capped(monkeypatch):
    monkeypatch.setattr(memory, "_REGION", 4 << 20)
    monkeypatch.setattr(memory, "_CAP", 8 << 20)
    arrays = [memory.empty(SHAPE, BYTE) for _ in range(6)]
    arrays.clear()
    assert 0 < memory.idle_bytes() <= 8 << 20


def test_an_optimizer_writes_in_place_but_never_over_what_others_hold():
    layer, x = paddle.nn.Linear(300, 200), paddle.randn([4, 300])
    optimizer = paddle.optimizer.Adam(parameters=layer.parameters())

    def step():
        layer(x).square().sum().backward()
        optimizer.step()
        optimizer.clear_grad()
        return layer.weight._data.ctypes.data

    assert step() == step() == step()
    state = optimizer.state_dict()
    copies = {key: value.numpy() for key, value in state.items()}
    row, before = layer.weight[0], layer.weight.numpy()
    step()
    for key, value in state.items():
        np.testing.assert_array_equal(value.numpy(), copies[key])
    np.testing.assert_array_equal(row.numpy(), layer.weight.numpy()[0])
    assert (row.numpy() != before[0]).all()
