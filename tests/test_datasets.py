"""Datasets, samplers, collation, and the DataLoader without workers."""

import numpy as np
import pytest

import paddle
from paddle import io
from paddle.io.dataloader.collate import default_collate_fn, default_convert_fn
from paths import program


class Count(io.IterableDataset):
    def __init__(self, *bounds):
        self.range = range(*bounds)

    def __iter__(self):
        return iter(self.range)


def test_datasets_made_of_others():
    pairs = io.TensorDataset([paddle.arange(6).reshape([3, 2]), paddle.arange(3)])
    assert len(pairs) == 3 and [x.tolist() for x in pairs[1]] == [[2, 3], 1]
    assert list(io.ComposeDataset([[(1, 2), (3, 4)], "ab"])) == [(1, 2, "a"), (3, 4, "b")]
    assert list(io.ChainDataset([Count(2), Count(5, 7)])) == [0, 1, 5, 6]
    joined = io.ConcatDataset(["ab", "", "cde"])
    assert ("".join(joined), joined[-4], joined.cumulative_sizes) == ("abcde", "b", [2, 2, 5])
    assert list(io.Subset("abc", [2, 0])) == ["c", "a"]


def test_random_split():
    parts = io.random_split(range(10), [0.33, 0.33, 0.34])
    assert [len(part) for part in parts] == [4, 3, 3]
    order = [index for part in parts for index in part]
    assert sorted(order) == list(range(10)) != order
    assert list(io.random_split(range(10), [4, 6], paddle.seed(0))[0]) == order[:4]


def test_samplers():
    np.random.seed(0)
    assert list(io.SequenceSampler("abc")) == [0, 1, 2]
    assert list(io.RandomSampler(range(10))) == [2, 8, 4, 9, 1, 6, 7, 3, 0, 5]
    assert list(io.RandomSampler(range(10), True, 4)) == [4, 7, 6, 8]
    assert list(io.RandomSampler("abc", generator=iter(range(5, 20)))) == [5, 6, 7]
    drawn = list(io.WeightedRandomSampler([1, 0, 3], 4000))
    np.testing.assert_allclose(np.bincount(drawn) / 4000, [0.25, 0, 0.75], atol=0.03)
    by_row = io.WeightedRandomSampler(paddle.to_tensor([[1, 0, 1], [0, 1, 1]]), 2, False)
    assert len(by_row) == 4 and sorted(by_row) == [0, 1, 2, 2]
    subset = list(io.SubsetRandomSampler(range(10, 30)))
    assert sorted(subset) == list(range(10, 30)) != subset
    batches = io.BatchSampler("abcde", batch_size=2)
    assert (list(batches), len(batches)) == ([[0, 1], [2, 3], [4]], 3)
    batches = io.BatchSampler(sampler=[5, 6, 7], batch_size=2, drop_last=True)
    assert (list(batches), len(batches)) == ([[5, 6]], 1)


def test_ranks_share_the_batches(monkeypatch):
    monkeypatch.setenv("PADDLE_TRAINERS_NUM", "2")
    monkeypatch.setenv("PADDLE_TRAINER_ID", "1")
    sampler = io.DistributedBatchSampler(range(9), 2)
    assert (list(sampler), len(sampler)) == ([[2, 3], [6, 7], [0]], 3)
    shares = [io.DistributedBatchSampler(range(12), 2, 3, rank, True) for rank in range(3)]
    first = [list(share) for share in shares]
    assert sorted(np.ravel(first)) == list(range(12)) and list(shares[0]) != first[0]
    shares[0].set_epoch(0)
    assert list(shares[0]) == first[0]


def test_collation():
    big = np.ones((40, 50), "float32").T
    samples = [{"x": big * i, "more": (i, np.bool_(i), "s", paddle.full([1], i))} for i in (0, 1)]
    batch = default_collate_fn(samples)
    np.testing.assert_array_equal(batch["x"], np.stack([big * 0, big]), strict=True)
    numbers, flags, texts, tensor = batch["more"]
    assert (numbers.tolist(), flags.tolist(), texts) == ([0, 1], [False, True], ("s", "s"))
    assert tensor.tolist() == [[0], [1]]
    assert default_convert_fn((1, {"a": (2, "bc")})) == [1, {"a": [2, "bc"]}]


