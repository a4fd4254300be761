import itertools
import random
from types import SimpleNamespace

import numpy as np
import pytest

from oarlock.kernels.expr import Buffer
from oarlock.runtime.arena import lay_out


def arrange(lives):
    """`lives` are (bytes, first job, last job)."""
    buffers = {Buffer((life[0],), np.dtype("uint8")): life for life in lives}
    jobs = [
        SimpleNamespace(buffers=[b for b, (_, *ends) in buffers.items() if number in ends])
        for number in range(1 + max(last for _, _, last in lives))
    ]
    offsets, size = lay_out(jobs, {buffer: buffer.shape for buffer in buffers})
    return [offsets[buffer] for buffer in buffers], size


@pytest.mark.parametrize("largest", [1 << 10, 1 << 24])
@pytest.mark.parametrize("seed", range(5))
def test_buffers_that_are_live_together_never_overlap(seed, largest):
    rng = random.Random(seed)
    lives = [(rng.randrange(largest), *sorted(rng.choices(range(30), k=2))) for _ in range(40)]
    offsets, size = arrange(lives)
    placed = list(zip(offsets, lives))
    assert all(start % 64 == 0 and start + life[0] <= size for start, life in placed)
    for (a, (a_length, a_first, a_last)), (b, (_, first, last)) in itertools.combinations(
        sorted(placed), 2
    ):
        assert a + a_length <= b or a_last < first or last < a_first


def test_a_small_buffer_does_not_split_a_large_arena():
    large = 1 << 24
    _, size = arrange([(large, 0, 1), (64, 1, 2), (2 * large, 2, 3)])
    assert size < 2.01 * large
