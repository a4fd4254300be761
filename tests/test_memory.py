import numpy as np

from oarlock.core import memory

SHAPE, BYTE = (3_333_333,), np.dtype("uint8")


def test_a_block_is_reused_only_after_its_last_view_dies():
    array = memory.empty(SHAPE, BYTE)
    block, view = array.base, array[1:][::2]
    del array
    other = memory.empty(SHAPE, BYTE)
    assert other.base is not block
    del view
    assert memory.empty(SHAPE, BYTE).base is block


def test_idle_memory_is_capped(monkeypatch):
    monkeypatch.setattr(memory, "_CAP", 8 << 20)
    arrays = [memory.empty(SHAPE, BYTE) for _ in range(6)]
    arrays.clear()
    assert 0 < memory.idle_bytes() <= 8 << 20
