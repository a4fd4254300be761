"""Model's loops from the same weights, and the counts of summary and flops."""

import copy
from unittest import mock

import numpy as np
import pytest

import paddle


def train(**options):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(11, 3)).astype("float32"), rng.integers(0, 4, (11, 1))
    events = []

    class Samples(paddle.io.Dataset):
        def __len__(self):
            return len(x)

        def __getitem__(self, index):
            return x[index], y[index]

    class Record(paddle.callbacks.Callback):
        def on_train_batch_end(self, step, logs):
            events.append([step, copy.deepcopy(logs), self.params])

        def on_eval_begin(self, logs):
            events.append(copy.deepcopy(logs))

        on_eval_end = on_train_end = on_eval_begin

    net = paddle.nn.Linear(3, 4)
    net.weight.set_value(rng.normal(size=(3, 4)).astype("float32"))
    model, schedule = paddle.Model(net), paddle.optimizer.lr.ExponentialDecay(0.1, 0.9)
    optimizer = paddle.optimizer.Adam(schedule, parameters=model.parameters())
    model.prepare(optimizer, paddle.nn.CrossEntropyLoss(), paddle.metric.Accuracy((1, 2)))
    model.fit(Samples(), Samples(), epochs=3, verbose=0, callbacks=Record(), **options)
    results = [model.evaluate(Samples(), 4, verbose=0), model.predict(Samples(), 4, verbose=0)]
    results += [model.train_batch([x], [y]), model.eval_batch([x], [y]), model.predict_batch([x])]
    return events, results


@pytest.mark.parametrize(
    "options",
    [
        {"batch_size": 4},
        {"batch_size": [2, 5], "accumulate_grad_batches": 2, "drop_last": True, "eval_freq": 2},
    ],
    ids=str,
)
def test_training(agree, options):
    agree(train, **options)


def test_counts(agree):
    def counts():
        nn = paddle.nn
        net = nn.Sequential(
            *(nn.Conv2D(4, 6, 3, groups=2, bias_attr=False), nn.BatchNorm2D(6), nn.LeakyReLU()),
            *(nn.Conv2DTranspose(6, 2, 3, 2), nn.AvgPool2D(2), nn.AdaptiveAvgPool2D(4), nn.ReLU()),
            *(nn.MaxPool2D(2), nn.Linear(2, 3)),
        )
        # PaddlePaddle's flops needs int() of a vector, which NumPy 2.4 refuses.
        with mock.patch.object(paddle.Tensor, "__int__", lambda x: int(x.item())):
            return paddle.flops(net, [2, 4, 8, 8]), paddle.summary(net, (None, 4, 8, 8))

    agree(counts)
