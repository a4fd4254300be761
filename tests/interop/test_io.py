"""The same batches in the same order, given NumPy's seed."""

import random

import numpy as np
import pytest

import paddle


def batches(**options):
    class Samples(paddle.io.Dataset):
        def __len__(self):
            return 11

        def __getitem__(self, index):
            return np.full([2], index, "float32"), {"label": index, "half": index / 2, "name": "n"}

    np.random.seed(3)
    loader = paddle.io.DataLoader(Samples(), **options)
    return len(loader), [list(loader) for _ in range(2)]


@pytest.mark.parametrize(
    "options",
    [
        {"batch_size": None},
        {"batch_size": 3, "shuffle": True, "drop_last": True},
        {"batch_size": 4, "shuffle": True, "num_workers": 2},
    ],
    ids=str,
)
def test_loader(agree, options):
    agree(batches, **options)


def test_workers_draw_the_same_numbers(agree):
    def draws():
        class Noise(paddle.io.Dataset):
            def __len__(self):
                return 4

            def __getitem__(self, index):
                return np.array([np.random.rand(), random.random()])

        np.random.seed(2)
        loader = paddle.io.DataLoader(Noise(), num_workers=2)
        return [list(loader) for _ in range(2)]

    agree(draws)


def test_samplers(agree):
    def orders():
        io, weights = paddle.io, np.arange(1.0, 7)
        np.random.seed(1)
        samplers = [io.RandomSampler(range(9), again, 5) for again in (False, True)]
        samplers += [io.WeightedRandomSampler(weights, 4, again) for again in (False, True)]
        samplers += [
            io.DistributedBatchSampler(range(count), size, 3, rank, shuffle, drop_last)
            for count, size in [(1, 2), (12, 2), (17, 4), (23, 3)]
            for rank in (0, 2)
            for shuffle in (False, True)
            for drop_last in (False, True)
        ]
        return [(len(sampler), list(sampler), list(sampler)) for sampler in samplers]

    agree(orders)