def test_batches_hold_tensors_and_lists():
    data = [(np.full(2, i, "uint8"), {"y": i / 2, "name": np.array(str(i))}) for i in range(5)]
    loader = io.DataLoader(data, batch_size=2)
    (x, rest), _, last = loader()
    assert len(loader) == len(iter(loader)) == 3 and type(last) is list
    assert (x.dtype, x.tolist()) == (paddle.uint8, [[0, 0], [1, 1]])
    assert (rest["y"].dtype, rest["name"].tolist()) == (paddle.float64, ["0", "1"])
    assert list(io.DataLoader("abc", batch_sampler=[[2, 0]], collate_fn="".join)) == ["ca"]
    streamed = io.DataLoader(Count(5), batch_size=2, drop_last=True)
    assert [x.tolist() for x in list(streamed)] == [[0, 1], [2, 3]]
    shuffled = list(io.DataLoader(range(20), batch_size=None, shuffle=True))
    assert sorted(shuffled) == list(range(20)) != shuffled


@pytest.mark.parametrize("options", [{}, {"batch_size": None}, {"collate_fn": lambda b: b[0]}])
def test_a_batch_is_cut_off_from_its_dataset(options):
    x = paddle.zeros([2, 3])
    x.stop_gradient = False
    for dataset in (io.TensorDataset([x]), [(np.zeros(3, "float32"),)]):
        (batch,) = next(iter(io.DataLoader(dataset, **options)))
        assert batch.stop_gradient and batch.fill_(1).sum().item() == 3
        assert dataset[0][0].tolist() == [0, 0, 0]


def test_rows_of_tensors_are_the_same_in_one_go():
    tensors = [paddle.rand([3, 7]).T, paddle.arange(7).astype("bfloat16")]
    subset = io.Subset(io.TensorDataset(tensors), [6, -2, 0])
    quick, plain = (next(iter(io.DataLoader(d, batch_size=3))) for d in (subset, list(subset)))
    assert [(x.dtype, x.tolist()) for x in quick] == [(x.dtype, x.tolist()) for x in plain]


def test_feeds_for_a_program():
    with program() as main:
        x, y = (paddle.static.data(name, [None], "int64") for name in "xy")
        total, data = (x * y).sum(), [(1, 2), (3, 4), (5, 6)]
        loader = io.DataLoader(data, [x, y], paddle.CPUPlace(), False, batch_size=2)
        run = paddle.static.Executor().run
        assert [run(main, feed[0], [total])[0] for feed in loader] == [14, 30]
        with pytest.raises(ValueError, match="2 tensors cannot feed"):
            next(iter(io.DataLoader(data, [x], return_list=False)))
        with pytest.raises(AssertionError, match="needs a feed_list"):
            io.DataLoader(data, return_list=False)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: io.Dataset()[0], NotImplementedError),
        (lambda: iter(io.Sampler()), NotImplementedError),
        (lambda: len(Count(1)), RuntimeError),
        (lambda: io.TensorDataset([paddle.ones([1]), paddle.ones([2])]), AssertionError),
        (lambda: io.ConcatDataset([]), AssertionError),
        (lambda: io.ConcatDataset(["a"])[-2], ValueError),
        (lambda: io.ChainDataset(["a"]), AssertionError),
        (lambda: io.random_split("abc", [1, 1]), ValueError),
        (lambda: io.random_split("abc", [4, -1]), ValueError),
        (lambda: io.RandomSampler("abc", num_samples=4), ValueError),
        (lambda: io.RandomSampler("abc", 1), TypeError),
        (lambda: list(io.WeightedRandomSampler([1, -1], 1)), AssertionError),
        (lambda: list(io.WeightedRandomSampler([1, 0], 2, False)), AssertionError),
        (lambda: io.SubsetRandomSampler([]), ValueError),
        (lambda: io.BatchSampler(), AssertionError),
        (lambda: io.DistributedBatchSampler("abc", 1, 2, 2), AssertionError),
        (lambda: io.DataLoader("abc", batch_size=0), AssertionError),
        (lambda: io.DataLoader("abc", num_workers=-1), AssertionError),
        (lambda: io.DataLoader("abc", batch_sampler=[[0]], shuffle=True), AssertionError),
        (lambda: io.DataLoader(Count(1), shuffle=True), ValueError),
        (lambda: len(io.DataLoader(Count(1))), ValueError),
        (lambda: list(io.DataLoader("a", collate_fn=lambda _: next(iter(())))), RuntimeError),
        (lambda: default_collate_fn([None]), TypeError),
        (lambda: default_collate_fn([[1], [1, 2]]), RuntimeError),
        (lambda: default_collate_fn([np.ones(1), np.ones(2)]), ValueError),
    ],
)
def test_refusals(call, error):
    with pytest.raises(error, match=r"Data|Sampler|Count|random_split|default_collate_fn"):
        call()
