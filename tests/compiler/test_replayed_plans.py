"""A plan that is replayed for new sizes gives the bits of one that is made for them."""

import random

import numpy as np
import pytest

import paddle
from oarlock.core import tracked
from paddle import nn
from paths import program


def test_a_record_holds_only_where_its_course_does():
    record = tracked.Record([6, 4])
    with record.recording():
        a, b = record.inputs
        area = a * b if a > b else 0
        parts = tracked.call(divmod, area + 1, 5)
    assert record.resolver([9, 2])((area, parts)) == (18, (3, 4))
    assert record.replay([2, 9]) is None
    with pytest.raises(RuntimeError, match="outlived"):
        range(a)


def test_training_graph_over_random_sizes(monkeypatch):
    model = nn.Sequential(
        nn.Conv2D(3, 32, 3, 2, 1),
        nn.MaxPool2D(2, ceil_mode=True),
        nn.Conv2D(32, 32, 3, padding=1),
        nn.GELU(),
        nn.Conv2D(32, 32, 3, groups=32),
    )

    def build():
        with program() as main:
            y = model(paddle.static.data("x", [None, 3, None, None]))
            loss = y[:, :, 1:].var([2, 3]).mean()
            return main, [y, *paddle.static.gradients(loss, model.parameters())]

    def run(built, x):
        return paddle.static.Executor().run(built[0], {"x": x}, built[1])

    replays, replay = [], tracked.Record.replay
    monkeypatch.setattr(
        tracked.Record, "replay", lambda *a: replays.append(replay(*a)) or replays[-1]
    )
    rng, kept, shapes = random.Random(0), build(), []
    for _ in range(9):
        shapes.append([2, 3, 16 * rng.randint(5, 7), 16 * rng.randint(5, 8)])
        x = paddle.randn(shapes[-1]).numpy()
        for got, want in zip(run(kept, x), run(build(), x), strict=True):
            np.testing.assert_array_equal(got, want)
    assert len([found for found in replays if found]) >= len(set(map(tuple, shapes))) - 1
    with pytest.raises(ValueError, match="does not fit"):
        run(kept, np.zeros([2, 3, 4, 4], "float32"))


def test_long_tuples_replay():
    record = tracked.Record([3])
    with record.recording():
        parts = tuple(record.inputs[0] * n if n % 3 else n for n in range(50))
        total = tracked.call(sum, parts)
    assert record.resolver([7])(total) == sum(7 * n if n % 3 else n for n in range(50))


def test_one_record_serves_a_pooled_net_at_every_size(monkeypatch):
    first, gate = nn.Conv2D(3, 32, 1), nn.Conv2D(32, 32, 1)

    def net(x):
        y = first(x)
        return y * gate(y.mean([2, 3], keepdim=True))

    with program() as main:
        result = net(paddle.static.data("x", [None, 3, None, None]))
    records, make = [], tracked.Record
    monkeypatch.setattr(tracked, "Record", lambda inputs: records.append(inputs) or make(inputs))
    executor = paddle.static.Executor()
    for height, width in [(50, 61), (47, 90), (131, 53), (36, 200), (211, 157), (67, 45)]:
        x = paddle.randn([1, 3, height, width])
        before = len(records)
        (got,) = executor.run(main, {"x": x.numpy()}, [result])
        assert (len(records) > before) == (height == 47)
        np.testing.assert_allclose(got, net(x).numpy(), rtol=1e-4, atol=1e-5)
